"""What the scorer is told of each summary sentence and each sentence on its shortlist."""

from typing import NamedTuple

import numpy as np
from numba import njit

from clinray.provenance.cascade.keys import CONCEPT, FIGURE
from clinray.provenance.cascade.shortlist import LENGTH, Shortlists
from clinray.provenance.chart import Chart
from clinray.text.clinical.context import CONTINUED, CUE, DENIED, DOUBTED, ENDED, OTHER, PLANNED, perhaps

# Sums of the statement's key weights. `held`: the candidate has the key. `added`: and no better candidate does.
_SUMS = (
    "held",
    "added",
    "sole",
    "figures",
    "added_figures",
    "concepts",
    "added_concepts",
    "paired",
    "opposed",
    "unsure",
)
HELD, ADDED, SOLE, FIGURES, ADDED_FIGURES, CONCEPTS, ADDED_CONCEPTS, PAIRED, OPPOSED, UNSURE = range(len(_SUMS))
CLAUSE, FIRST_WORD, LAST_WORD, FIRST_SOURCE, LAST_SOURCE = range(len(_SUMS), len(_SUMS) + 5)
_MAYBE_ABSENT, _NOWHERE = perhaps(DENIED | ENDED | OTHER), -9
_NEAR = 2  # sentences
_OTHERWISE_THE_SAME = 0.8  # of a statement's weight
FEATURES = (
    *("share", "share_of_best", "weight", "focus", "cosine", "cosine_of_best", "rank", "first", "further"),
    *("added", "added_weight", "added_focus", "sole", "sole_weight", "figures", "added_figures", "concepts"),
    *("added_concepts", "paired", "opposed", "unsure", "clause", "clause_of_best", "length", "same_note"),
    *("beside_the_best", "support_beside", "support_in_note", "near_neighbours", "contested", "same_section"),
    *("statement_weight", "best_share", "covered", "beyond_chance"),
)


class Described(NamedTuple):
    features: np.ndarray  # float32[statements, LENGTH, FEATURES]
    words: np.ndarray  # int64[statements, LENGTH, 4], the first and last plain token that the two share, on each side
    opposed: np.ndarray  # bool[statements, LENGTH]: one denies most of what they share, or has a word's opposite


def describe(chart: Chart, shortlists: Shortlists) -> Described:
    reading, first, keys, candidates = chart.reading, chart.first_statement, shortlists.keys, shortlists.candidates
    prose, listed = reading.prose, candidates >= 0
    text = prose.bounds, keys.of_tokens.indptr, keys.of_tokens.indices, reading.context, reading.clause_of
    sums = _sums(text, (shortlists.weights, keys.kinds), first, candidates, shortlists.rounds)
    sizes = keys.of_sentences @ shortlists.weights
    total, size = sizes[first:, None].clip(1e-9), sizes[candidates].clip(1e-9)
    held, added, sole = sums[..., HELD], sums[..., ADDED], sums[..., SOLE]
    share, cosine, notes = held / total, held / np.sqrt(total * size), prose.notes[candidates]
    chosen = np.where(shortlists.rounds >= 0, added / total, 0)
    apart = np.where(notes[..., None] == notes[:, None], abs(candidates[..., None] - candidates[:, None]), -1)
    strongest = np.zeros(len(sizes))
    np.maximum.at(strongest, candidates[listed], cosine[listed])

    def of_best(values: np.ndarray) -> np.ndarray:
        return values / values.max(1, keepdims=True, initial=1e-9)

    columns = {
        "share": share,
        "share_of_best": of_best(share),
        "weight": np.log1p(held),
        "focus": held / size,
        "cosine": cosine,
        "cosine_of_best": of_best(cosine),
        "rank": np.log1p(np.arange(LENGTH)),
        "first": shortlists.rounds == 0,
        "further": np.where(shortlists.rounds > 0, 1 / shortlists.rounds.clip(1), 0),
        "added": added / total,
        "added_weight": np.log1p(added),
        "added_focus": added / size,
        "sole": sole / total,
        "sole_weight": np.log1p(sole),
        "figures": np.log1p(sums[..., FIGURES]),
        "added_figures": np.log1p(sums[..., ADDED_FIGURES]),
        "concepts": np.log1p(sums[..., CONCEPTS]),
        "added_concepts": np.log1p(sums[..., ADDED_CONCEPTS]),
        "paired": np.log1p(sums[..., PAIRED]),
        "opposed": sums[..., OPPOSED] / held.clip(1e-9),
        "unsure": sums[..., UNSURE] / held.clip(1e-9),
        "clause": sums[..., CLAUSE],
        "clause_of_best": of_best(sums[..., CLAUSE]),
        "length": np.log1p(size),
        "same_note": apart[..., 0] >= 0,
        "beside_the_best": (apart[..., 0] > 0) / apart[..., 0].clip(1),
        "support_beside": (((apart > 0) & (apart <= _NEAR)) * chosen[:, None]).sum(2),
        "support_in_note": ((apart > 0) * chosen[:, None]).sum(2),
        "near_neighbours": _near_neighbours(chart, candidates),
        "contested": cosine / strongest[candidates].clip(1e-9),
        "same_section": prose.sections[candidates] == prose.sections[first:, None],
        "statement_weight": np.log1p(total),
        "best_share": share.max(1, keepdims=True, initial=0),
        "beyond_chance": np.log1p(held / np.log(2 + shortlists.distinct)),  # what some sentence of so many would share
        "covered": chosen.sum(1, keepdims=True),
    }
    features = np.empty((*candidates.shape, len(FEATURES)), np.float32)
    for at, name in enumerate(FEATURES):
        features[..., at] = columns[name]
    swapped = _swapped(shortlists, first)
    opposed = (columns["opposed"] > 0.5) | (swapped > 0) & (held + swapped >= _OTHERWISE_THE_SAME * total)
    return Described(features, sums[..., FIRST_WORD:].astype(np.int64), opposed)


