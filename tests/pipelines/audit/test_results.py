"""The job with the rules alone: its files, its report and its gold."""

import csv
import json
import shutil

import pyarrow.parquet as pq
import pytest

import clinray
from clinray.pipelines.audit import piece
from tests.browser import opened
from tests.tables import metrics, rows

RULES = ("--checker", "none")


def test_the_files_cite_the_chart_and_agree_with_the_library(audit, ward, capsys):
    out = audit(*RULES)
    flags = [flag for flag in rows(out, "flags") if flag["admission_id"] == "a0"]
    assert [flag["reason"] for flag in flags[:3]] == ["laterality", "number", "unsupported"]
    assert [flag["severity"] for flag in flags[:2]] == ["high", "high"]
    assert {flag["summary_note_id"] for flag in flags} == {"poor"}
    assert all(metrics(out)["threshold"] <= flag["score"] < 1 for flag in flags)
    assert all(flag["summary_text"] == ward.faulty[flag["summary_start"] : flag["summary_end"]] for flag in flags)
    assert flags[1]["source_text"] == "Furosemide 20 mg daily."
    draft = {"admission_id": "a0", "note_id": "poor", "text": ward.faulty}
    assert flags == clinray.audit(draft, ward.notes[:2], checker="none").to_pylist()

    (omission,) = (row for row in rows(out, "omissions") if row["admission_id"] == "a0")
    assert (omission["summary_note_id"], omission["kind"], omission["source_note_id"]) == ("poor", "allergy", "a0-1")
    assert "penicillin" in omission["source_text"]
    assert omission["source_text"] == ward.notes[0]["text"][omission["source_start"] : omission["source_end"]]

    ranking = [(row["rank"], row["summary_note_id"]) for row in rows(out, "summaries")]
    assert ranking == list(enumerate(["poor"] * 4 + ["good"] * 4, 1))
    assert [group["mean_omissions"] for group in metrics(out)["groups"].values()] == [0, 1]

    listed = list(csv.DictReader((out / "flags.csv").read_text("utf-8-sig").splitlines()))
    assert (listed[0]["summary_words"], listed[0]["source_words"]) == ("right", "left")
    assert (listed[2]["summary_text"], listed[2]["group"]) == (f"'{ward.hostile}", "'=<i>careless")
    printed = "".join(capsys.readouterr())
    assert "8 contradict the chart" in printed
    assert not any(private in printed for private in ("wrist", "penicillin", "careless", "poor"))


def test_the_report_in_chromium(audit, ward, write):
    with opened(audit(*RULES, "--gold", write("errors.jsonl", ward.errors)) / "report.html") as page:

        def current(pane):
            return "".join(page.locator(f"{pane} .current").all_text_contents())

        def reasons(table):
            return set(page.locator(f"{table} a").all_text_contents())

        assert page.locator("#summary-text").text_content() == ward.faulty
        assert page.locator(".differs").all_text_contents() == ["right", "left"]
        assert (reasons("#review"), reasons("#unfound")) == ({"laterality", "number"}, {"unsupported"})
        assert ward.hostile in page.locator("#unfound").text_content()
        assert "=<i>careless" in page.locator("#ranking").text_content()
        assert "<b>(hives)" in page.locator("#omissions").text_content()
        assert page.locator("main img:not(.figure), main i").count() == 0
        assert page.get_by_role("button", name="Accept link").count() == 0
        page.keyboard.press("f")
        assert (current("#summary-text"), current("#source")) == ("Lasix 40 mg daily.", "Furosemide 20 mg daily.")
        page.keyboard.press("o")
        assert "penicillin" in current("#source")
        page.locator("#unfound a").last.click()
        assert page.locator("#summary-choice").input_value() == "4"
        assert "Not found in this chart" in page.locator("#detail").text_content()
        page.locator("#omissions a").nth(1).click()
        assert page.get_by_label("Note", exact=True).input_value() == "a1-1"
        page.keyboard.press("p")
        assert page.locator("#summary-choice").input_value() == "1"
        assert "100.0%" in page.locator("#scores").text_content()


def test_gold_scores_the_flags_and_its_threshold_can_be_used(audit, ward, write):
    """At a threshold of 1 nothing is flagged, so a refit must come from scores that are not in flags.parquet."""
    known = {"admission_id": "a0", "summary_note_id": "poor", "source_note_id": "a0-1", "source_start": 13}
    write("omissions.jsonl", [known | {"source_end": 23}, known | {"source_note_id": "a0-2", "source_end": 20}])
    gold = write("errors.jsonl", [*ward.errors, ward.errors[0] | {"admission_id": "absent"}])
    out = audit(*RULES, "--gold", gold, "--threshold", 1)
    found = metrics(out)["gold"]
    assert (rows(out, "flags"), found["errors"], found["errors_scored"]) == ([], 13, 12)
    assert found["summaries_without_errors"] == 4
    assert (found["flags"]["wrong"], found["flags"]["recall"], found["flags"]["false_alarms"]) == (12, 0, 0)
    assert found["omissions"] == {"given": 2, "known": 2, "found": 1, "others": 3}
    assert (found["refit"]["folds"], found["refit"]["out_of_fold"]["recall"]) == (4, 1)

    again = audit("--config", out / "refit.yaml", "--gold", gold)
    assert (metrics(again)["checker"]["name"], metrics(again)["threshold"]) == ("none", found["refit"]["threshold"])
    assert metrics(again)["gold"]["flags"] == found["refit"]["out_of_fold"]
    assert set(ward.wrong) <= {flag["summary_text"] for flag in rows(again, "flags")}


