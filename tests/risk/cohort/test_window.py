"""Which notes a model may read: each of these would let the future in."""

from collections import Counter
from datetime import timedelta

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinray.errors import InputError
from clinray.records.schema import NOTES, TIME
from clinray.risk.cohort.window import Window, mention_comfort_care
from clinray.risk.tasks.question import Question
from tests.tables import START, hour, note, stay, write_tables


def test_the_window_ends_on_its_last_second(prepare, tmp_path):
    notes = [note("before", "a", -5), note("edge", "a", 48), note("late", "a", 48 + 1 / 3600)]
    prepared = prepare(write_tables(tmp_path / "d", stays=[stay("a")], notes=notes))
    assert set(prepared.notes) == {"before", "edge"}
    assert prepared.cohort["notes"] == {"After the window": 1}


def test_a_note_with_only_a_date_is_readable_from_the_end_of_that_day(prepare, tmp_path):
    notes = [note("second", "a", time="2150-03-21"), note("third", "a", time="2150-03-22"), note("timed", "a", 47)]
    prepared = prepare(write_tables(tmp_path / "d", stays=[stay("a")], notes=notes))
    assert set(prepared.notes) == {"second", "timed"}
    assert str(prepared.notes["second"]["time"]) == "2150-03-21 23:59:59"


@pytest.mark.parametrize("options", [(), ("--timezone", "Asia/Tokyo")])
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_date_that_pandas_stored_as_midnight_is_still_a_date(prepare, tmp_path, kind, options):
    data = write_tables(tmp_path / "d", stays=[stay("a")])
    dated = [note(name, "a", hours, category="ECG") for name, hours in {"second": 14, "third": 38}.items()]
    hourly = [note(str(hours), "a", hours) for hours in range(36, 41)]
    getattr(pd.DataFrame(dated + hourly), f"to_{kind}")(data / f"notes.{kind}", index=False)
    assert set(prepare(data, *options).notes) == {"second", "36", "37", "38", "39", "40"}


@pytest.mark.parametrize(
    "category",
    ["Discharge Note", "death_note", "Discharge summary", "DISCHARGE  SUMMARY ", "Discharge Summary Addendum"],
)
@pytest.mark.parametrize("options", [(), ("--window-hours", "all"), ("--task", "label")])
def test_a_summary_inside_the_window_is_no_input(prepare, tmp_path, category, options):
    notes = [note("n", "a"), note("summary", "a", 2, category=category)]
    assert set(prepare(write_tables(tmp_path / "d", stays=[stay("a")], notes=notes), *options).notes) == {"n"}


def test_a_summary_is_read_only_for_an_own_label_predicted_after_it(prepare, tmp_path):
    stays = [stay("a", prediction_time=hour(100), end=hour(90)), stay("b", prediction_time=hour(50))]
    notes = [
        note(f"{kind}{s}", s, 95, category="Discharge summary") if kind == "s" else note(f"n{s}", s)
        for s in "ab"
        for kind in "sn"
    ]
    data = write_tables(tmp_path / "d", stays=stays, notes=notes)
    assert set(prepare(data, "--task", "label").notes) == {"sa", "na", "nb"}
    data = write_tables(tmp_path / "e", stays=[stay("a", prediction_time=hour(100))], notes=notes)
    assert set(prepare(data).notes) == {"na"}


def test_the_users_name_for_summaries_is_mapped(prepare, tmp_path):
    data = write_tables(tmp_path / "d", stays=[stay("a")], notes=[note("n", "a"), note("s", "a", category="ds ")])
    assert set(prepare(data, "--category", "Discharge summary=DS").notes) == {"n"}
    with pytest.raises(InputError, match="no note has the category sd"):
        prepare(data, "--category", "Discharge summary=SD")


