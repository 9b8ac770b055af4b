"""Which source sentences a statement is held against, and which of its words have no source at all."""

import math

import numpy as np
from numba import njit

from clinray.auditing.claims import CONTENT, QUANTITY, Claims
from clinray.provenance.cascade.linking import Evidence
from clinray.provenance.links import Link
from clinray.text.clinical.medical import DIAGNOSIS, DRUG
from clinray.text.clinical.quantities import HINTED, equal
from clinray.text.segment.layout import MASK, NUMBER
from clinray.text.word_lists import among, read_lists

_MOST_SOURCES = 8
# Its sources must hold this share of a statement's terms: about half, and more in a chart with more chance matches.
_LEAST_HELD, _PER_LOG_SENTENCE = 0.42, 0.025
_UNLINKED = 0.7  # for a statement that the cascade did not link
_NEW_CLAUSE = 4  # content words in a row that the chart never uses


def sources_of(evidence: Evidence, statements: list[list[Link]]) -> np.ndarray:
    """The sentences that each statement is linked to, or else its best two: int64[statements, 8], padded with -1."""
    sentence_of, best = evidence.chart.prose.sentence_of, evidence.shortlists.candidates[:, :2].tolist()
    found = np.full((len(statements), _MOST_SOURCES), -1)
    for statement, links in enumerate(statements):
        linked = [
            at for link in links for at in range(sentence_of[link.source_start], sentence_of[link.source_end - 1] + 1)
        ]
        sentences = list(dict.fromkeys([*linked, best[statement][0]] if linked else best[statement]))[:_MOST_SOURCES]
        found[statement, : len(sentences)] = sentences
    return found


def unsupported_words(
    evidence: Evidence, statements: list[list[Link]], claims: Claims, sources: np.ndarray, explained: np.ndarray
) -> list[tuple[int, int]]:
    """Stretches of tokens that have no source. `explained` marks those that an event or another flag accounts for."""
    shortlists, first = evidence.shortlists, evidence.chart.first_statement
    least = _LEAST_HELD + _PER_LOG_SENTENCE * math.log(1 + shortlists.distinct)
    prose, lists = evidence.chart.prose, read_lists("clinical")
    words_of_time = frozenset(f"{lists['past']} {lists['present']}".split())
    idle = among(prose.tokens.words, words_of_time)[prose.tokens.ids]
    needs, sources = np.full(len(statements), least), sources.copy()
    for statement, links in enumerate(statements):
        if evidence.wordings[statement].copy:
            needs[statement] = -1
        elif not links:
            needs[statement], sources[statement, 1:] = max(least, _UNLINKED), -1
            tokens = slice(*prose.tokens_of(first + statement))
            if np.count_nonzero(prose.content[tokens] & ~idle[tokens]) == 1:  # as in "Discharged home"
                idle[tokens] = False
        elif evidence.similarities[statement].max() >= links[0].score:  # The encoder vouches for the rewording.
            needs[statement] = 0
    terms = (shortlists.weights, shortlists.charted)
    return _unsupported(claims, prose.layout, idle, terms, first, sources, needs, explained)


@njit(cache=True)
def _unsupported(
    claims: Claims,
    layout: np.ndarray,
    idle: np.ndarray,
    terms: tuple,
    first: int,
    sources: np.ndarray,
    needs: np.ndarray,
    explained: np.ndarray,
) -> list:
    weights, charted = terms
    found, held_by = [(0, 0)][:0], np.full(len(weights), -1)
    for statement in np.flatnonzero(needs >= 0):
        sentence, masked = first + statement, False
        start, end = claims.bounds[sentence], claims.bounds[sentence + 1]
        known, held = explained[start:end].copy(), explained[start:end].copy()
        for source in sources[statement][sources[statement] >= 0]:
            held_by[claims.terms[claims.term_bounds[source] : claims.term_bounds[source + 1]]] = statement
            masked |= (layout[max(claims.bounds[source] - 1, 0) : claims.bounds[source + 1]] & MASK).any()
        for ours in claims.quantities[claims.quantity_bounds[sentence] : claims.quantity_bounds[sentence + 1]]:
            for theirs in claims.quantities[: claims.quantity_bounds[first]]:
                if ours.form != HINTED and equal(ours, theirs):
                    known[ours.start - start : ours.end - start] = True
                    held[ours.start - start : ours.end - start] |= (
                        claims.sentence_of[theirs.start] in sources[statement]
                    )
        share = total = 0.0
        run, run_start, new = 0, start, (0, 0)
        for token in range(start, end):
            key, kind = claims.keys[token], claims.kinds[token]
            if key < 0 or idle[token] or not kind & (CONTENT | QUANTITY):
                continue
            share += weights[key] * (held[token - start] or held_by[key] == statement)
            total += weights[key]
            if known[token - start] or charted[key]:
                run = 0
                continue
            run, run_start = run + 1, run_start if run else token
            if (
                (run >= _NEW_CLAUSE and needs[statement])
                or kind & (DRUG | DIAGNOSIS)
                or (layout[token] & NUMBER and not masked)
            ):
                new = (new[0] if new[1] else run_start, token + 1)
        if share < needs[statement] * total:
            found.append((start, end))
        elif new[1]:
            found.append(new)
    return found
