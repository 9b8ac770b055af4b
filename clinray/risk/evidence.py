"""Why a stay got its risk: the spans that moved it most, where each was first written, and the risk after each note."""

from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa

from clinray.records.schema import TIME, conform
from clinray.risk.drivers import TALLY, tally_drivers
from clinray.risk.features.context import ReadNotes
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.runs import offsets_of, owners_of
from clinray.risk.model import Model
from clinray.risk.outcomes.labels import Labels
from clinray.risk.value_evidence import Values
from clinray.text.clinical.context import DENIED
from clinray.text.clinical.reading import places_in, token_context
from clinray.text.copying.copies import Copies, find_copies
from clinray.text.copying.literal import first_written, literal_ids
from clinray.text.segment.sections import headings
from clinray.text.segment.sentences import read_prose
from clinray.text.segment.tokens import Tokens

SPANS = 5  # that raise a stay's risk, and as many that lower it
_SPANS_OF_A_LABEL = 3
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
        "weight": pa.float64(),  # of all the stay's mentions of these words
        "mentions": pa.int64(),
        "first_note_id": pa.string(),
        "first_time": TIME,
        "first_hours": pa.float64(),
        "first_start": pa.int64(),
        "first_end": pa.int64(),
        "variable": pa.string(),  # of an event or a covariate, whose row names no note
        "value": pa.float64(),
        "label": pa.string(),  # which of several labels this is evidence for
    }
)


class Explained(NamedTuple):
    outputs: np.ndarray
    evidence: pa.Table
    drivers: pa.Table  # see `tally_drivers`


