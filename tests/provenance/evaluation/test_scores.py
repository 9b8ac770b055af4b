import pyarrow as pa
import pytest
from rouge_score.rouge_scorer import RougeScorer

from clinray.auditing.findings import REASONS
from clinray.pipelines.provenance.metrics import compare_groups
from clinray.provenance.evaluation.scores import character_scores, link_scores
from clinray.provenance.evaluation.similarity import rouge, similarities
from clinray.provenance.evaluation.top_match import tally_top_matches
from clinray.provenance.links import LINKS
from clinray.records.schema import MATCHES


def links(*rows):
    return pa.Table.from_pylist([dict(zip(MATCHES.names, ("a", "s", *row), strict=True)) for row in rows], MATCHES)


def test_links_pair_one_to_one_and_characters_ignore_how_they_are_cut():
    gold, halves = links((0, 100, "n", 0, 100)), links((0, 50, "n", 0, 50), (50, 100, "n", 50, 100))
    assert link_scores(halves, gold) == pytest.approx({"link_precision": 1 / 3, "link_recall": 2 / 3, "link_f1": 4 / 9})
    assert set(character_scores(halves, gold).values()) == {1}


def test_agreement_is_the_geometric_mean_and_needs_the_right_note():
    gold = links((0, 100, "n", 0, 100))
    assert link_scores(links((0, 100, "n", 75, 175)), gold)["link_f1"] == pytest.approx(0.5)
    assert link_scores(links((0, 100, "other", 0, 100)), gold)["link_f1"] == link_scores(links(), gold)["link_f1"] == 0


def test_similarities():
    a, b = "the drain was removed on day three", "on day four the drain came out"
    expected = RougeScorer(["rouge1", "rouge2", "rougeL"]).score(b, a)
    assert rouge(a, b) == pytest.approx({name: 100 * score.fmeasure for name, score in expected.items()})
    assert similarities("kitten", "sitting")["levenshtein"] == pytest.approx(100 * (1 - 3 / 7))
    assert similarities(a, a) == pytest.approx({"levenshtein": 100, "rougeL": 100, "bleu": 100})


def test_table_5_scores_the_one_strongest_match_against_each_gold_span():
    found = [("", "summary", 0, 7, "source", 0, 3, 0.9, "edited"), ("", "summary", 8, 9, "source", 8, 9, 0.1, "copied")]
    found = pa.Table.from_pylist([dict(zip(LINKS.names, row, strict=True)) for row in found])
    gold = links((0, 3, "n", 0, 3), (8, 9, "n", 8, 9)).to_pylist()
    tally = tally_top_matches({"s": "a b c d e", "n": "a b c d e"}, gold, lambda notes: found, by_flow=True)
    sums = {
        side: [tally["top_match", side, name] for name in ("precision", "recall", "exact", "spans")]
        for side in ("summary", "source")
    }
    assert sums == {"summary": [50, 100, 0, 2], "source": [100, 100, 100, 2]}


def test_groups_are_paired_by_admission():
    reasons = dict.fromkeys(REASONS, 0)
    rows = [
        {"admission_id": str(number), "group": group, "sentences": 50, "flagged": number + more, **reasons}
        for number in range(30)
        for group, more in (("worse", 1), ("better", 0))
    ]
    better, worse = compare_groups(pa.Table.from_pylist(rows), seed=0).values()
    assert better["flagged"]["low"] < 14.5 / 50 < worse["flagged"]["value"] < better["flagged"]["high"]
    assert worse["difference"] == pytest.approx({"value": 0.02, "low": 0.02, "high": 0.02})
