"""Which measurements a model may read: those that the rules for notes would let it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.files.options import column_key
from clinray.records.measurements import Measured, results
from clinray.records.schema import END_OF_DAY
from clinray.records.spellings import spelled_as
from clinray.risk.cohort.window import EARLIEST
from clinray.risk.features.events import NO_TIME, Events, as_numbers
from clinray.risk.features.runs import offsets_of, ranges
from clinray.risk.tasks.question import Question

_ROWS = 1 << 20  # that are placed at once
_NEVER = np.iinfo(np.int64).max
_FOUND = np.dtype(
    [("stay", "i4"), ("variable", "i4"), ("time", "i8"), ("value", "f4"), ("midnight", "?"), ("either", "?")]
)
_LATE, OF_NO_STAY = "Events after the window", "Events of no cohort stay"


def events_in_windows(
    tables: Iterable[Measured], stays: pa.Table, question: Question, left_out: Counter[str]
) -> Events:
    """Each stay's events up to its prediction time. Only those are ever held, so the tables may be of any size."""
    gathering = _Gathering(stays, question, left_out)
    for table in tables:
        for block in _larger(table.blocks()):
            gathering.add(block, table.key)
    return gathering.events()


def _larger(blocks: Iterator[pa.Table]) -> Iterator[pa.Table]:
    pending: list[pa.Table] = []
    for block in blocks:
        if pending and (block.schema != pending[0].schema or sum(map(len, pending)) >= _ROWS):
            yield pa.concat_tables(pending).combine_chunks()
            pending = []
        pending += [block] if len(block) else []
    if pending:
        yield pa.concat_tables(pending).combine_chunks()


