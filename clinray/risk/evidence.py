"""Why a stay got its risk: the spans that moved it most, where each was first written, and the risk after each note."""

from dataclasses import replace
from typing import Literal

import numpy as np
import pyarrow as pa

from clinray.records.schema import TIME
from clinray.risk.features.context import ReadNotes
from clinray.risk.features.corpus import Corpus, offsets_of, owners_of
from clinray.risk.model import Model
from clinray.text.clinical.context import DENIED
from clinray.text.clinical.reading import places_in, token_context
from clinray.text.copying.copies import Copies, find_copies
from clinray.text.copying.literal import first_written, literal_ids
from clinray.text.segment.sections import headings
from clinray.text.segment.sentences import read_prose
from clinray.text.segment.tokens import Tokens

SPANS = 5  # that raise a stay's risk, and as many that lower it
_LONGEST_SPAN = 7  # tokens
_MOST_STEPS = 100
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")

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


def evidence_of(corpus: Corpus, read: ReadNotes, token_weights: np.ndarray) -> pa.Table:
    """The strongest spans of each stay, by falling weight. Words that are repeated are given where they last stand.

    The corpus is that of `read`, with its text.
    """
    if not len(corpus):
        return EVIDENCE.empty_table()
    texts, tokens = read.reading.written.texts, read.tokens
    bounds = _spans(read.context[1], tokens)
    notes = np.searchsorted(corpus.note_offsets, bounds[:-1], side="right") - 1
    stays = owners_of(corpus.stay_offsets)[notes]
    latest, weights, mentions = _gather_repeats(tokens, bounds, stays, token_weights)

    order = np.lexsort((latest, -weights, stays[latest]))
    owners, signs = stays[latest[order]], np.sign(weights[order])
    above, below = (np.arange(len(order)) - np.searchsorted(owners, owners, side) for side in _SIDES)
    chosen = order[((above < SPANS) & (signs > 0)) | ((-below <= SPANS) & (signs < 0))]
    spans = latest[chosen]
    starts, ends = tokens.starts[bounds[spans]].tolist(), tokens.ends[bounds[spans + 1] - 1].tolist()
    places = list(zip(notes[spans].tolist(), starts, ends, strict=True))
    oldest = corpus.stay_offsets[stays[spans]]
    first_notes, first_starts, first_ends = _first_written(
        read, oldest, notes[spans], np.array([starts, ends], np.int64)
    )
    columns = [
        corpus.stays["stay_id"].take(stays[spans]),
        *corpus.notes.select(["note_id", "category", "time", "hours"]).take(notes[spans]).columns,
        *(starts, ends, [texts[note][start:end] for note, start, end in places], weights[chosen], mentions[chosen]),
        *corpus.notes.select(["note_id", "time", "hours"]).take(first_notes).columns,
        *(first_starts, first_ends),
    ]
    return pa.table(columns, schema=EVIDENCE)


def _first_written(
    read: ReadNotes, oldest: np.ndarray, notes: np.ndarray, characters: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The earliest note of the stay that has each span's very words, denied or not alike, and their characters."""
    prose = read.reading.written
    tokens, denied = prose.tokens, token_context(read.reading, prose.tokens)[0] & DENIED != 0
    first, last = places_in(tokens, tokens.starts).searchsorted((notes << 32) + characters)
    spans = np.column_stack([oldest, notes, first, last])
    origins, places = first_written(2 * literal_ids(prose).astype(np.int64) + denied, tokens.offsets, spans).T
    earlier = origins != notes
    characters[:, earlier] = tokens.starts[places[earlier]], tokens.ends[(places + last - first - 1)[earlier]]
    return origins, *characters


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
    stays = stay.stays.take(np.zeros_like(counts))
    return counts, model.probabilities(replace(stay.with_notes(notes), stays=stays, stay_offsets=offsets_of(counts)))


def _spans(clause_of: np.ndarray, tokens: Tokens) -> np.ndarray:
    """Token offsets of clauses and headings. A long clause is cut from its end backwards."""
    clauses = np.union1d(np.flatnonzero(np.diff(clause_of)) + 1, tokens.offsets)
    from_end = clauses[1:][owners_of(clauses)] - np.arange(len(clause_of))
    return np.union1d(clauses, np.flatnonzero(from_end % _LONGEST_SPAN == 0))


def _gather_repeats(tokens: Tokens, bounds: np.ndarray, stays: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """For each wording that a stay has: its latest span, its spans' total weight, and their number."""
    places = np.arange(len(tokens.ids)) - np.repeat(bounds[:-1], np.diff(bounds))
    # A hash of the words in order, and of the stay. It wraps around, as it should.
    odd = np.random.default_rng(0).integers(2**62, size=len(tokens.words) + _LONGEST_SPAN + stays[-1] + 1) * 2 + 1
    keys = np.add.reduceat(odd[tokens.ids] * odd[len(tokens.words) + places], bounds[:-1]) + odd[-1 - stays]
    _, from_end, same, mentions = np.unique(keys[::-1], return_index=True, return_inverse=True, return_counts=True)
    return [len(keys) - 1 - from_end, np.bincount(same[::-1], np.add.reduceat(weights, bounds[:-1])), mentions]
