"""For each summary sentence, the few source sentences that share most of its rarer terms."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy import sparse

from clinray.provenance.chart import Chart
from clinray.text.clinical.stems import term_bags
from clinray.text.segment.layout import NUMBER

LENGTH = 16
_NEW_NUMBER = 0.25  # of its weight, so that a sentence with a wrong dose still finds its source
_BREVITY = 0.25  # how much it counts that a source sentence says little else


@dataclass(frozen=True)
class Shortlists:
    """Row i is about the summaries' sentence i. A sentence that stands in several notes is listed as its earliest."""

    distinct: int  # how many different sentences the sources have
    candidates: np.ndarray  # int64[statements, LENGTH], source sentences, best first; -1 pads
    focus: np.ndarray  # float64[statements, LENGTH], near 1 if the candidate says nothing but what the statement does
    bounds: np.ndarray  # int64[statements + 1], into the statements' terms
    totals: np.ndarray  # float64[statements], the sum of its terms' IDF weights
    shares: np.ndarray  # float64[terms of all statements], those weights, scaled to sum to 1 in each statement
    found: np.ndarray  # bool[terms of all statements, LENGTH]
    overlap: np.ndarray  # float64[statements, LENGTH], the share of the statement that the candidate holds
    earliest: np.ndarray  # int64[source sentences], the first sentence with the same tokens
    word_terms: sparse.csr_array  # bool[words, terms]
    bags: sparse.csr_array  # bool[S, terms]
    weights: np.ndarray  # float64[terms]
    charted: np.ndarray  # bool[terms], whether any source has it

    def cover(self, statement: int, notes: np.ndarray, first: float, further: float) -> np.ndarray:
        """The places on a shortlist that between them hold the statement, each adding enough to those before it.

        The best must add the share `first`, as must any from another note; one from its note need only add `further`.
        """
        terms = slice(self.bounds[statement], self.bounds[statement + 1])
        return _cover(
            self.shares[terms],
            self.found[terms],
            self.focus[statement],
            notes[self.candidates[statement]],
            first,
            further,
        )


def shortlist(chart: Chart) -> Shortlists:
    prose, first = chart.prose, chart.first_statement
    word_terms, bags = term_bags(prose, chart.lexicon)
    _, firsts, same = np.unique(prose.digests[:first], return_index=True, return_inverse=True)
    earliest = firsts[same]
    # Counting each sentence once keeps what is pasted forward daily from seeming a commonplace.
    distinct = earliest == np.arange(first)
    postings = sparse.csc_array(bags[:first].multiply(distinct[:, None]))
    postings.eliminate_zeros()
    counts = np.diff(postings.indptr)
    weights = np.log1p((len(firsts) + 1) / (counts + 0.5))
    summarised = slice(prose.bounds[first], None)
    numbers = word_terms.indices[
        word_terms.indptr[prose.tokens.ids[summarised][prose.layout[summarised] & NUMBER != 0]]
    ]
    weights[numbers[counts[numbers] == 0]] *= _NEW_NUMBER
    bounds = (bags.indptr[first:] - bags.indptr[first]).astype(np.int64)
    terms = bags.indices[bags.indptr[first] :]
    candidates, focus, shares, found, overlap = _search(
        bounds, terms, weights, postings.indptr, postings.indices, postings @ weights
    )
    totals = bags[first:] @ weights
    return Shortlists(
        distinct=len(firsts),
        candidates=candidates,
        focus=focus,
        bounds=bounds,
        totals=totals,
        shares=shares,
        found=found,
        overlap=overlap,
        earliest=earliest,
        word_terms=word_terms,
        bags=bags,
        weights=weights,
        charted=counts > 0,
    )


@njit(cache=True)
def _search(
    bounds: np.ndarray,
    terms: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    holders: np.ndarray,
    sizes: np.ndarray,
) -> tuple[np.ndarray, ...]:
    count = len(bounds) - 1
    candidates, focus, overlap = np.full((count, LENGTH), -1), np.zeros((count, LENGTH)), np.zeros((count, LENGTH))
    shares, found = np.empty(len(terms)), np.zeros((len(terms), LENGTH), np.bool_)
    shared, scores = np.zeros(len(sizes)), np.zeros(LENGTH)
    for statement in range(count):
        first, last, best = bounds[statement], bounds[statement + 1], candidates[statement]
        shared[:], scores[:], total = 0, 0, 0.0
        for term in terms[first:last]:
            total += weights[term]
            for holder in holders[starts[term] : starts[term + 1]]:
                shared[holder] += weights[term]
        for source in range(len(sizes)):  # oldest first, so the earliest wins a tie
            if shared[source] > scores[-1]:
                score, place = shared[source] * (shared[source] / sizes[source]) ** _BREVITY, LENGTH
                while place > 0 and score > scores[place - 1] + 1e-9:
                    place -= 1
                    if place < LENGTH - 1:
                        scores[place + 1], best[place + 1] = scores[place], best[place]
                if place < LENGTH:
                    scores[place], best[place] = score, source
        for place in range(LENGTH):
            if best[place] >= 0:
                overlap[statement, place] = min(shared[best[place]] / total, 1)
                focus[statement, place] = scores[place] / shared[best[place]]
        for row in range(first, last):
            shares[row] = weights[terms[row]] / total
            holding = holders[starts[terms[row]] : starts[terms[row] + 1]]
            for place in range(LENGTH):
                at = np.searchsorted(holding, best[place])
                found[row, place] = at < len(holding) and holding[at] == best[place]
    return candidates, focus, shares, found, overlap


@njit(cache=True)
def _cover(
    shares: np.ndarray, found: np.ndarray, focus: np.ndarray, notes: np.ndarray, first: float, further: float
) -> np.ndarray:
    left, chosen, count = shares.copy(), np.empty(LENGTH, np.int64), 0
    while True:
        best, most = -1, 0.0
        for place in range(LENGTH):
            gain = 0.0
            for term in range(len(left)):
                gain += left[term] * found[term, place] * focus[place]
            bar = further if count and notes[place] == notes[chosen[0]] else first
            if gain >= bar and gain > most + 1e-9:
                best, most = place, gain
        if best < 0:
            return chosen[:count]
        chosen[count], count = best, count + 1
        for term in range(len(left)):
            left[term] *= not found[term, best]
