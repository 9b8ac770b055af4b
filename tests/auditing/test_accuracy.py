"""The rules alone, on judged drafts. `benchmarks/audit_accuracy.py` adds the checker, which is too slow for a test."""

import json
from pathlib import Path

import pyarrow as pa
import pytest

import clinray
from clinray.auditing.audit import audit_admission
from clinray.auditing.known_errors import flag_scores, judged_sentences, omission_scores

ROOT = Path(__file__).parents[2]


def test_the_one_line_cases(open_data):
    if not (file := open_data.parent / "faults/sentences.jsonl").exists():
        pytest.skip("the one-line cases are not beside the data")
    cases = list(map(json.loads, file.read_bytes().splitlines()))
    found = [clinray.audit(case["summary"], case["chart"], checker="none")["reason"].to_pylist() for case in cases]
    wrong = [
        case
        for case, own in zip(cases, found, strict=True)
        if (case["expected"] not in own if own else case["expected"])
    ]
    assert len(wrong) <= 2, wrong


@pytest.fixture(params=["drafts", "development"])
def judged(request, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    from audit_sets import CHARTS, Judged

    return Judged((request.getfixturevalue("open_data") if request.param == "drafts" else CHARTS) / request.param)


def test_errors_and_omissions_are_found_and_the_faulty_draft_comes_first(judged):
    audits = [audit_admission(*each) for each in judged.admissions()]
    flags, omissions = (pa.concat_tables(getattr(each, name) for each in audits) for name in ("flags", "omissions"))
    found = flag_scores(judged_sentences(judged.drafts, judged.table("errors"), flags), 0)
    assert found["recall"] >= 0.6
    assert found["false_alarms"] <= 0.15
    omitted, groups = (
        omission_scores(judged.table("omissions"), omissions),
        {row["note_id"]: row["group"] for row in judged.rows("drafts")},
    )
    assert omitted["found"] >= 0.7 * omitted["known"]
    assert sum(groups[draft] == "faithful" for draft in omissions["summary_note_id"].to_pylist()) <= 1.5 * len(audits)
    for each in audits:
        assert groups[each.summaries.sort_by("harm")["summary_note_id"][0].as_py()] == "faithful"
