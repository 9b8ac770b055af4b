"""A stay's measurements and covariates as one row of numbers."""

import json
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit
from scipy.special import ndtri

from clinray.errors import InputError
from clinray.records.columns import counts_of
from clinray.records.files import label_forms, values
from clinray.records.files.answers import TRUTHS
from clinray.records.files.options import column_key
from clinray.records.files.times import BadValue
from clinray.records.id_columns import names_things
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.events import NO_TIME, Events
from clinray.risk.features.vocabulary import as_array

SUMMARIES = LOWEST, HIGHEST, LAST, MEAN, TREND, COUNT = range(6)
_FEWEST_STAYS = 5  # A rarer variable or value teaches nothing, and its name could point to a patient.
_MOST_VARIABLES, _MOST_LEVELS = 200, 200
_SHARES = (np.arange(32) + 0.5) / 32
_WEIGHTS = np.asarray([1, 1, 1, 1, 0.5, 0.5], np.float32)  # of the summaries, in a linear model


@dataclass(frozen=True)
class Numbers:
    """Each variable gives six columns, its `SUMMARIES`. A covariate gives one, or one for each of its values."""

    variables: list[tuple[str, str]]  # name and unit
    covariates: list[tuple[str, str | None]]  # column, and the value that a 1 stands for
    knots: np.ndarray  # float32[columns, 32], the training stays' quantiles
    scales: np.ndarray  # float32[2 * columns], see `hinged`

    @classmethod
    def fit(cls, train: Corpus) -> Self:
        covariates = [(name, level) for name in train.covariates for level in _levels(train.stays[name], name)]
        variables = [] if train.events is None else _commonest_variables(train.events)
        table = cls(variables, covariates, np.empty(0), np.empty(0)).table(train)
        knots = np.asarray(
            [
                np.quantile(known, _SHARES, method="nearest") if len(known := own[~np.isnan(own)]) else 0 * _SHARES
                for own in table.T
            ],
            np.float32,
        )
        scales = np.tile(np.append(np.tile(_WEIGHTS, len(variables)), np.ones(len(covariates), np.float32)), 2)
        variances = cls(variables, covariates, knots, scales).hinged(table).var(axis=0)
        of_events = np.tile(np.arange(len(knots)) < len(variables) * len(SUMMARIES), 2)
        for part, share in [(of_events, 1), (~of_events, 0.5 if variables else 1)]:
            scales[part] *= np.sqrt(share / (variances[part].sum() or 1))
        return cls(variables, covariates, knots, scales)

    @classmethod
    def restore(cls, arrays: dict[str, np.ndarray]) -> Self | None:
        if "numbers" not in arrays:
            return None
        variables, covariates = (list(map(tuple, pairs)) for pairs in json.loads(arrays["numbers"].tobytes()))
        return cls(variables, covariates, arrays["numbers.knots"], arrays["numbers.scales"])

    def arrays(self) -> dict[str, np.ndarray]:
        names = as_array(json.dumps([self.variables, self.covariates]))
        return {"numbers": names, "numbers.knots": self.knots, "numbers.scales": self.scales}

    def table(self, corpus: Corpus) -> np.ndarray:
        """float32[S, columns], with NaN for what is unknown."""
        parts = [self.summarised(corpus.events)[0].reshape(len(corpus), -1)] if corpus.events and self.variables else []
        spelled = {
            name: _spelled(corpus.stays[name]) for name, level in dict(self.covariates).items() if level is not None
        }
        for name, level in self.covariates:
            column = _numbers(corpus.stays[name], name) if level is None else pc.equal(spelled[name], _level_key(level))
            parts.append(column.cast(pa.float32(), safe=False).to_numpy(zero_copy_only=False)[:, None])
        return np.nan_to_num(np.hstack(parts), nan=np.nan, posinf=np.nan, neginf=np.nan)

    def summarised(self, events: Events) -> tuple[np.ndarray, np.ndarray]:
        """The summaries, float32[S, variables, 6], and the times of the first three, int64[S, variables, 3]."""
        ours = self.numbering(events)[events.variables]
        return _summarise(ours, events.times.copy(), events.values.copy(), events.offsets.copy(), len(self.variables))

    def numbering(self, events: Events) -> np.ndarray:
        """Our number for each of `events.names`, or -1. Where either side names no unit, the name alone decides."""
        found = (
            self._numbers.get(key := _key(*name), self._numbers.get((key[0], None if key[1] else "*"), -1))
            for name in events.names
        )
        return np.fromiter(found, np.int32, len(events.names))

    def check(self, stays: pa.Table, events: Events | None) -> None:
        """Refuse new stays whose inputs are spelled otherwise, and so would be read as missing."""
        for name in {name for name, level in self.covariates if level is not None}:
            known = [level for own, level in self.covariates if own == name and level is not None]
            given = _spelled(stays[name]).drop_null()
            if len(given) >= _FEWEST_STAYS and not set(given.unique().to_pylist()) & set(map(_level_key, known)):
                raise InputError(
                    f"no stay has a value of {name} that the model knows; spell them as it does, "
                    f"such as {', '.join(known[:5])}, or leave the cells empty"
                )
        if events is None or not self.variables:
            return
        ours, counts = self.numbering(events), np.bincount(events.variables, minlength=len(events.names))
        if counts[ours < 0].sum() > counts.sum() / 2:
            raise InputError(
                "most events are of variables or in units that the model does not know; "
                f"spell them as it does, such as {', '.join(name for name, _ in self.variables[:5])}"
            )
        read = {column_key(name) for (name, _), used in zip(events.names, (ours >= 0) * counts, strict=True) if used}
        for (name, _), count in zip(events.names, (ours < 0) * counts, strict=True):
            if count and column_key(name) not in read and (column_key(name), "*") in self._numbers:
                name, unit = self.variables[self._numbers[column_key(name), "*"]]
                raise InputError(
                    f"the model learnt {name} in {unit}, and here it never is; convert it, or leave it out"
                )

    @cached_property
    def _numbers(self) -> dict[tuple[str, str | None], int]:
        numbers: dict[tuple[str, str | None], int] = {}
        for number, (name, unit) in enumerate(_key(*variable) for variable in self.variables):
            numbers[name, unit or None] = number
            numbers.setdefault((name, "*"), number)
        return numbers

    def hinged(self, table: np.ndarray) -> np.ndarray:
        """For a linear model: how far each value lies above the median, and then below it, float32[S, 2 * columns].

        Distances are those of a normal distribution with the same ranks, so units and wild values do not matter, and
        both ends of a range can be grave. Over the training stays, the variances of the events' columns add up to 1.
        """
        hinges, width = np.zeros((len(table), 2 * table.shape[1]), np.float32), table.shape[1]
        is_level = [False] * (width - len(self.covariates)) + [level is not None for _, level in self.covariates]
        for column, (own, knots) in enumerate(zip(table.T, self.knots, strict=True)):
            if is_level[column]:
                hinges[:, column] = np.nan_to_num(own)
                continue
            levels, places, ties = np.unique(knots, return_index=True, return_counts=True)
            scores = np.nan_to_num(np.interp(own, levels, ndtri((places + ties / 2) / len(knots)))) * ~np.isnan(own)
            hinges[:, column], hinges[:, width + column] = scores.clip(0), (-scores).clip(0)
        return hinges * self.scales

    @staticmethod
    def unhinged(parts: np.ndarray) -> np.ndarray:
        """The parts of the columns of `table`, from those of `hinged`."""
        return parts.reshape(len(parts), 2, -1).sum(axis=1)