def _swapped(shortlists: Shortlists, first: int) -> np.ndarray:
    """The weight of a statement's key for which the candidate has only the opposite, float64[statements, LENGTH]."""
    pairs = shortlists.keys.opposites
    ours, theirs = (shortlists.keys.of_sentences[:, side].toarray() for side in pairs.T)  # bool[S, pairs]
    swaps = (ours & ~theirs)[first:, None] & (theirs & ~ours)[shortlists.candidates]
    return (swaps * shortlists.weights[pairs[:, 0]]).max(2, initial=0)


def _near_neighbours(chart: Chart, candidates: np.ndarray) -> np.ndarray:
    """How near it stands to the best source of the summary's sentence before, or after."""
    notes, own, near = chart.prose.notes, chart.prose.notes[chart.first_statement :], np.zeros(candidates.shape)
    for ours, theirs in ((slice(1, None), slice(None, -1)), (slice(None, -1), slice(1, None))):
        best = candidates[theirs, :1]
        together = (best >= 0) & (own[ours] == own[theirs])[:, None] & (notes[candidates[ours]] == notes[best])
        near[ours] = np.maximum(near[ours], together / np.sqrt(1 + abs(candidates[ours] - best)))
    return near


@njit(cache=True)
def _sums(text: tuple, about_keys: tuple, first: int, candidates: np.ndarray, rounds: np.ndarray) -> np.ndarray:
    bounds, starts, keys, _, _ = text
    weights, kinds = about_keys
    sums = np.zeros((*candidates.shape, LAST_SOURCE + 1))
    places = np.full(len(weights), -1)  # of each key, among the statement's
    for row in range(len(candidates)):
        start, end, count = bounds[first + row], bounds[first + row + 1], (candidates[row] >= 0).sum()
        own, tokens = np.empty(starts[end] - starts[start], np.int64), np.empty(starts[end] - starts[start], np.int64)
        size = 0
        for token in range(start, end if count else start):
            for key in keys[starts[token] : starts[token + 1]]:
                if places[key] < 0:
                    places[key], own[size], tokens[size], size = size, key, token, size + 1
        found = np.zeros((count, size), np.bool_)
        for at in range(count):
            _compare(text, weights, places, tokens, candidates[row, at], found[at], sums[row, at])
        for at in range(count):
            for place in np.flatnonzero(found[at]):
                weight, kind, holders, covered = weights[own[place]], kinds[own[place]], 0, False
                for other in range(count):
                    holders += found[other, place]
                    better = rounds[row, other] < rounds[row, at] if rounds[row, at] >= 0 else other < at
                    covered |= found[other, place] and rounds[row, other] >= 0 and better
                sums[row, at, HELD] += weight
                sums[row, at, SOLE] += weight / holders**2
                sums[row, at, FIGURES] += weight * (kind == FIGURE)
                sums[row, at, CONCEPTS] += weight * (kind == CONCEPT)
                if not covered:
                    sums[row, at, ADDED] += weight
                    sums[row, at, ADDED_FIGURES] += weight * (kind == FIGURE)
                    sums[row, at, ADDED_CONCEPTS] += weight * (kind == CONCEPT)
            _by_clause(text, weights[own[:size]], tokens[:size], found[at], sums[row, at])
        places[own[:size]] = -1
    return sums


@njit(cache=True)
def _compare(
    text: tuple,
    weights: np.ndarray,
    places: np.ndarray,
    tokens: np.ndarray,
    source: int,
    found: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Mark the statement's keys that a source sentence has, and sum those that keep a neighbour or change sense."""
    bounds, starts, keys, context, _ = text
    last, sums[FIRST_SOURCE] = _NOWHERE, bounds[source + 1] - 1  # `last` is the place of the key before
    for token in range(bounds[source], bounds[source + 1]):
        for at in range(starts[token], starts[token + 1]):
            place, weight = places[keys[at]], weights[keys[at]]
            if place >= 0 and not found[place]:
                ours, theirs, found[place] = context[tokens[place]], context[token], True
                sums[FIRST_SOURCE], sums[LAST_SOURCE] = min(sums[FIRST_SOURCE], token), token
                sums[PAIRED] += weight * (0 < place - last <= 2)
                sums[OPPOSED] += weight * (_denies(ours, theirs) or _denies(theirs, ours))
                sums[UNSURE] += weight * (theirs & ~ours & (DOUBTED | PLANNED) != 0)
            last = place if place >= 0 else last if at > starts[token] else _NOWHERE


@njit(cache=True)
def _denies(states: int, others: int) -> bool:
    stops = states & ENDED != 0 and others & (CONTINUED | ENDED) == CONTINUED
    return stops or (states & (DENIED | OTHER) != 0 and others & (_MAYBE_ABSENT | CUE) == 0)


@njit(cache=True)
def _by_clause(text: tuple, weights: np.ndarray, tokens: np.ndarray, found: np.ndarray, sums: np.ndarray) -> None:
    """The largest share of any one clause that the candidate holds, and the tokens between which it holds anything."""
    clause_of, held, total = text[4], 0.0, 0.0
    for place in range(len(tokens)):
        held, total = held + weights[place] * found[place], total + weights[place]
        if place + 1 == len(tokens) or clause_of[tokens[place + 1]] != clause_of[tokens[place]]:
            sums[CLAUSE], held, total = max(sums[CLAUSE], held / (total + 2)), 0.0, 0.0
    if found.any():
        sums[FIRST_WORD], sums[LAST_WORD] = tokens[found][0], tokens[found][-1]
