"""Events and covariates as evidence: each one's whole weight, and the value that has most of it, in words."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.risk.features.corpus import Corpus
from clinray.risk.features.events import NO_TIME, as_times, hours_since
from clinray.risk.features.numbers import COUNT, MEAN, SUMMARIES, TREND, Numbers

_WORDS = ("lowest {:g}", "highest {:g}", "last {:g}", "mean {:.3g}", "changed by {:+.3g}", "recorded {:g} times")


class Values:
    """The inputs are the variables, and then the covariates."""

    def __init__(self, numbers: Numbers, corpus: Corpus) -> None:
        self.numbers, self.corpus, self.count = numbers, corpus, len(numbers.variables)
        self.covariates = list(dict.fromkeys(name for name, _ in numbers.covariates))
        if corpus.events and self.count:
            self.summaries, self.times = numbers.summarised(corpus.events)

    def totals(self, parts: np.ndarray) -> np.ndarray:
        """From the parts of the columns, float[S, inputs]."""
        owners = [
            *np.arange(self.count).repeat(len(SUMMARIES)),
            *(self.count + self.covariates.index(name) for name, _ in self.numbers.covariates),
        ]
        return np.add.reduceat(parts.astype(np.float64), np.unique(owners, return_index=True)[1], axis=1)

    def levels(self) -> pa.Array:
        """For each stay and input in turn, its name with the third of the training stays in which its mean lies."""
        table, each = self.numbers.table(self.corpus), []
        columns = [name for name, _ in self.numbers.covariates]
        for number, name in enumerate([*(name for name, _ in self.numbers.variables), *self.covariates]):
            place = (
                len(SUMMARIES) * self.count + columns.index(name)
                if number >= self.count
                else len(SUMMARIES) * number + MEAN
            )
            if number >= self.count and self.numbers.covariates[columns.index(name)][1] is not None:
                each.append(
                    pc.binary_join_element_wise(
                        name, self.corpus.stays[name].cast(pa.string()).fill_null("unknown"), ": "
                    ).combine_chunks()
                )
                continue
            low, high = self.numbers.knots[place, [10, 21]].tolist()
            words = [f"under {low:.3g}", f"{low:.3g} to {high:.3g}", f"over {high:.3g}", "not recorded"]
            thirds = np.where(np.isnan(own := table[:, place]), 3, 1 + (own > high) - (own < low))
            each.append(pa.array([f"{name}: {level}" for level in words]).take(thirds))
        return pa.concat_arrays(each).take(np.arange(len(table) * len(each)).reshape(len(each), -1).T.ravel())

    def named(self, stays: np.ndarray, inputs: np.ndarray, parts: np.ndarray) -> dict[str, Any]:
        """The columns of evidence for these pairs."""
        rows = [
            self._event(*pair, parts) if pair[1] < self.count else self._covariate(*pair)
            for pair in zip(stays.tolist(), inputs.tolist(), strict=True)
        ]
        times = np.array([row[3] for row in rows], np.int64)
        origins = self.corpus.events.origins[stays] if self.corpus.events else times
        return {
            "category": pa.array(np.where(inputs < self.count, "Measurement", "Covariate"), pa.string()),
            "variable": pa.array([row[0] for row in rows], pa.string()),
            "text": pa.array([f"{row[0]}: {row[1]}" for row in rows], pa.string()),
            "value": pa.array([row[2] for row in rows], pa.float64()),
            "time": as_times(times),
            "hours": pa.array(hours_since(origins, times), from_pandas=True),
        }

    def _event(self, stay: int, variable: int, parts: np.ndarray) -> tuple[str, str, float | None, int]:
        (name, unit), summaries = self.numbers.variables[variable], self.summaries[stay, variable]
        if not summaries[COUNT]:
            return name, "not recorded", None, NO_TIME
        own = parts[stay, variable * len(SUMMARIES) :][: len(SUMMARIES)]
        summary = int(np.argmax(np.where(np.isnan(summaries), -np.inf, own * np.sign(own.sum()))))
        value = float(str(summaries[summary]))  # 6.2, and not 6.19999980
        words = _WORDS[summary].format(value).replace("1 times", "once" if value == 1 else "1 times") + (
            f" {unit}" if unit and summary <= TREND else ""
        )
        return name, words, value, int(self.times[stay, variable, summary]) if summary < MEAN else NO_TIME

    def _covariate(self, stay: int, number: int) -> tuple[str, str, float | None, int]:
        name = self.covariates[number - self.count]
        value = self.corpus.stays[name][stay].as_py()
        if isinstance(value, int | float) and not isinstance(value, bool):
            return name, f"{value:g}", value, NO_TIME
        return name, "unknown" if value is None else {True: "yes", False: "no"}.get(value, value), None, NO_TIME
