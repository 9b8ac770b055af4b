"""For each summary sentence, the source sentences that share most of its rarer keys, or of those that others leave."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy import sparse

from clinray.provenance.cascade.keys import FIGURE, Keys, read_keys
from clinray.provenance.chart import Chart

LENGTH = 20
_FIRST, _FURTHER = 8, 3  # candidates for the whole sentence, and then for each rest of it
_NEW_NUMBER = 0.25  # of its weight, so that a sentence with a wrong dose still finds its source
_BREVITY = 0.25  # how much it counts that a source sentence says little else


@dataclass(frozen=True)
class Shortlists:
    """Row i is about the summaries' sentence i. A sentence that stands in several notes is listed as its earliest."""

    candidates: np.ndarray  # int64[statements, LENGTH], source sentences, best first; -1 pads
    rounds: np.ndarray  # int8[statements, LENGTH]: n if it was the best for what n others had left, or else -1
    earliest: np.ndarray  # int64[source sentences], the first sentence with the same tokens
    keys: Keys
    weights: np.ndarray  # float64[keys], IDF
    distinct: int  # how many different sentences the sources have


def shortlist(chart: Chart, wanted: np.ndarray | None = None) -> Shortlists:
    """Only the statements that are `wanted` get candidates."""
    first, keys = chart.first_statement, read_keys(chart.reading, chart.first_statement)
    _, firsts, same = np.unique(chart.prose.digests[:first], return_index=True, return_inverse=True)
    earliest, bags = firsts[same], keys.of_sentences
    # Counting each sentence once keeps what is pasted forward daily from seeming a commonplace.
    postings = sparse.csc_array(bags[:first].multiply((earliest == np.arange(first))[:, None]))
    postings.eliminate_zeros()
    holders = np.diff(postings.indptr)
    weights = np.log1p((len(firsts) + 1) / (holders + 0.5))
    weights[(keys.kinds == FIGURE) & (holders == 0)] *= _NEW_NUMBER
    statements = first + np.flatnonzero(np.ones(bags.shape[0] - first) if wanted is None else wanted)
    index = (postings.indptr, postings.indices, weights, postings @ weights)
    return Shortlists(
        *_search(bags.indptr, bags.indices, first, statements, index), earliest, keys, weights, len(firsts)
    )


@njit(cache=True)
def _search(
    bounds: np.ndarray, keys: np.ndarray, first: int, statements: np.ndarray, index: tuple
) -> tuple[np.ndarray, np.ndarray]:
    starts, holders, weights, sizes = index
    candidates = np.full((len(bounds) - 1 - first, LENGTH), -1)
    rounds, shared, touched = np.full(candidates.shape, -1, np.int8), np.zeros(first), np.empty(first, np.int64)
    for statement in statements:
        row, left, reached, listed = statement - first, keys[bounds[statement] : bounds[statement + 1]].copy(), 0, 0
        for key in left:
            for holder in holders[starts[key] : starts[key + 1]]:
                if shared[holder] == 0:
                    touched[reached], reached = holder, reached + 1
                shared[holder] += weights[key]
        for number in range(1 + (LENGTH - _FIRST) // _FURTHER):
            best = _best(shared, sizes, touched[:reached], _FURTHER if number else _FIRST)
            for sentence in best:
                if not (candidates[row] == sentence).any():
                    candidates[row, listed], listed = sentence, listed + 1
            if not len(best):
                break
            rounds[row, np.argmax(candidates[row] == best[0])] = number
            for at, key in enumerate(left):
                if key >= 0 and (keys[bounds[best[0]] : bounds[best[0] + 1]] == key).any():
                    shared[holders[starts[key] : starts[key + 1]]] -= weights[key]
                    left[at] = -1
        shared[touched[:reached]] = 0
    return candidates, rounds


@njit(cache=True)
def _best(shared: np.ndarray, sizes: np.ndarray, sentences: np.ndarray, count: int) -> np.ndarray:
    """Best first. Of equals, the earliest."""
    best, scores = np.full(count, -1), np.zeros(count)
    for sentence in sentences:
        if shared[sentence] > 1e-6 and shared[sentence] >= scores[-1]:
            score, at = round(shared[sentence] * (shared[sentence] / sizes[sentence]) ** _BREVITY, 9), count
            while at and (score > scores[at - 1] or (score == scores[at - 1] and sentence < best[at - 1])):
                at -= 1
            for later in range(count - 1, at, -1):
                best[later], scores[later] = best[later - 1], scores[later - 1]
            if at < count:
                best[at], scores[at] = sentence, score
    return best[best >= 0]