def _key(name: str, unit: str) -> tuple[str, str]:
    """
    >>> _key("Heart  Rate", "µmol / L")
    ('heart_rate', 'umol/l')
    """
    return column_key(name), unicodedata.normalize("NFKC", unit).casefold().replace(" ", "").replace("μ", "u")


def _commonest_variables(events: Events) -> list[tuple[str, str]]:
    """A variable in two units is two variables. Values without a unit are taken to be in its commonest."""
    having = _having(events.variables.copy(), events.offsets.copy(), len(events.names))
    stays, spellings = Counter[tuple[str, str]](), defaultdict(list)
    for own, count in sorted(zip(events.names, having.tolist(), strict=True), key=lambda pair: (-pair[1], pair[0])):
        stays[_key(*own)] += count
        spellings[_key(*own)].append(own)
    for name, unit in sorted(stays, key=lambda key: (-stays[key], key)):
        if unit and stays[name, unit] and (name, "") in stays:
            stays[name, unit] += stays.pop((name, ""))
    kept = sorted((key for key in stays if stays[key] >= _FEWEST_STAYS), key=lambda key: (-stays[key], key))
    if not kept:
        raise InputError(
            f"no variable of the events is in {_FEWEST_STAYS} training stays' windows; check their ids and times"
        )
    return [spellings[key][0] for key in kept[:_MOST_VARIABLES]]


