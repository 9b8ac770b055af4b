"""Stays' measurements in flat arrays: 16 bytes each, and nothing that depends on a split."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from clinray.records.schema import HOUR, TIME
from clinray.risk.features.runs import offsets_of, owners_of, ranges

NO_TIME = np.iinfo(np.int64).min


@dataclass(frozen=True)
class Events:
    """S stays with E events. A stay's own are in no order."""

    names: list[tuple[str, str]]  # each variable as it is spelled, with its unit or ""; some may be unused
    variables: np.ndarray  # int32[E], into names
    times: np.ndarray  # int64[E], in microseconds, or NO_TIME
    values: np.ndarray  # float32[E]; 1 for a finding in words, which is part of its variable's name
    offsets: np.ndarray  # int64[S + 1]
    origins: np.ndarray  # int64[S], the time from which a stay's hours count, or NO_TIME

    @classmethod
    def of(cls, *stays: Sequence[tuple[float, str, float]]) -> Self:
        """From each stay's hours, variables and values.

        >>> Events.of([(1.5, "Lactate", 4)], []).hours.tolist()
        [1.5]
        """
        hours, variables, values = np.array([event for own in stays for event in own], object).reshape(-1, 3).T
        names, numbers = np.unique(variables, return_inverse=True)
        times, offsets = (hours * HOUR).astype(np.int64), offsets_of(np.array([*map(len, stays)], np.int64))
        return cls(
            [(name, "") for name in names],
            numbers.astype(np.int32),
            times,
            values.astype(np.float32),
            offsets,
            np.zeros(len(stays), np.int64),
        )

    @classmethod
    def concatenate(cls, parts: Sequence["Events"]) -> Self:
        numbers = {name: n for n, name in enumerate(dict.fromkeys(name for part in parts for name in part.names))}
        return cls(
            list(numbers),
            np.concatenate(
                [np.array([numbers[name] for name in part.names], np.int32)[part.variables] for part in parts]
            ),
            np.concatenate([part.times for part in parts]),
            np.concatenate([part.values for part in parts]),
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            np.concatenate([part.origins for part in parts]),
        )

    def take(self, rows: np.ndarray) -> Self:
        """Those of the stays at these positions."""
        events, offsets = ranges(self.offsets, rows)
        return replace(self._only(events), offsets=offsets, origins=self.origins[rows])

    def until(self, hours: np.ndarray) -> Self:
        """Those up to each stay's hour. NaN leaves a stay all of its own."""
        kept = np.flatnonzero(~(self.hours > hours[owners_of(self.offsets)]))
        return replace(self._only(kept), offsets=np.searchsorted(kept, self.offsets))

    def _only(self, events: np.ndarray) -> Self:
        return replace(self, variables=self.variables[events], times=self.times[events], values=self.values[events])

    @property
    def hours(self) -> np.ndarray:
        """float64[E]; NaN where unknown."""
        return hours_since(self.origins[owners_of(self.offsets)], self.times)

    def as_table(self, stays: pa.Table) -> pa.Table:
        """A plain `events` table, which also names each event's stay."""
        variables, units = (pa.array([name[part] or None for name in self.names], pa.string()) for part in (0, 1))
        ids = stays.select(["stay_id", "admission_id"]).take(owners_of(self.offsets))
        columns = {"time": as_times(self.times), "variable": variables.take(self.variables), "value": self.values}
        return pa.table({name: ids[name] for name in ids.column_names} | columns | {"unit": units.take(self.variables)})


def hours_since(origins: np.ndarray, times: np.ndarray) -> np.ndarray:
    return np.where((origins == NO_TIME) | (times == NO_TIME), np.nan, (times - origins) / HOUR)


def as_times(times: np.ndarray) -> pa.Array:
    return pa.array(times, mask=times == NO_TIME).cast(TIME)


def as_numbers(times: pa.ChunkedArray) -> np.ndarray:
    """The inverse of `as_times`."""
    return times.cast(pa.int64()).fill_null(NO_TIME).to_numpy()
