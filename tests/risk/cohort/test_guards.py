"""Guards judge by content as well as by name, and stop the job where they cannot act."""

import numpy as np
import pytest

from clinray.errors import InputError
from clinray.risk.cohort.giveaways import refuse_giveaways
from tests.tables import hour, note, stay, write_csv, write_tables

SUMMARY = "DISCHARGE DIAGNOSIS: Pneumonia.\nHOSPITAL COURSE: Improved."


def export(folder, stays, *notes):
    return write_tables(folder / "d", stays=stays, notes=[*(note(s["stay_id"], s["stay_id"]) for s in stays), *notes])


def test_what_reads_as_a_summary_or_a_death_is_no_input(prepare, tmp_path):
    found = prepare(
        export(tmp_path, [stay("a")], note("s", "a", text=SUMMARY), note("d", "a", text="Pt expired at 0410"))
    )
    assert set(found.notes) == {"a"}
    assert found.cohort["notes"] == {"Discharge summary": 1, "Records the patient's death": 1}


def test_a_document_that_is_labelled_for_what_it_says_is_read_whatever_it_is(prepare, tmp_path):
    rows = [{"text": SUMMARY, "label": "lung", "category": "Discharge summary"}, {"text": "Pt died.", "label": "heart"}]
    assert len(prepare(write_csv(tmp_path / "rows.csv", rows)).notes) == 2


def test_stays_without_ends_are_refused_until_they_are_mapped_or_vouched_for(prepare, tmp_path):
    stays = [
        {"stay_id": name, "patient_id": name, "start": hour(0), "label": 1, "out": hour(at)}
        for name, at in {"a": 9, "b": 99}.items()
    ]
    data = export(tmp_path, stays)
    with pytest.raises(InputError, match=r"--column end=NAME.*times in out.*--stays-outlast-window"):
        prepare(data)
    assert set(prepare(data, "--column", "end=out").stays) == {"b"}
    assert set(prepare(data, "--stays-outlast-window", "--window-hours", "48").stays) == {"a", "b"}
    assert "No stay has an end" in prepare(data, "--column", "death_time=out").cohort["cautions"][0]


@pytest.mark.parametrize("name", ["deathtime", "DOD", "fallecimiento"])
def test_an_unmapped_time_of_death_is_refused_though_stays_have_ends(prepare, tmp_path, name):
    stays = [stay("a", label=1, **{name: hour(12)}), stay("b", label=1, **{name: hour(200)}), stay("c"), stay("d")]
    data = export(tmp_path, [row | {"born": "1950-02-03"} for row in stays])
    with pytest.raises(InputError, match=f"--column death_time={name.lower()}"):
        prepare(data)
    assert prepare(data, "--column", f"death_time={name}").dropped == {"Died within the window": 1}


def test_an_unmapped_end_is_refused_though_stays_have_times_of_death(prepare, tmp_path):
    stays = [stay("a", label=1, end=None, death_time=hour(99)), stay("b", end=None, dischtime=hour(9))]
    with pytest.raises(InputError, match="--column end=dischtime"):
        prepare(export(tmp_path, stays))


def test_deaths_that_cannot_be_placed_or_believed_are_dropped(prepare, tmp_path):
    stays = [
        stay("dies", label=1, death_time=hour(200)),
        stay("returns", patient_id="p-dies", start=hour(201), end=hour(400)),
        stay("alive", label=0, death_time=hour(150)),
        stay("undated", label=1, end=None),
    ]
    found = prepare(export(tmp_path, stays))
    assert found.dropped == {"Died at an unknown time": 1, "Records of death contradict each other": 2}


def test_named_deaths_give_the_cohort_of_1_and_0(prepare, tmp_path):
    def cohort(died, alive):
        stays = [stay("a", label=died), stay("b", label=alive), stay("child", label=alive, age=9)]
        stays = [row | {"prediction_time": hour(48)} for row in [*stays, stay("early", label=died, end=hour(12))]]
        found = prepare(export(tmp_path, stays, note("last", "a", category="Death Note")))
        return set(found.stays), set(found.notes), found.dropped

    assert cohort("Expired", "home") == cohort(1, 0)
    assert cohort(1, 0)[:2] == ({"a", "b"}, {"a", "b"})


