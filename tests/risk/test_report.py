import csv
import dataclasses

import pyarrow as pa
import pytest

from clinray.report.risk import write_report
from clinray.report.risk.read import WhatWasRead
from clinray.risk.evaluation.metrics import score
from clinray.risk.outcomes.classes import Classes

HOSTILE = r"=1+1<script>$\x_%&"


@pytest.fixture(scope="module")
def study(trained, ward):
    """Writes the report of three small models, with these facts added to the metrics."""
    curve, test = [], ward(40, seed=2)
    categories = [HOSTILE if name == "ECG" else name for name in test.notes["category"].to_pylist()]
    stays = test.stays.append_column("unit", pa.array([HOSTILE] * 20 + ["ICU"] * 20))
    test = dataclasses.replace(test, stays=stays, notes=test.notes.set_column(1, "category", pa.array(categories)))
    models = {
        "tm-hgnn": trained("tm-hgnn", stays=test, words_per_note=5, options={"on_epoch": lambda s, _: curve.append(s)}),
        "t-hgnn": trained("t-hgnn"),
        "tfidf": trained("tfidf"),
    }
    predictions = pa.concat_tables([model.predictions(test, seed) for model in models.values() for seed in (0, 1)])
    metrics = score(predictions, test.stays, Classes([0, 1]), 0) | {
        "job": "compare",
        "task": "mortality",
        "window_hours": 48,
    }
    metrics["cohort"] = {"flow": [{"rule": "Adults only", "dropped": 7, "left": 40}], "notes": {"Retracted": 3}}

    def write(folder, **facts):
        whole = {"read": WhatWasRead.of(test, models), "models": models, "curves": {"tm-hgnn": curve}}
        extras = whole if facts.pop("whole", False) else {}
        write_report(folder, predictions, test.stays, Classes([0, 1]), metrics | facts, **extras)
        return metrics, (folder / "report.html").read_text()

    return write


@pytest.fixture(scope="module")
def whole(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    return folder, *study(folder, whole=True, synthetic=True, protocol="paper", source="MIMIC-III")


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_the_page_and_its_tables_hold_the_scores_and_the_flow(whole):
    folder, metrics, page = whole
    auroc, row = metrics["models"]["tm-hgnn"]["auroc"], rows(folder / "tables/scores.csv")[0]
    assert [float(row[name]) for name in ("AUROC", "AUROC low")] == [auroc["value"], auroc["low"]]
    for text in (page, (folder / "tables/scores.tex").read_text()):
        assert f"{auroc['value']:.3f} ({auroc['low']:.3f} to {auroc['high']:.3f})" in text
    for part in ["Adults only", "Retracted", "first 5", "Without hierarchy", "Decision curve", "Word nodes in tm-hgnn"]:
        assert part in page
    assert sum(int(row["Notes"]) for row in rows(folder / "tables/categories.csv")) > 40


def test_users_text_stays_text(whole):
    folder, _, page = whole
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert rows(folder / "tables/subgroups-auroc.csv")[0]["Group"] == f"'{HOSTILE}"
    escaped = r"=1+1\textless{}script\textgreater{}\$\textbackslash{}x\_\%\&"
    assert escaped in (folder / "tables/categories.tex").read_text()


def test_nothing_names_a_patient_or_quotes_a_note_and_all_says_synthetic(whole):
    for path in [whole[0] / "report.html", *(whole[0] / "tables").iterdir()]:
        text = path.read_text()
        assert not any(secret in text for secret in ("p2-1", "s2-1", " shock"))
        assert "synthetic" in text.lower()


def test_the_papers_figures_stand_only_beside_its_protocol_on_mimic_iii(study, whole, tmp_path):
    assert "in the paper" not in whole[2].lower()
    assert "0.849 ± 0.004" in study(tmp_path, protocol="paper", source="MIMIC-III")[1]
    assert "in the paper" not in study(tmp_path, protocol="default", source="MIMIC-III")[1].lower()
    assert "in the paper" not in study(tmp_path, protocol="paper", source="eICU")[1].lower()


def test_several_classes_and_a_single_class_are_reported(trained, ward, tmp_path):
    for classes, present, expected in [("abc", "abc", "Macro AUROC"), ("ab", "a", "rough")]:
        test = ward(12, 2, present)
        predictions = trained("tfidf", list(classes)).predictions(test)
        outcome = Classes(list(classes))
        write_report(tmp_path, predictions, test.stays, outcome, score(predictions, test.stays, outcome, 0))
        assert expected in (tmp_path / "report.html").read_text()
