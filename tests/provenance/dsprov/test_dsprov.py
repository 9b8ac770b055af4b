from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

import clinray
from clinray.provenance.dsprov.clustering import WINDOW, cluster_words
from clinray.provenance.dsprov.word_mover import word_flows
from clinray.text.vectors.encoders import unit

LOCAL = {"summary_alpha": 40, "source_alpha": 40, "summary_threshold": 6, "source_threshold": 6}


def words(first, last):
    return " ".join(f"w{number}" for number in range(first, last))


def test_the_plan_is_the_cheapest():
    ours, theirs = unit(np.random.default_rng(0).random((2, 600, 8)))  # all within a right angle, so no flow is dropped
    mass = np.full(600, 1 / 600)
    flows, distances = word_flows((mass, ours), (mass, theirs)), cdist(ours, theirs)
    cheapest = distances[linear_sum_assignment(distances)].mean()
    assert distances[flows.summary_bins, flows.source_bins].mean() == pytest.approx(cheapest, rel=1e-5)


def test_clusters_are_wards_with_the_position_appended():
    vectors, positions = unit(np.random.default_rng(0).normal(size=(80, 6))), np.arange(80) / 80
    expected = AgglomerativeClustering(None, distance_threshold=2.5).fit_predict(np.c_[vectors, 5 * positions])
    assert adjusted_rand_score(expected, cluster_words(vectors, positions, 5, 2.5)) == 1


def test_identical_texts_match_with_all_the_flow():
    links = clinray.trace(words(0, 60), [words(0, 60)], method="dsprov", keep=100).to_pylist()
    assert {link["kind"] for link in links} == {"copied"}
    assert sum(link["score"] for link in links) == pytest.approx(1, abs=0.01)


def test_a_long_note_is_read_to_its_end():
    passage = words(9000, 9040)
    summary, source = f"{passage} {words(5000, 5200)}", f"{words(0, 2 * WINDOW + 100)} {passage}"
    links = clinray.trace(summary, [source], method="dsprov", keep=10_000, source_alpha=400, summary_alpha=60)
    assert max(links["source_end"].to_pylist()) == len(source)


def test_matches_are_ranked_merged_and_limited():
    summary, notes = f"{words(0, 30)} {words(100, 130)}", [words(0, 60), words(100, 130), words(500, 560)]
    links = clinray.trace(summary, notes, method="dsprov", keep=1000, **LOCAL).to_pylist()
    assert links[0]["source_note_id"] in "01"
    assert [link["score"] for link in links] == sorted((link["score"] for link in links), reverse=True)
    for a, b in combinations(links, 2):
        overlaps = [a[f"{s}_start"] < b[f"{s}_end"] and b[f"{s}_start"] < a[f"{s}_end"] for s in ("summary", "source")]
        assert a["source_note_id"] != b["source_note_id"] or not all(overlaps)
    assert clinray.trace(summary, notes, method="dsprov", keep=2, **LOCAL).to_pylist() == links[:2]


@pytest.mark.parametrize(
    ("summary", "notes", "count"), [("", ["a b"], 0), ("a b", ["", "..."], 0), ("the", ["the"], 1)]
)
def test_empty_and_tiny_texts(summary, notes, count):
    assert len(clinray.trace(summary, notes, method="dsprov")) == count