def test_a_blank_or_misnamed_prediction_time_is_never_the_windows_end(prepare, tmp_path):
    data, file = export(tmp_path, [stay("a"), stay("b")]), tmp_path / "labels.csv"

    def labelled(column, *times):
        rows = [{"stay_id": name, "label": 1, column: time} for name, time in zip("ab", times, strict=True)]
        return prepare(data, "--labels", write_csv(file, rows))

    assert labelled("prediction_time", hour(6), None).dropped == {"No prediction time": 1}
    with pytest.raises(InputError, match="empty throughout"):
        labelled("prediction_time", None, None)
    with pytest.raises(InputError, match="--column prediction_time=index_date"):
        labelled("Index Date", hour(6), hour(300))
    data = export(tmp_path, [stay("a", asked=hour(6), born="1970-02-03"), stay("b", asked=hour(9), born="1980-02-03")])
    with pytest.raises(InputError, match="--column prediction_time=asked"):
        prepare(data)
    assert len(prepare(data, "--window-hours", "48").stays) == 2


def test_a_stay_that_has_ended_is_asked_about_only_if_the_outcome_comes_after_it(prepare, tmp_path):
    stays = [stay("short", end=hour(10), prediction_time=hour(24)), stay("long", prediction_time=hour(24))]
    data = export(tmp_path, stays, *(note(f"s-{name}", name, 9, text=SUMMARY) for name in ("short", "long")))
    during = prepare(data, "--task", "label")
    assert (set(during.notes), during.dropped) == ({"long"}, {"Ended before the window did": 1})
    assert set(prepare(data, "--task", "label", "--outcome-after-stay").notes) == {"long", "short", "s-short"}


def test_an_end_with_only_a_date_is_the_end_of_that_day(prepare, tmp_path):
    stays = [stay("a", end=hour(48).date()), stay("b", end=hour(38)), stay("early", end=hour(24).date())]
    assert set(prepare(export(tmp_path, stays)).stays) == {"a", "b"}


def test_midnight_is_that_of_the_zone_that_a_time_names(prepare, tmp_path):
    stays = [stay("a", start="2024-06-01 08:00+09:00", end="2024-06-09 08:00+09:00")]
    notes = [note(f"day{day}", "a", time=f"2024-06-0{day} 00:00:00+09:00") for day in (2, 3)]
    assert set(prepare(write_tables(tmp_path / "d", stays=stays, notes=notes)).notes) == {"day2"}


@pytest.fixture
def ward(written):
    """Sixty stays, a third of which die. `extra` gives a stay's further notes."""

    def check(extra, *allowed):
        died, random = np.arange(60) % 3 == 0, np.random.default_rng(0)
        filler = [" ".join(f"w{word}" for word in random.integers(40, size=12)) for _ in died]
        corpus = written(*([filler[n], *extra(n, died[n])] for n in range(60)))
        refuse_giveaways(corpus, died.astype(int), ["0", "1"], allowed)

    return check


@pytest.mark.parametrize(
    ("name", "extra"),
    [
        ("Form 17", lambda n, died: [("Form 17", "w1 w2")] * int(died and n % 2 == 0)),
        ("fallecido", lambda n, died: ["fallecido"] * int(died)),
        ("chaplain", lambda n, died: ["chaplain"] * int(died and n % 4 > 0)),
        ("last rites", lambda n, died: ["last rites" if died and n % 2 else "rites", "last"]),
        ("home", lambda n, died: ["home"] * int(not died and n > 5)),
        ("did not", lambda n, died: ["did not" if died else "not", "did"]),
    ],
)
def test_what_gives_the_outcome_away_is_named_until_it_is_allowed(ward, name, extra):
    with pytest.raises(InputError, match=f'"{name}" all but gives.*--drop "{name}".*--allow "{name}"'):
        ward(extra)
    ward(extra, name)


def test_a_strong_sign_is_no_giveaway(ward):
    ward(lambda n, died: ["intubated"] * int(n % 10 < (8 if died else 1)))
    ward(lambda n, died: [("Physiotherapy", "w1")] * int(not died and n % 2))


def test_the_job_stops_at_a_giveaway_and_can_drop_it(clinray_without_ray, prepare, tmp_path):
    stays = [stay(f"s{n}", label=int(n % 3 == 0)) for n in range(60)]
    data = export(tmp_path, stays, *(note(f"x{n}", f"s{n}", category="K9", text="text") for n in range(0, 60, 3)))
    with pytest.raises(InputError, match='category "K9" all but gives'):
        clinray_without_ray("train", "--data", data, "--model", "tfidf")
    found = prepare(data, "--drop", "k9", "--drop", "Text S1")
    assert (found.cohort["notes"], found.cohort["drop"]) == ({"Left out by --drop": 21}, ["k9", "Text S1"])