def explained(model: Model, corpus: Corpus, read: ReadNotes) -> Explained:
    """The outputs, and each stay's strongest spans and values by falling weight. With several labels, those that speak
    for each of its likeliest, in their order. The corpus is that of `read`, with its text."""
    if not (len(corpus) and model.gives_evidence):
        return Explained(model.outputs(corpus), EVIDENCE.empty_table(), TALLY.empty_table())
    outputs, each = model.explain(corpus)
    spans, numbers = _Spans(corpus, read), model.scorer.numbers
    names = pa.array(model.outcome.classes) if isinstance(model.outcome, Labels) else None
    most = (SPANS, SPANS) if names is None else (_SPANS_OF_A_LABEL, 0)
    words, values, found = [], [], Values(numbers, corpus) if numbers else None
    for rank, (slopes, parts) in enumerate(each):
        if not rank:
            drivers = tally_drivers(model, corpus, slopes, parts)
        weights = np.bincount(spans.wording, np.add.reduceat(parts.tokens, spans.bounds[:-1]))
        chosen = _strongest(spans.stays[spans.latest], weights, *most)
        owners = spans.stays[spans.latest[chosen]]
        words.append(
            pa.table(
                {
                    "stay": owners,
                    "rank": np.full(len(chosen), rank),
                    "output": slopes.columns[owners, 0],
                    "weight": weights[chosen],
                    "wording": chosen,
                }
            )
        )
        if found and parts.numbers is not None:
            weights = found.totals(parts.numbers)
            owners, inputs = np.divmod(
                _strongest(np.arange(weights.size) // weights.shape[1], weights.ravel(), *most), weights.shape[1]
            )
            about = {
                "stay": owners,
                "rank": np.full(len(owners), rank),
                "output": slopes.columns[owners, 0],
                "weight": weights[owners, inputs],
            }
            values.append(pa.table(about | found.named(owners, inputs, parts.numbers)))
    chosen_words = pa.concat_tables(words)
    for name, column in _placed(corpus, read, spans, chosen_words["wording"].to_numpy()).items():
        chosen_words = chosen_words.append_column(name, [column] if isinstance(column, np.ndarray) else column)
    rows = pa.concat_tables([chosen_words, *values], promote_options="permissive")
    rows = rows.sort_by([("stay", "ascending"), ("rank", "ascending"), ("weight", "descending")])
    rows = rows.append_column("stay_id", corpus.stays["stay_id"].take(rows["stay"]))
    rows = rows if names is None else rows.append_column("label", names.take(rows["output"]))
    return Explained(outputs, conform(rows, EVIDENCE), drivers)


class _Spans:
    """A corpus cut into spans. A stay's spans with the same words are one wording, given where it last stands."""

    def __init__(self, corpus: Corpus, read: ReadNotes) -> None:
        self.bounds = _spans(read.context[1], read.tokens)
        self.notes = np.searchsorted(corpus.note_offsets, self.bounds[:-1], side="right") - 1
        self.stays = owners_of(corpus.stay_offsets)[self.notes]
        self.latest, self.wording, self.mentions = _wordings(read.tokens, self.bounds, self.stays)


def _strongest(stays: np.ndarray, weights: np.ndarray, raising: int, lowering: int) -> np.ndarray:
    """The positions of each stay's highest weights above 0, and of its lowest below.

    >>> _strongest(np.array([0, 0, 0, 1]), np.array([1.0, 2, -1, 0]), 1, 1).tolist()
    [1, 2]
    """
    order = np.flatnonzero(weights if lowering else weights > 0)
    order = order[np.lexsort((-weights[order], stays[order]))]
    owners, signs = stays[order], np.sign(weights[order])
    above, below = (np.arange(len(order)) - np.searchsorted(owners, owners, side) for side in _SIDES)
    return order[((above < raising) & (signs > 0)) | ((-below <= lowering) & (signs < 0))]


def _placed(corpus: Corpus, read: ReadNotes, all_spans: _Spans, chosen: np.ndarray) -> dict[str, Any]:
    """The columns that say where these wordings stand."""
    texts, tokens = read.reading.written.texts, read.tokens
    bounds, notes, stays, latest = all_spans.bounds, all_spans.notes, all_spans.stays, all_spans.latest
    spans = latest[chosen]
    starts, ends = tokens.starts[bounds[spans]].tolist(), tokens.ends[bounds[spans + 1] - 1].tolist()
    places = list(zip(notes[spans].tolist(), starts, ends, strict=True))
    oldest = corpus.stay_offsets[stays[spans]]
    first_notes, first_starts, first_ends = _first_written(
        read, oldest, notes[spans], np.array([starts, ends], np.int64)
    )
    own, firsts = corpus.notes.take(notes[spans]), corpus.notes.take(first_notes)
    columns: dict[str, Any] = {name: own[name] for name in ("note_id", "category", "time", "hours")}
    columns |= {f"first_{name}": firsts[name] for name in ("note_id", "time", "hours")}
    columns |= {
        "start": pa.array(starts, pa.int64()),
        "end": pa.array(ends, pa.int64()),
        "mentions": all_spans.mentions[chosen],
    }
    columns["text"] = pa.array([texts[note][start:end] for note, start, end in places], pa.string())
    return columns | {"first_start": first_starts, "first_end": first_ends}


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
    """Numbers of notes k, and what the outcome shows from one stay's first k notes and the events up to then.

    The last has every event. Past a hundred notes, k takes a hundred even steps, which keeps the work in step with
    the text.
    """
    total = len(stay.notes)
    counts = np.linspace(1, total, min(total, _MOST_STEPS)).round().astype(np.int64)
    notes, same = np.concatenate([np.arange(count) for count in counts]), np.zeros_like(counts)
    hours = np.append(stay.notes["hours"].to_numpy()[counts[:-1] - 1], np.nan)
    events = stay.events and stay.events.take(same).until(hours)
    steps = replace(stay.with_notes(notes), stays=stay.stays.take(same), stay_offsets=offsets_of(counts), events=events)
    outputs = model.outputs(steps)
    return counts, model.outcome.shown(outputs, outputs[same - 1])


def _spans(clause_of: np.ndarray, tokens: Tokens) -> np.ndarray:
    """Token offsets of clauses and headings. A long clause is cut from its end backwards."""
    clauses = np.union1d(np.flatnonzero(np.diff(clause_of)) + 1, tokens.offsets)
    from_end = clauses[1:][owners_of(clauses)] - np.arange(len(clause_of))
    return np.union1d(clauses, np.flatnonzero(from_end % _LONGEST_SPAN == 0))


def _wordings(tokens: Tokens, bounds: np.ndarray, stays: np.ndarray) -> list[np.ndarray]:
    """Each wording's latest span, in the order of those; each span's wording; and each wording's number of spans."""
    places = np.arange(len(tokens.ids)) - np.repeat(bounds[:-1], np.diff(bounds))
    # A hash of the words in order, and of the stay. It wraps around, as it should.
    odd = np.random.default_rng(0).integers(2**62, size=len(tokens.words) + _LONGEST_SPAN + stays[-1] + 1) * 2 + 1
    keys = np.add.reduceat(odd[tokens.ids] * odd[len(tokens.words) + places], bounds[:-1]) + odd[-1 - stays]
    _, from_end, same, mentions = np.unique(keys[::-1], return_index=True, return_inverse=True, return_counts=True)
    order = np.argsort(-from_end)
    return [len(keys) - 1 - from_end[order], np.argsort(order)[same[::-1]], mentions[order]]
