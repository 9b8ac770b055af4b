"""Why a stay got its risk: the spans that moved it most, where each was first written, and the risk after each note."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pyarrow as pa

from clinray.records.schema import TIME
from clinray.risk.features.corpus import Corpus, offsets_of, owners_of, ranges
from clinray.risk.model import Model
from clinray.text.copying.copies import Copies, find_copies
from clinray.text.segment.sections import headings
from clinray.text.segment.sentences import read_prose
from clinray.text.segment.tokens import Tokens, tokenize

SPANS = 5  # that raise a stay's risk, and as many that lower it
_LONGEST_SPAN = 7  # tokens
_MOST_STEPS = 100
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")
_STOPS, _PAUSES = (np.isin(np.arange(128), list(marks)) for marks in (b"\n|;", b".,!?"))  # A pause needs a space.

EVIDENCE = pa.schema(
    {
        "stay_id": pa.string(),
        "note_id": pa.string(),
        "category": pa.string(),
        "time": TIME,
        "hours": pa.float64(),  # since the stay's start
        "start": pa.int64(),
        "end": pa.int64(),
        "text": pa.string(),
        "weight": pa.float64(),  # in log odds, of all the stay's mentions of these words
        "mentions": pa.int64(),
        "first_note_id": pa.string(),
        "first_time": TIME,
        "first_hours": pa.float64(),
        "first_start": pa.int64(),
        "first_end": pa.int64(),
    }
)


def evidence_of(model: Model, corpus: Corpus) -> pa.Table:
    """The strongest spans of each stay, by falling weight. Words that are repeated are given where they last stand.

    The corpus must have its text. The table is empty for a model that gives no evidence.
    """
    if not (model.gives_evidence and len(corpus)):
        return EVIDENCE.empty_table()
    texts = corpus.notes["text"].to_pylist()
    tokens = tokenize(texts)
    bounds = _spans(texts, tokens)
    notes = np.searchsorted(corpus.note_offsets, bounds[:-1], side="right") - 1
    stays = owners_of(corpus.stay_offsets)[notes]
    latest, weights, mentions = _gather_repeats(tokens, bounds, stays, model.token_weights(corpus))

    order = np.lexsort((latest, -weights, stays[latest]))
    owners, signs = stays[latest[order]], np.sign(weights[order])
    above, below = (np.arange(len(order)) - np.searchsorted(owners, owners, side) for side in _SIDES)
    chosen = order[((above < SPANS) & (signs > 0)) | ((-below <= SPANS) & (signs < 0))]
    spans = latest[chosen]
    starts, ends = tokens.starts[bounds[spans]].tolist(), tokens.ends[bounds[spans + 1] - 1].tolist()
    places = list(zip(notes[spans].tolist(), starts, ends, strict=True))
    first_notes, first_starts, first_ends = _first_written(corpus, texts, stays[spans], places).T
    columns = [
        corpus.stays["stay_id"].take(stays[spans]),
        *corpus.notes.select(["note_id", "category", "time", "hours"]).take(notes[spans]).columns,
        *(starts, ends, [texts[note][start:end] for note, start, end in places], weights[chosen], mentions[chosen]),
        *corpus.notes.select(["note_id", "time", "hours"]).take(first_notes).columns,
        *(first_starts, first_ends),
    ]
    return pa.table(columns, schema=EVIDENCE)


def copies_in(texts: list[str]) -> Copies:
    """The copy-forward in one stay's notes, as the provenance job finds it."""
    return find_copies(read_prose(texts, headings()))


def risk_after_each_note(model: Model, stay: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """Numbers of notes k, and the probabilities from one stay's first k notes alone, [k, classes].

    Past a hundred notes, k takes a hundred even steps, which keeps the work in step with the text.
    """
    total = len(stay.notes)
    counts = np.linspace(1, total, min(total, _MOST_STEPS)).round().astype(np.int64)
    notes = np.concatenate([np.arange(count) for count in counts])
    tokens, note_offsets = ranges(stay.note_offsets, notes)
    copies = {"stays": stay.stays.take(np.zeros_like(counts)), "notes": stay.notes.take(notes)}
    layout = {"tokens": stay.tokens[tokens], "note_offsets": note_offsets, "stay_offsets": offsets_of(counts)}
    return counts, model.probabilities(replace(stay, **copies, **layout))


def _spans(texts: list[str], tokens: Tokens) -> np.ndarray:
    """Token offsets of clauses, which end at a line's end or a stop. A long clause is cut from its end backwards."""
    characters = np.frombuffer("\n".join([*texts, ""]).encode("utf-32-le"), np.uint32)
    ascii_ = np.minimum(characters, 127).astype(np.uint8)
    stops = np.flatnonzero(_STOPS[ascii_] | (_PAUSES[ascii_] & (np.roll(ascii_, -1) <= ord(" "))))
    starts = tokens.starts + np.repeat(offsets_of(np.array([len(t) + 1 for t in texts]))[:-1], np.diff(tokens.offsets))
    clauses = np.unique(np.append(np.searchsorted(starts, stops), 0))
    from_end = clauses[1:][owners_of(clauses)] - np.arange(len(starts))
    return np.union1d(clauses, np.flatnonzero(from_end % _LONGEST_SPAN == 0))


def _gather_repeats(tokens: Tokens, bounds: np.ndarray, stays: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """For each wording that a stay has: its latest span, its spans' total weight, and their number."""
    places = np.arange(len(tokens.ids)) - np.repeat(bounds[:-1], np.diff(bounds))
    # A hash of the words in order, and of the stay. It wraps around, as it should.
    odd = np.random.default_rng(0).integers(2**62, size=len(tokens.words) + _LONGEST_SPAN + stays[-1] + 1) * 2 + 1
    keys = np.add.reduceat(odd[tokens.ids] * odd[len(tokens.words) + places], bounds[:-1]) + odd[-1 - stays]
    _, from_end, same, mentions = np.unique(keys[::-1], return_index=True, return_inverse=True, return_counts=True)
    return [len(keys) - 1 - from_end, np.bincount(same[::-1], np.add.reduceat(weights, bounds[:-1])), mentions]


def _first_written(
    corpus: Corpus, texts: list[str], stays: np.ndarray, places: list[tuple[int, int, int]]
) -> np.ndarray:
    """The note, start and end at which each (note, start, end) was first written, int64[spans, 3]."""
    origins = np.array(places, np.int64).reshape(-1, 3)
    for stay in np.unique(stays):
        first, rows = corpus.stay_offsets[stay], range(*np.searchsorted(stays, [stay, stay + 1]))
        if (last := origins[rows, 0].max()) > first:
            copies = copies_in(texts[first : last + 1])
            for row in rows:
                note, start, end = copies.first_written(places[row][0] - first, *places[row][1:])
                origins[row] = first + note, start, end
    return origins