@pytest.mark.parametrize("lacking", ["time", "start"])
def test_several_notes_that_cannot_be_placed_are_refused_until_all_are_declared_fair(prepare, tmp_path, lacking):
    notes = [note(name, "a", None if lacking == "time" else 1) for name in "xy"]
    data = write_tables(tmp_path / "d", stays=[stay("a", start=None if lacking == "start" else START)], notes=notes)
    with pytest.raises(InputError, match="--window-hours all"):
        prepare(data)
    assert set(prepare(data, "--window-hours", "all").notes) == {"x", "y"}


def test_untimed_misdated_and_wordless_notes_are_dropped_and_counted(prepare, tmp_path):
    notes = [note("good", "a"), note("untimed", "a", None), note("old", "a", -2400), note("future", "a", 2400)]
    notes += [note(f"empty{n}", "a", text=text) for n, text in enumerate(["", " .. --\n", "[**Name 1**] ___"])]
    prepared = prepare(write_tables(tmp_path / "d", stays=[stay("a")], notes=[*notes, note("loose", "")]))
    assert set(prepared.notes) == {"good"}
    assert prepared.cohort["notes"] == {
        "No words": 3,
        "No time": 1,
        "No admission": 1,
        "After the window": 1,
        "Dated over 30 days before the stay": 1,
    }


def test_six_categories_and_thirty_notes_apply_under_the_papers_protocol_only(prepare, tmp_path):
    notes = [
        note("diet", "a", 0, category="Nutrition"),
        *(note(f"n{n}", "a", 40 - n, category="Physician ") for n in range(35)),
    ]
    data = write_tables(tmp_path / "d", stays=[stay("a")], notes=notes)
    assert len(prepare(data).notes) == 36
    paper = prepare(data, "--protocol", "paper")
    assert set(paper.notes) == {f"n{n}" for n in range(5, 35)}
    assert paper.cohort["notes"] == {"After a stay's first 30 notes": 5, "Not in the paper's six categories": 1}


def test_comfort_care_wording_is_noticed():
    texts = ["now DNR/DNI", "Comfort measures\nonly", "Do not resuscitate", "resting comfortably", "full code"]
    stays = pa.table({"stay_id": list("abcde")})
    assert (
        mention_comfort_care(stays, stays.append_column("text", pa.array(texts))).to_pylist()
        == [True] * 3 + [False] * 2
    )


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.tuples(st.sampled_from("AB"), st.integers(-900, 900), st.booleans()), min_size=1, max_size=4),
    st.lists(st.tuples(st.sampled_from("ABC"), st.none() | st.integers(-1800, 1000), st.booleans()), max_size=25),
)
def test_every_stay_gets_exactly_the_notes_it_could_have_read(stays, notes):
    columns = {
        "stay_id": [str(n) for n in range(len(stays))],
        "admission_id": [admission for admission, _, _ in stays],
        "start": pa.array([hour(start) for _, start, _ in stays], TIME),
        "prediction_time": pa.array([hour(start + 48) for _, start, _ in stays], TIME),
        "reads_summaries": [reads for _, _, reads in stays],
    }
    rows = [
        note(str(n), a, at, category="Discharge summary" if summary else "ECG")
        for n, (a, at, summary) in enumerate(notes)
    ]
    window, table = Window(Question("label", 48), pa.table(columns)), pa.Table.from_pylist(rows, NOTES)
    screened = table.take(window.screen(table, Counter())).sort_by(
        [("admission_id", "ascending"), ("time", "ascending")]
    )
    found = window.assign(screened, Counter(), timed=True).to_pylist()
    assert {(row["stay_id"], row["note_id"], row["hours"]) for row in found} == {
        (str(s), str(n), at - start)
        for s, (admission, start, reads) in enumerate(stays)
        for n, (of, at, summary) in enumerate(notes)
        if of == admission
        and at is not None
        and -timedelta(days=30) <= timedelta(hours=at - start) <= timedelta(hours=48)
        and (reads or not summary)
    }
    assert found == sorted(found, key=lambda row: (row["stay_id"], row["time"]))
