"""Times as hospitals write them, read onto one clock without a guess."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.schema import END_OF_DAY, SECOND, TIME, end_of_day

_PARTS = (
    r"(?i)^(?P<day>.+?)(?:[T ,]+(?P<hour>\d\d?):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d(?:\.\d+)?))?"
    r" ?(?P<half>[AP]M)? ?(?P<zone>Z|UTC|GMT|(?P<east>[+-]\d\d):?(?P<east_minutes>\d\d)?)?)?$"
)
_DAY = r"((?:19|2[01])\d\d[01]\d[0-3]\d)"
_DIALECTS = {
    rf"^{_DAY}(\d\d)(\d\d)(\d\d(?:\.\d+)?)([+-]\d{{4}})?$": r"\1 \2:\3:\4\5",  # HL7, to the second
    rf"^{_DAY}(\d\d)(\d\d)([+-]\d{{4}})?$": r"\1 \2:\3\4",  # and to the minute
    r"^(\d\d?[A-Za-z]{3}\d\d(?:\d\d)?):": r"\1 ",  # SAS
    r"^(\S{8,})[ -](\d\d?)\.(\d\d)\.(\d\d)\b": r"\1 \2:\3:\4",  # Oracle and Db2
}
_PLAIN_DAYS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%d%b%Y", "%d%b%y")
_ORDERED_DAYS = {"day-first": ("%d %m %Y", "%d %m %y"), "month-first": ("%m %d %Y", "%m %d %y")}


class BadValue(Exception):
    """A value that cannot be read. The reader of the file adds its name, the column and the rows read before."""

    def __init__(self, index: int, problem: str, option: str = "") -> None:
        """`option` says how to settle it on the command line."""
        self.index, self.problem, self.option = index, problem, option


class UnsettledOrder(BadValue):
    """A date like 01/02/2024, before any date has told whether the day comes first."""


def refuse_any(wrong: np.ndarray | pa.Array, problem: str, option: str = "") -> None:
    if len(rows := np.flatnonzero(wrong)):
        raise BadValue(int(rows[0]), problem, option)


def _is_midnight(times: pa.Array) -> np.ndarray:
    return np.asarray(pc.equal(times, pc.floor_temporal(times, unit="day")).fill_null(False))


def _day(text: str, order: str) -> date | None:
    text = re.sub(r"[-/., ]+", " ", text).strip()
    if re.fullmatch(r"[12]\d{7}", text):
        text = f"{text[:4]} {text[4:6]} {text[6:]}"
    for spelling in _PLAIN_DAYS + _ORDERED_DAYS[order]:
        with suppress(ValueError):
            return datetime.strptime(text, spelling).date()
    return None


@dataclass
class Clock:
    """Reads all the times of one source, and remembers what they have settled, so that its tables agree.

    Times with a zone become UTC. Times without one stay as they are, unless `timezone` says where they belong.

    >>> Clock().read(pa.array(["25/03/2024 1:30 PM", "01/04/2024"]), day_ends=True).cast(pa.string()).to_pylist()
    ['2024-03-25 13:30:00.000000', '2024-04-01 23:59:59.000000']
    """

    date_order: str | None = None
    timezone: str | None = None
    zoned: bool | None = None

    def read(self, values: pa.Array, *, day_ends: bool = False, midnight_is_date: bool = False) -> pa.Array:
        """A date without a time is the start of that day, or with `day_ends` its last second."""
        times, midnight = self._read(values, day_ends)
        return pc.if_else(midnight, end_of_day(times), times) if midnight_is_date else times

    def stamps(self, values: pa.Array) -> pa.StructArray:
        """Each `time`, a date being the end of its day, and whether it is just `midnight` where it was written."""
        return pa.StructArray.from_arrays(self._read(values, day_ends=True), ["time", "midnight"])

    def _read(self, values: pa.Array, day_ends: bool) -> tuple[pa.Array, pa.Array]:
        if values.null_count == len(values):
            return pa.nulls(len(values), TIME), pa.repeat(False, len(values))
        zoned: Any  # This and `whole_days` are a truth for each value, or one for all.
        whole_days: Any
        if pa.types.is_timestamp(values.type):
            times, zoned, whole_days = values.cast(TIME, safe=False), np.bool_(values.type.tz is not None), np.False_
            midnight = _is_midnight(pc.local_timestamp(values))
        else:
            times, zoned, whole_days, midnight = self._parse(values.cast(pa.string()))
        if day_ends:
            times = pc.add(times, pa.array(np.broadcast_to(whole_days * END_OF_DAY, len(times)), pa.duration("us")))
            midnight = midnight & ~whole_days
        zoned = np.broadcast_to(zoned, len(times))
        if self.timezone:
            placed = pc.assume_timezone(times, self.timezone, ambiguous="latest", nonexistent="latest")
            times = pc.if_else(zoned, times, placed.cast(TIME))
            local = pc.local_timestamp(times.cast(pa.timestamp("us", self.timezone)))
            return times, pa.array(midnight | _is_midnight(local))
        given = np.asarray(times.is_valid())
        if self.zoned is None:
            self.zoned = bool(zoned[given][0])
        refuse_any(given & (zoned != self.zoned), "only some times name their zone", "give the others' with --timezone")
        return times, pa.array(midnight)

    def _parse(self, texts: pa.Array) -> tuple[pa.Array, np.ndarray | np.bool_, np.ndarray, np.ndarray]:
        """The times, and whether each names a zone, is only a date, and is at midnight as it is written."""
        with suppress(pa.ArrowInvalid):  # ISO 8601 without zones, which Arrow reads fifty times faster
            times = texts.cast(TIME)
            return times, np.False_, np.asarray(pc.binary_length(texts).fill_null(0)) == 10, _is_midnight(times)
        for spelling, plain in _DIALECTS.items():
            texts = pc.replace_substring_regex(texts, spelling, plain)
        parts = pc.extract_regex(texts, _PARTS)

        def part(name: str) -> pa.Array:
            return pc.struct_field(parts, name).fill_null("")

        def has(name: str, pattern: str = ".") -> np.ndarray:
            return np.asarray(pc.match_substring_regex(part(name), pattern, ignore_case=True))

        def number(name: str) -> np.ndarray:
            return np.asarray(pc.if_else(has(name), part(name), "0").cast(pa.float64()))

        given, days = np.asarray(texts.is_valid()), self._days(part("day"))
        hour = number("hour")
        unreadable = np.asarray(days.is_null()) | (hour > np.where(has("half"), 12, 23))
        refuse_any(given & unreadable, "not a readable time; write it like 2024-03-31 14:05")
        hour = np.where(has("half"), hour % 12 + 12 * has("half", "P"), hour)
        east = number("east") * 60 + number("east_minutes") * np.where(has("east", "-"), -1, 1)
        seconds = (hour * 60 + number("minute") - east) * 60 + number("second")
        times = pc.add(days.cast(TIME), pa.array(np.rint(seconds * SECOND).astype(np.int64), pa.duration("us")))
        return times, has("zone"), given & ~has("hour"), given & (seconds == -60 * east)

    def _days(self, texts: pa.Array) -> pa.Array:
        coded = texts.dictionary_encode()
        distinct = coded.dictionary.to_pylist()
        readings = {
            order: pa.array([_day(text, order) for text in distinct], pa.date32()).take(coded.indices)
            for order in ([self.date_order] if self.date_order else _ORDERED_DAYS)
        }
        best, *others = sorted(readings, key=lambda order: readings[order].null_count)
        for other in others:
            if readings[other].null_count > readings[best].null_count:
                self.date_order = best
            else:
                differ = pc.not_equal(readings[best], readings[other]).fill_null(False)
                for row in np.flatnonzero(differ)[:1].tolist():
                    raise UnsettledOrder(
                        row, "the day or the month could come first", "add --date-order day-first or month-first"
                    )
        return readings[best]
