"""An admission's notes, arranged for tracing: each summary with the notes that could have been its sources."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from clinray.errors import InputError
from clinray.records.schema import is_summary
from clinray.text.sections import Headings
from clinray.text.sentences import Prose, read_prose

UNDATED = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Chart:
    """The sources, oldest first and undated last, and then the summaries that share them."""

    admission_id: str
    note_ids: list[str]
    categories: list[str]
    times: np.ndarray  # int64[notes], microseconds or UNDATED
    sources: int  # how many notes are sources
    prose: Prose

    @property
    def summaries(self) -> range:
        return range(self.sources, len(self.note_ids))

    @cached_property
    def first_statement(self) -> int:
        """The summaries' first sentence, and so the number of source sentences."""
        return int(np.searchsorted(self.prose.notes, self.sources))

    def locate(self, starts: np.ndarray, ends: np.ndarray) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The note ids and character offsets of stretches of tokens."""
        notes = self.prose.notes[self.prose.sentence_of[starts]]
        return [self.note_ids[note] for note in notes.tolist()], *self.prose.span(starts, ends)


def microseconds(times: pa.ChunkedArray) -> np.ndarray:
    return times.cast(pa.int64()).fill_null(UNDATED).to_numpy()


def oldest_first(note_ids: list[str], times: np.ndarray) -> list[int]:
    """The notes' order. Ties go by id, with 9 before 10, so that the order of the rows never matters."""
    keys = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), note_id) for note_id in note_ids]
    return sorted(range(len(keys)), key=list(zip(times.tolist(), keys, note_ids, strict=True)).__getitem__)


def read_charts(notes: pa.Table, headings: Headings) -> list[Chart]:
    """The charts of one admission's `notes`: just one, unless a note was written between two of its summaries.

    A source is any note but a summary that is not known to be later than the summary.
    """
    note_ids, categories, texts = (notes[name].to_pylist() for name in ("note_id", "category", "text"))
    if len(set(note_ids)) < len(note_ids):
        raise InputError("two notes of the admission have the same note_id; give each its own")
    times, summary = microseconds(notes["time"]), is_summary(notes["category"]).to_pylist()
    order = oldest_first(note_ids, times)
    others = np.array([row for row in order if not summary[row]], np.int64)
    sharing = defaultdict(list)
    for row in filter(summary.__getitem__, order):
        sharing[tuple(others[(times[others] <= times[row]) | (times[others] == UNDATED)].tolist())].append(row)
    return [
        Chart(
            admission_id=notes["admission_id"][0].as_py(),
            note_ids=[note_ids[row] for row in rows],
            categories=[categories[row] for row in rows],
            times=times[rows],
            sources=sources,
            prose=read_prose([texts[row] or "" for row in rows], headings),
        )
        for sources, rows in ((len(sources), [*sources, *summaries]) for sources, summaries in sharing.items())
    ]
