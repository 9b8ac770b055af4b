"""What reviewers found: errors and omissions per summary, the precision of the audit, and how far they agree."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from clinray.auditing.scores import HIGH

FLAG, OMISSION, DONE = "flag", "omission", "summary"
ERRORS, OMITTED = (FLAG, "missed error"), (OMISSION, "missed omission")
ITEMS = (*ERRORS, *OMITTED, DONE)
_FEWEST_ADMISSIONS, _RESAMPLES = 10, 1000

Summary = tuple[str, str]  # its admission's id, and its own


class Judged(NamedTuple):
    """The span is in the summary for an error, and in the chart for an omission."""

    summary: Summary
    item: str
    note: str
    start: int
    end: int
    reason: str


class Verdict(NamedTuple):
    accepted: bool
    severity: str | None


@dataclass(frozen=True)
class Review:
    verdicts: dict[Judged, dict[str, Verdict]]  # by reviewer

    @cached_property
    def done(self) -> set[Summary]:
        """Only a summary that someone has finished can say how many errors there are."""
        return {judged.summary for judged in self.confirmed([DONE])}

    def confirmed(self, items: Iterable[str]) -> list[Judged]:
        """By at least half of those who judged it."""
        return [
            judged
            for judged, given in self.verdicts.items()
            if judged.item in items and 2 * sum(verdict.accepted for verdict in given.values()) >= len(given)
        ]

    def scores(self, summaries: pa.Table, seed: int) -> dict[str, Any]:
        """`summaries` are those that were audited, with their `group`."""
        keys = zip(summaries["admission_id"].to_pylist(), summaries["summary_note_id"].to_pylist(), strict=True)
        groups = dict(zip(keys, summaries["group"].to_pylist(), strict=True))
        own = Review({judged: given for judged, given in self.verdicts.items() if judged.summary in groups})
        names = sorted({groups[summary] for summary in own.done})
        return {
            "reviewers": len({name for given in own.verdicts.values() for name in given}),
            "all": own._per_summary(own.done, seed),
            "groups": {name: own._per_summary({s for s in own.done if groups[s] == name}, seed) for name in names},
            "flags": own._precision(FLAG, seed),
            "omissions": own._precision(OMISSION, seed),
            "agreement": own._agreement(seed),
        }

    def _per_summary(self, summaries: set[Summary], seed: int) -> dict[str, Any]:
        errors = self.confirmed(ERRORS)
        severe = [each for each in errors if any(given == (True, HIGH) for given in self.verdicts[each].values())]
        scores: dict[str, Any] = {"summaries": len(summaries)}
        for name, found in {"errors": errors, "severe_errors": severe, "omissions": self.confirmed(OMITTED)}.items():
            counts = _distinct(found)
            scores[name] = _estimate([(summary, [counts[summary], 1]) for summary in summaries], _share, seed)
        return scores

    def _precision(self, item: str, seed: int) -> dict[str, Any]:
        confirmed = set(self.confirmed([item]))
        rows = [(each.summary, [int(each in confirmed), 1]) for each in self.verdicts if each.item == item]
        return {"judged": len(rows), "precision": _estimate(rows, _share, seed)}

    def _agreement(self, seed: int) -> dict[str, Any]:
        """Over the flags and omissions that several have judged. The kappa is Fleiss's."""
        rows = []
        for judged, given in self.verdicts.items():
            if judged.item in (FLAG, OMISSION) and (count := len(given)) > 1:
                ayes = sum(verdict.accepted for verdict in given.values())
                rows.append((judged.summary, [1 - 2 * ayes * (count - ayes) / (count * (count - 1)), 1, ayes / count]))
        return {"judged": len(rows), "share": _estimate(rows, _share, seed), "kappa": _estimate(rows, _kappa, seed)}


def _distinct(found: list[Judged]) -> dict[Summary, int]:
    """Findings that overlap are one, such as two flags of a sentence, or two reviewers' marks."""
    counts, reach = defaultdict[Summary, int](int), dict[tuple[Summary, str], int]()
    for each in sorted(found, key=lambda each: each.start):
        counts[each.summary] += each.start >= reach.get(key := (each.summary, each.note), 0)
        reach[key] = max(each.end, reach.get(key, 0))
    return counts


def _share(sums: np.ndarray) -> np.ndarray:
    return sums[..., 0] / sums[..., 1]


def _kappa(sums: np.ndarray) -> np.ndarray:
    ayes = sums[..., 2] / sums[..., 1]
    return 1 - (1 - _share(sums)) / (2 * ayes * (1 - ayes))


def _estimate(
    rows: list[tuple[Summary, Any]], statistic: Callable[[np.ndarray], np.ndarray], seed: int
) -> dict[str, float | None]:
    """A statistic of the rows' sums, with a 95% interval from resampling admissions if there are enough."""
    if not rows:
        return dict.fromkeys(["value", "low", "high"])
    admissions, owners = np.unique([summary[0] for summary, _ in rows], return_inverse=True)
    np.add.at(sums := np.zeros((len(admissions), len(rows[0][1]))), owners, [numbers for _, numbers in rows])
    weights = np.random.default_rng(seed).multinomial(len(sums), np.full(len(sums), 1 / len(sums)), _RESAMPLES)
    with np.errstate(all="ignore"):
        value, draws = float(statistic(sums.sum(axis=0))), statistic(weights @ sums)
    has_interval = len(admissions) >= _FEWEST_ADMISSIONS and len(draws := draws[np.isfinite(draws)])
    low, high = np.percentile(draws, [2.5, 97.5]).tolist() if has_interval else (None, None)
    return {"value": value if np.isfinite(value) else None, "low": low, "high": high}