class _Gathering:
    def __init__(self, stays: pa.Table, question: Question, left_out: Counter[str]) -> None:
        self.stays, self.question, self.left_out = stays, question, left_out
        starts, asked, ends = (as_numbers(stays[name]) for name in ("start", "prediction_time", "end"))
        self.origins = np.where(starts == NO_TIME, asked, starts)
        self.earliest = np.where(starts == NO_TIME, NO_TIME, starts - EARLIEST // timedelta(microseconds=1))
        self.latest = np.where(asked != NO_TIME, asked, np.where(ends != NO_TIME, ends, _NEVER))
        self.needs_time = asked != NO_TIME
        self.names: dict[tuple[str, str], int] = {}
        self.written: dict[str, str] = {}  # the key of the variable behind each name
        self.midnights = Counter[str]()  # above 0 for a variable whose midnights stand for dates; see midnights.py
        self.found = [np.empty(0, _FOUND)]

    def add(self, block: pa.Table, key: str) -> None:
        times = as_numbers(block["time"])
        midnight = (
            block["midnight"].fill_null(False).to_numpy()
            if "midnight" in block.column_names
            else np.zeros(len(block), bool)
        )
        written = block["variable"].combine_chunks().fill_null("").dictionary_encode()
        for name, balance in zip(
            written.dictionary.to_pylist(), np.bincount(written.indices, 3 * midnight - (times != NO_TIME)), strict=True
        ):
            self.midnights[column_key(name)] += balance
        rows, stays = self._owners(block[key].combine_chunks(), key)
        self.left_out[OF_NO_STAY] += len(block) - _distinct(rows, len(block))
        timed = times[rows] != NO_TIME
        why = {
            "Events with no time": ~timed & self.needs_time[stays],
            _LATE: times[rows] > self.latest[stays],
            f"Events over {EARLIEST.days} days before the stay": timed & (times[rows] < self.earliest[stays]),
        }
        kept = np.ones(len(rows), bool)
        for reason, unfit in why.items():  # An event that any stay reads is not left out.
            self.left_out[reason] += _distinct(rows[kept], len(block)) - _distinct(rows[kept & ~unfit], len(block))
            kept &= ~unfit
        rows, stays = rows[kept], stays[kept]
        found = np.zeros(len(rows), _FOUND)
        found["stay"], found["time"], found["midnight"] = stays, times[rows], midnight[rows]
        units = (
            block["unit"].combine_chunks().take(rows)
            if "unit" in block.column_names
            else pa.nulls(len(rows), pa.string())
        )
        self._add_values(found, written.take(rows), results(block["value"].combine_chunks().take(rows)), units)

    def _owners(self, ids: pa.Array, key: str) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a row and a stay that it is about."""
        ours, coded = self.stays[key].combine_chunks().dictionary_encode(), ids.fill_null("").dictionary_encode()
        keys = pc.index_in(spelled_as(coded.dictionary, ours.dictionary), ours.dictionary)
        keys = keys.fill_null(len(ours.dictionary)).to_numpy()[coded.indices]
        places, offsets = ranges(offsets_of(np.bincount(ours.indices, minlength=len(ours.dictionary) + 1)), keys)
        return np.repeat(np.arange(len(ids)), np.diff(offsets)), np.argsort(ours.indices, kind="stable")[places]

    def _add_values(self, found: np.ndarray, names: pa.DictionaryArray, read: pa.StructArray, units: pa.Array) -> None:
        """A finding in words is a variable of its own, and so is the second number of a blood pressure."""
        number, second, unit, words, either = read.flatten()
        found["either"], units = either.fill_null(False), pc.coalesce(unit, units, "")
        named = np.asarray(pc.not_equal(names.dictionary, ""))[names.indices]
        unread = np.asarray(pc.and_(number.is_null(), words.is_null())) | ~named
        self.left_out["Events with no variable or no value, or a long comment for one"] += int(unread.sum())
        for values, qualifier, unit in [
            (number, "", units),
            (second, "second number", units),
            (pc.if_else(words.is_valid(), 1.0, None), words, ""),
        ]:
            if len(rows := np.flatnonzero(np.asarray(values.is_valid()) & named)):
                tails = pc.binary_join_element_wise(qualifier, unit, "\n").take(rows).dictionary_encode()
                pairs = pa.array(
                    names.indices.to_numpy()[rows].astype(np.int64) << 32 | tails.indices.to_numpy()
                ).dictionary_encode()
                numbers = [
                    self._number(names.dictionary[pair >> 32].as_py(), tails.dictionary[pair & 0xFFFFFFFF].as_py())
                    for pair in pairs.dictionary.to_pylist()
                ]
                own = found[rows]
                own["variable"], own["value"] = (
                    np.array(numbers)[pairs.indices],
                    values.take(rows).to_numpy().clip(-1e30, 1e30),
                )
                self.found.append(own)

    def _number(self, variable: str, tail: str) -> int:
        qualifier, _, unit = tail.partition("\n")
        name = f"{variable}: {qualifier}" if qualifier else variable
        self.written[name] = column_key(variable)
        return self.names.setdefault((name, unit), len(self.names))

    def events(self) -> Events:
        found, self.found = np.concatenate(self.found), []
        dated = np.array([self.midnights[self.written[name]] > 0 for name, _ in self.names], bool)
        found["time"][found["midnight"] & dated[found["variable"]]] += END_OF_DAY
        late, unwanted = found["time"] > self.latest[found["stay"]], set(map(column_key, self.question.drop))
        dropped = np.array([bool({column_key(name), self.written[name]} & unwanted) for name, _ in self.names], bool)[
            found["variable"]
        ]
        self.left_out[_LATE] += int(late.sum())
        self.left_out["Events left out by --drop"] += int((dropped & ~late).sum())
        kept = np.flatnonzero(~late & ~dropped)
        if len(kept) and self.question.window_hours != "all" and not self.needs_time.all():
            raise InputError(
                "stays have no start or prediction_time, so a model could read what was measured after the outcome; "
                "add the column, or if every event is fair input, prepare or train with --window-hours all"
            )
        _settle_commas(found)
        kept = kept[np.argsort(found["stay"][kept], kind="stable")]
        offsets = offsets_of(np.bincount(found["stay"][kept], minlength=len(self.stays)))
        return Events(
            list(self.names), found["variable"][kept], found["time"][kept], found["value"][kept], offsets, self.origins
        )


def _distinct(rows: np.ndarray, among: int) -> int:
    return int(np.count_nonzero(np.bincount(rows, minlength=among)))


def _settle_commas(found: np.ndarray) -> None:
    """7,350 is a pH of 7.35 and a count of 7350: whichever lies nearer to the variable's other values."""
    for variable in np.unique(found["variable"][found["either"]]):
        own = found["variable"] == variable
        if len(others := np.abs(found["value"][own & ~found["either"]])):
            either = own & found["either"]
            found["value"][either] /= (
                1000 if np.median(np.abs(found["value"][either])) > 1000**0.5 * np.median(others) else 1
            )
