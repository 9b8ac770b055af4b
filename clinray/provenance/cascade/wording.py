"""The cascade's literal evidence: sentences copied whole, near copies, and quoted fragments."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit
from rapidfuzz.distance import Indel, Levenshtein

from clinray.provenance.cascade.shortlist import Shortlists
from clinray.provenance.chart import Chart
from clinray.provenance.links import COPIED, EDITED, Link
from clinray.text.clinical.context import CUE, DENIED, ENDED, OTHER, perhaps
from clinray.text.clinical.reading import token_context
from clinray.text.copying.literal import first_place, literal_ids
from clinray.text.copying.runs import RunIndex, copied_runs, index_runs, longest_prefix
from clinray.text.segment.layout import CAPITAL, MASK, NUMBER
from clinray.text.segment.sentences import Prose

_SHORTEST_COPY = 4  # tokens; less is a copy only as part of a passage, or of a whole source sentence
_DISTINCTIVE = 6  # tokens; a sentence this long has an origin of its own, whatever passage it was pasted in
_LONGEST_MASKED = 5  # tokens that one mask may stand for
_LONGEST_SWAP = 2  # tokens swapped between two fragments that are still one edited quotation
_SURE = 3  # times the shortest run that counts, for a run that cannot be chance
_NEAR_COPIES = 4  # how many of the shortlist are compared token by token


@dataclass(frozen=True)
class Wording:
    """What the tokens alone say of one summary sentence."""

    copy: Link | None = None
    near_copy: Link | None = None  # the closest source sentence, scored by how many tokens line up
    nearest: int = 0  # its place on the shortlist
    fragments: tuple[Link, ...] = ()
    quoted: float = 0  # the share of its content words that are in fragments
    new_words: int = 0  # how many are not
    surely_quoted: frozenset[int] = frozenset()  # the notes from which it has a long fragment


@dataclass(frozen=True)
class Copied:
    index: RunIndex
    places: dict[int, int]  # the source token at which each sentence that was copied whole first stood
    open: np.ndarray  # bool[statements], the others
    denied: np.ndarray  # int8[T]: 1 for a word that is surely denied or another's, -1 if surely not, or 0


def find_copied(chart: Chart) -> Copied:
    """A sentence is no copy of one that denies it, though it stand word for word within it."""
    prose, first = chart.prose, chart.first_statement
    index = index_runs(literal_ids(prose), prose.tokens.offsets[: chart.sources + 1])
    states = token_context(chart.reading, prose.tokens)[0]
    denied = (
        (states & (DENIED | OTHER) != 0).astype(np.int8) - (states & (perhaps(DENIED | ENDED | OTHER) | CUE) == 0)
    ) * prose.content
    places = {
        sentence: place
        for summary in chart.summaries
        for sentence, place in _copied_sentences(prose, index, prose.sentences_in(summary)).items()
        if not _is_opposed(denied, *prose.tokens_of(sentence), place)
    }
    return Copied(index, places, ~np.isin(np.arange(first, len(prose.notes)), list(places)), denied)


@njit(cache=True)
def _is_opposed(denied: np.ndarray, start: int, end: int, place: int) -> bool:
    return (denied[start:end] * denied[place : place + end - start]).sum() < 0


def compare_wording(chart: Chart, copied: Copied, shortlists: Shortlists) -> list[Wording]:
    prose, first = chart.prose, chart.first_statement
    # The more text there is, the longer the runs that it shares with any sentence by chance.
    distinct = np.diff(prose.bounds[: first + 1])[shortlists.earliest == np.arange(first)].sum()
    shortest = max(2, round(math.log(distinct + 1, 16)))
    wordings = []
    for sentence, candidates in enumerate(shortlists.candidates[:, :_NEAR_COPIES].tolist(), first):
        start, end = prose.tokens_of(sentence)
        if (place := copied.places.get(sentence)) is not None:
            wordings.append(Wording(copy=Link(start, end, place, place + end - start, 1.0, COPIED)))
            continue
        runs = _quotations(
            prose, copied.index.ids, copied_runs(copied.index, start, end, prose.bounds[first]).tolist(), shortest
        )
        runs = [run for run in runs if not _is_opposed(copied.denied, *run)]
        content, quoted = prose.content[start:end].sum(), sum(prose.content[run[0] : run[1]].sum() for run in runs)
        nearest, near_copy = _near_copy(
            prose, copied.index.ids, sentence, [candidate for candidate in candidates if candidate >= 0]
        )
        sure = frozenset(prose.note_of(place) for start, end, place in runs if end - start >= _SURE * shortest)
        fragments = _fragments(prose, runs)
        wordings.append(Wording(None, near_copy, nearest, fragments, quoted / max(content, 1), content - quoted, sure))
    return wordings


def _copied_sentences(prose: Prose, index: RunIndex, sentences: range) -> dict[int, int]:
    """The source token at which each sentence that was copied whole first stood."""
    bounds, places, at = prose.bounds, dict[int, int](), sentences.start
    while at < sentences.stop:  # Passages first, since they say where their short and common sentences came from.
        length, _ = longest_prefix(index, bounds[at], bounds[sentences.stop])
        stop = int(np.searchsorted(bounds, bounds[at] + length, "right")) - 1
        length, place = longest_prefix(index, bounds[at], bounds[stop])
        if length >= _SHORTEST_COPY and prose.content[bounds[at] : bounds[stop]].any():
            places |= {sentence: int(place + bounds[sentence] - bounds[at]) for sentence in range(at, stop)}
        at = max(stop, at + 1)

    for sentence in [sentence for sentence in places if bounds[sentence + 1] - bounds[sentence] >= _DISTINCTIVE]:
        _, place = longest_prefix(index, bounds[sentence], bounds[sentence + 1])
        note, shift = prose.note_of(place), int(place - bounds[sentence])
        if note == prose.note_of(places[sentence]):
            continue
        places[sentence] = place
        for step in (-1, 1):  # It takes with it the neighbours that already stood beside it there.
            other = sentence + step
            while other in places and prose.note_of(places[other]) > note:
                start, end = bounds[other] + shift, bounds[other + 1] + shift
                inside = prose.tokens.offsets[note] <= start and end <= prose.tokens.offsets[note + 1]
                if not inside or not np.array_equal(index.ids[start:end], index.ids[slice(*prose.tokens_of(other))]):
                    break
                places[other], other = int(start), other + step
    return places


def _near_copy(prose: Prose, every: np.ndarray, sentence: int, candidates: list[int]) -> tuple[int, Link | None]:
    if not candidates:
        return 0, None
    ids, *others = (every[slice(*prose.tokens_of(each))].tolist() for each in (sentence, *candidates))
    scores = [Indel.normalized_similarity(ids, other) for other in others]
    score, best = max(scores), candidates[at := scores.index(max(scores))]
    (start, end), (source_start, source_end) = prose.tokens_of(sentence), prose.tokens_of(best)
    if score >= 0.5 and all(
        _masked(prose, start + e.src_start, start + e.src_end, source_start + e.dest_start, source_start + e.dest_end)
        for e in Levenshtein.opcodes(ids, others[at])
        if e.tag != "equal"
    ):
        return at, Link(start, end, source_start, source_end, 1.0, COPIED)
    return at, Link(start, end, source_start, source_end, score, EDITED)


def _quotations(prose: Prose, ids: np.ndarray, runs: list[list[int]], shortest: int) -> list[list[int]]:
    """The runs that are more than chance. A short one goes to a note that a longer one quotes, if it stands there."""
    offsets, kept, notes = prose.tokens.offsets, [], list[int]()
    for start, end, place in sorted(runs, key=lambda run: run[0] - run[1]):
        lone_word = end - start == 1 and not prose.layout[start] & (CAPITAL | NUMBER)  # Names and numbers do count.
        if lone_word or not prose.content[start:end].any():
            continue
        found = (first_place(ids, start, end, offsets[note], offsets[note + 1]) for note in notes)
        if (nearby := next((at for at in found if at >= 0), None)) is not None:
            kept.append([start, end, nearby])
        elif end - start >= shortest:
            kept.append([start, end, place])
            notes.append(prose.note_of(place))
    return sorted(kept)


def _masked(prose: Prose, start: int, end: int, source_start: int, source_end: int) -> bool:
    """Whether two gaps differ only in that one is a mask where the other has a few tokens."""
    short, long = sorted((end - start, source_end - source_start))
    empty = start if start == end else source_start
    return short == 0 and long <= _LONGEST_MASKED and bool(prose.layout[empty - 1] & MASK)


def _fragments(prose: Prose, runs: list[list[int]]) -> tuple[Link, ...]:
    links: list[Link] = []
    for start, end, place in runs:
        link = Link(start, end, place, place + end - start, 1.0, COPIED)
        if (
            links
            and place >= (last := links[-1]).source_end
            and prose.note_of(place) == prose.note_of(last.source_start)
        ):
            gaps = (start - last.end, place - last.source_end)
            if _masked(prose, last.end, start, last.source_end, place):
                link = links.pop()._replace(end=end, source_end=link.source_end)
            elif 0 < gaps[0] == gaps[1] <= _LONGEST_SWAP and prose.content[last.end : start].any():
                score = last.score - max(gaps) / (end - last.start + max(gaps))
                link = links.pop()._replace(end=end, source_end=link.source_end, score=max(score, 0.5), kind=EDITED)
        links.append(link)
    return tuple(links)