def test_the_rows_that_a_reviewer_keeps_of_the_flags_are_gold(audit):
    out = audit(*RULES)
    lines = (out / "flags.csv").read_bytes().splitlines(keepends=True)
    (out / "kept.csv").write_bytes(b"".join(line for line in lines if b"unsupported" not in line))
    found = metrics(audit(*RULES, "--gold", out / "kept.csv"))["gold"]
    assert (found["errors"], found["refit"]["out_of_fold"]["recall"], found["flags"]["wrong"]) == (8, 1, 8)
    shutil.copy(out / "flags.parquet", out / "kept.parquet")
    assert "omissions" not in metrics(audit(*RULES, "--gold", out / "kept.parquet"))["gold"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"summary_note_id": "another"}, "no error in --gold"),
        ({"summary_start": 9000, "summary_end": 9001}, "no error in --gold"),
        ({"summary_end": 0}, "row 1: summary_start must be"),
        ({"summary_end": "soon"}, "summary_end"),
    ],
)
def test_gold_that_fits_no_draft_is_refused(audit, ward, write, change, cause):
    with pytest.raises(clinray.InputError, match=cause):
        audit(*RULES, "--gold", write("errors.jsonl", [ward.errors[0] | change]))


@pytest.mark.parametrize("job", [["audit", *RULES], ["provenance"]])
def test_a_lexicon_adds_a_hospitals_own_words(clinray_without_ray, write, tmp_path, job):
    note = {"admission_id": "a", "note_id": "1", "category": "Physician", "text": "Treated for ZQX."}
    drafts = write("drafts.jsonl", [{"admission_id": "a", "text": "Treated for pneumonia."}])
    options = [*job, "--data", write("chart/notes.jsonl", [note]).parent, "--summaries", drafts]
    lexicon = write("lexicon/shorthand.yaml", [{"always": {"zqx": "pneumonia"}}]).parent
    assert len(rows(clinray_without_ray(*options), "flags")) == 1
    assert rows(clinray_without_ray(*options, "--lexicon", lexicon), "flags") == []
    with pytest.raises(clinray.InputError, match="lexicon"):
        clinray_without_ray(*options, "--lexicon", tmp_path / "absent")


def test_without_drafts_the_charts_own_summaries_are_checked_against_its_events(clinray_without_ray, write):
    note = {"admission_id": "a", "category": "Physician", "time": "2100-01-01 08:00", "text": "Slept well."}
    note |= {"note_id": "1"}
    summary = {"category": "Discharge summary", "time": "2100-01-03 08:00", "text": "Sodium was 141."}
    write("chart/notes.jsonl", [note, note | summary | {"note_id": "2"}, note | {"admission_id": "b", "note_id": "3"}])
    event = {"admission_id": "a", "time": "2100-01-02 06:00", "variable": "Sodium", "value": "131", "unit": "mEq/L"}
    out = clinray_without_ray("audit", *RULES, "--data", write("chart/events.jsonl", [event]).parent)
    ((flag,), (cited,)) = rows(out, "flags"), rows(out, "event_notes")
    assert (flag["reason"], flag["source_note_id"], flag["source_text"]) == ("number", cited["note_id"], cited["text"])
    assert metrics(out)["left_out"]["notes"] == {"Of an admission with no summary": 1}
    assert pq.read_schema(out / "omissions.parquet").names[:7] == [
        *("admission_id", "summary_note_id", "kind", "source_note_id", "source_start", "source_end", "source_text")
    ]


def test_a_bad_admission_is_skipped_and_its_text_kept_quiet(audit, monkeypatch, capsys):
    def failing(notes, *arguments, real=piece.audit_admission, **options):
        if notes["admission_id"][0].as_py() == "a2":
            raise ValueError(notes["text"][0].as_py())
        return real(notes, *arguments, **options)

    monkeypatch.setattr(piece, "audit_admission", failing)
    out = audit(*RULES, "--admissions", "a1,a2,zz")
    assert {row["admission_id"] for row in rows(out, "summaries")} == {"a1"}
    assert (metrics(out)["skipped_admissions"], metrics(out)["admissions_not_found"]) == (1, 1)
    assert "penicillin" not in json.dumps(rows(out, "skipped")) + "".join(capsys.readouterr())


def test_an_addendum_leaves_nothing_out(clinray_without_ray, write):
    texts = ["Allergies: penicillin.", "Treated for gout.", "Service: Medicine\nADDENDUM: She left a day later."]
    notes = [
        {"admission_id": "a", "note_id": str(n), "category": "Discharge summary" if n else "Physician", "text": text}
        | {"time": f"2100-01-0{n + 1} 08:00"}
        for n, text in enumerate(texts)
    ]
    out = clinray_without_ray("audit", *RULES, "--data", write("chart/notes.jsonl", notes).parent)
    assert [(row["summary_note_id"], row["kind"]) for row in rows(out, "omissions")] == [("1", "allergy")]