def _levels(column: pa.ChunkedArray, name: str) -> list[Any]:
    """The values that get a column, or only None for a quantity. An id is a name, though it is written in digits."""
    if not names_things(name, column):
        return [None]
    counts = counts_of(column.drop_null().cast(pa.string()))
    if not (
        common := sorted(
            (level for level in counts if counts[level] >= _FEWEST_STAYS), key=lambda level: (-counts[level], level)
        )
    ):
        raise InputError(
            f"{name} holds neither numbers nor a value that {_FEWEST_STAYS} training stays share; "
            "take it out of --covariates"
        )
    return list(common[:_MOST_LEVELS])


def _level_key(level: str) -> str:
    """The same whether its column was read as names, as numbers or as truths, which depends on its other cells."""
    plain = level.casefold().lstrip("0") or "0"
    return str(TRUTHS.get(plain, plain))


def _spelled(column: pa.ChunkedArray) -> pa.Array:
    return values.map_distinct(column.combine_chunks().cast(pa.string()), _level_key, pa.string())


def _numbers(column: pa.ChunkedArray, name: str) -> pa.Array:
    try:
        return column.combine_chunks() if column.type != pa.string() else label_forms.numbers(column.combine_chunks())
    except BadValue:
        raise InputError(
            f"the model learnt {name} as a number, and here it is not one; write it as it was then"
        ) from None


@njit(cache=True, nogil=True)
def _having(variables: np.ndarray, offsets: np.ndarray, count: int) -> np.ndarray:
    having, last = np.zeros(count, np.int64), np.full(count, -1, np.int64)
    for stay in range(len(offsets) - 1):
        for variable in variables[offsets[stay] : offsets[stay + 1]]:
            having[variable] += last[variable] != stay
            last[variable] = stay
    return having


@njit(cache=True, nogil=True)
def _summarise(
    variables: np.ndarray, times: np.ndarray, values: np.ndarray, offsets: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Ties go by time and then by value, so the order of the events never matters."""
    table = np.full((len(offsets) - 1, count, 6), np.nan, np.float32)
    when = np.full((len(offsets) - 1, count, 3), NO_TIME, np.int64)
    sums, firsts, began = np.zeros(count), np.zeros(count, np.float32), np.zeros(count, np.int64)
    for stay in range(len(offsets) - 1):
        for variable in range(count):
            table[stay, variable, COUNT], sums[variable] = 0, 0
        for event in range(offsets[stay], offsets[stay + 1]):
            variable, time, value = variables[event], times[event], values[event]
            if variable < 0:
                continue
            own, at = table[stay, variable], when[stay, variable]
            is_new = own[COUNT] == 0
            if is_new or value < own[LOWEST] or (value == own[LOWEST] and time > at[LOWEST]):
                own[LOWEST], at[LOWEST] = value, time
            if is_new or value > own[HIGHEST] or (value == own[HIGHEST] and time > at[HIGHEST]):
                own[HIGHEST], at[HIGHEST] = value, time
            if is_new or time > at[LAST] or (time == at[LAST] and value > own[LAST]):
                own[LAST], at[LAST] = value, time
            if is_new or time < began[variable] or (time == began[variable] and value < firsts[variable]):
                firsts[variable], began[variable] = value, time
            sums[variable] += value
            own[COUNT] += 1
            own[MEAN] = sums[variable] / own[COUNT]
            if at[LAST] > began[variable]:
                own[TREND] = own[LAST] - firsts[variable]
    return table, when
