"""An admission's notes, arranged for tracing: each summary with the notes that could have been its sources."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa

from clinray.errors import InputError
from clinray.records.schema import is_summary
from clinray.text.clinical.lexicon import Lexicon, load_lexicon
from clinray.text.clinical.reading import Reading
from clinray.text.segment.sections import Headings
from clinray.text.segment.sentences import Prose, read_prose

UNDATED = np.iinfo(np.int64).max
_DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class Chart:
    """The sources, oldest first and undated last, and then the summaries that share them."""

    admission_id: str
    note_ids: list[str]
    categories: list[str]
    times: np.ndarray  # int64[notes], microseconds or UNDATED
    sources: int  # how many notes are sources
    prose: Prose
    lexicon: Lexicon = field(default_factory=load_lexicon)

    @property
    def summaries(self) -> range:
        return range(self.sources, len(self.note_ids))

    @property
    def summaries_are_latest(self) -> bool:
        """Whether no source is known to be later than a summary."""
        times = self.times[: self.sources]
        return bool(times[times != UNDATED].max(initial=-UNDATED) <= self.times[self.sources :].min(initial=UNDATED))

    @cached_property
    def first_statement(self) -> int:
        """The summaries' first sentence, and so the number of source sentences."""
        return int(np.searchsorted(self.prose.notes, self.sources))

    @cached_property
    def reading(self) -> Reading:
        return Reading(self.prose, self.lexicon)

    def locate(self, starts: np.ndarray, ends: np.ndarray) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The note ids and character offsets of stretches of tokens."""
        notes = self.prose.notes[self.prose.sentence_of[starts]]
        return [self.note_ids[note] for note in notes.tolist()], *self.prose.span(starts, ends)


def microseconds(times: pa.ChunkedArray) -> np.ndarray:
    return times.cast(pa.int64()).fill_null(UNDATED).to_numpy()


def read_charts(notes: pa.Table, headings: Headings) -> list[Chart]:
    """The charts of one admission's `notes`: just one, unless a note was written between two of its summaries."""
    return list(charts_in(whole_chart(notes, headings, summaries_last=True)))


def charts_in(whole: Chart) -> Iterator[Chart]:
    """Each group of summaries with its sources: every other note that is not known to be later. None is read again."""
    times, sharing = whole.times[: whole.sources], defaultdict(list)
    for summary in whole.summaries:
        sharing[int(((times <= whole.times[summary]) | (times == UNDATED)).sum())].append(summary)
    for count, summaries in sharing.items():
        if len(sharing) == 1 and count == whole.sources:
            yield whole
            continue
        kept = [*np.flatnonzero((times <= whole.times[summaries[0]]) | (times == UNDATED)).tolist(), *summaries]
        note_ids, categories = ([column[note] for note in kept] for column in (whole.note_ids, whole.categories))
        yield Chart(
            whole.admission_id, note_ids, categories, whole.times[kept], count, whole.prose.of(kept), whole.lexicon
        )


def whole_chart(notes: pa.Table, headings: Headings, *, summaries_last: bool = False) -> Chart:
    """All the notes, oldest first. A summary comes after the notes of its own time."""
    times, others, summaries = _sorted(notes)
    rows = np.concatenate([others, summaries])
    if summaries_last:
        return _chart(notes, rows.tolist(), len(others), headings)
    return _chart(notes, rows[np.argsort(times[rows], kind="stable")].tolist(), len(rows), headings)


def _sorted(notes: pa.Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every row's time, and the rows of the other notes and of the summaries, each oldest first.

    Ties go by id, with 9 before 10, so that the order of the rows never matters.
    """
    note_ids, times = notes["note_id"].to_pylist(), microseconds(notes["time"])
    if len(set(note_ids)) < len(note_ids):
        raise InputError("two notes of the admission, or a note and a draft, have the same id; give each its own")
    padded = [_DIGITS.sub(lambda digits: digits[0].zfill(20), note_id) for note_id in note_ids]
    keys = list(zip(times.tolist(), padded, note_ids, strict=True))
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.int64)
    summary = np.asarray(is_summary(notes["category"]))[order]
    return times, order[~summary], order[summary]


def _chart(notes: pa.Table, rows: list[int], sources: int, headings: Headings) -> Chart:
    notes = notes.take(rows)
    return Chart(
        admission_id=notes["admission_id"][0].as_py(),
        note_ids=notes["note_id"].to_pylist(),
        categories=notes["category"].to_pylist(),
        times=microseconds(notes["time"]),
        sources=sources,
        prose=read_prose(notes["text"].fill_null("").to_pylist(), headings),
    )


def by_admission(table: pa.Table) -> dict[str, pa.Table]:
    """Each admission's rows, in the order of the ids."""
    table = table.sort_by("admission_id")
    counts = table.group_by("admission_id", use_threads=False).aggregate([([], "count_all")]).sort_by("admission_id")
    sizes = counts["count_all"].to_numpy()
    starts = np.cumsum(sizes) - sizes
    return dict(zip(counts["admission_id"].to_pylist(), map(table.slice, starts, sizes), strict=True))
