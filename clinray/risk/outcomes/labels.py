"""Any number of labels for each stay, out of thousands. A model has an output for each label: its log odds."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from scipy.special import expit, logit

from clinray.errors import InputError
from clinray.records.columns import commonest_first, positions_in
from clinray.records.files.values import map_distinct
from clinray.risk.outcomes.outcome import Aims, Chances, Derivatives, Outcome, Slopes, as_lists, as_matrix, named_lists
from clinray.risk.outcomes.resamples import Resamples, mean_of_known, ratio
from clinray.risk.outcomes.thresholds import threshold_for

if TYPE_CHECKING:
    from torch import Tensor

_TOP = 5
_FEWEST_EXPLAINED, _MOST_EXPLAINED = 10, 40  # of a stay's likeliest labels; between them, all that are predicted
_MOST_RESAMPLED = 200_000  # pairs of a stay and a label; with more, the areas get no interval


@dataclass(frozen=True)
class Labels(Outcome):
    classes: list[str]
    threshold: float = 0.5  # the probability from which any label is predicted

    @classmethod
    def of(cls, stays: pa.Table, aims: Aims) -> Self:
        return cls(sorted(pc.list_flatten(stays["label"]).unique().to_pylist()))

    def facts(self) -> dict[str, Any]:
        return {"classes": list(self.classes)}

    @property
    def outputs(self) -> int:
        return len(self.classes)

    def check(self, stays: pa.Table) -> None:
        if len(self.classes) < 2:
            raise InputError("the stays have fewer than two labels between them; leave out --task multilabel")
        if len(self.classes) > len(pc.list_flatten(stays["label"])) * 0.9:
            raise InputError("hardly any label is in two stays; give lists, or names with a semicolon between them")

    def groups(self, stays: pa.Table) -> tuple[np.ndarray, list[str]]:
        commonest = commonest_first(pc.list_flatten(stays["label"]))[0]
        has = self.targets(stays)[:, self.classes.index(commonest)]
        return has.astype(np.int64), [f"without label {commonest}", f"with label {commonest}"]

    def in_words(self, stays: pa.Table, cases: str | None) -> str:
        return f"with {len(self.classes):,} labels" if self.classes else ""

    def as_trained(self, labels: pa.ChunkedArray, of_deaths: bool) -> pa.Array:
        """A label that the model does not know stays, and counts as missed."""
        ours, lists = {name.casefold(): name for name in self.classes}, labels.combine_chunks()
        names = map_distinct(lists.values, lambda name: ours.get(name.casefold(), name), pa.string())
        if len(names) and not (positions_in(names, self.classes) >= 0).any():
            raise InputError("the model was trained on none of the data's labels; spell them alike, or remove them")
        return pa.ListArray.from_arrays(lists.offsets, names, mask=lists.is_null())

    def targets(self, stays: pa.Table) -> np.ndarray:
        """bool[S, labels]."""
        return self._marks(stays["label"])

    def _marks(self, column: pa.ChunkedArray) -> np.ndarray:
        lists, marks = column.combine_chunks(), np.zeros((len(column), self.outputs), bool)
        places = positions_in(lists.flatten(), self.classes)
        marks[lists.value_parent_indices().to_numpy()[places >= 0], places[places >= 0]] = True
        return marks

    def prior(self, targets: np.ndarray) -> np.ndarray:
        return logit((targets.sum(axis=0) + 0.1) / (len(targets) + 0.2))

    def loss(self, outputs: "Tensor", targets: "Tensor") -> "Tensor":
        from torch.nn.functional import binary_cross_entropy_with_logits

        return binary_cross_entropy_with_logits(outputs, targets.to(outputs.dtype), reduction="sum")

    def derivatives(self, outputs: np.ndarray, targets: np.ndarray) -> Derivatives:
        """In the outputs' own precision, and with one exponential, since there may be millions."""
        odds = np.exp(outputs.clip(-40, 40))
        losses = (np.log1p(odds) - targets * outputs).sum(axis=1, dtype=np.float64)
        chances = odds / (1 + odds)
        return Derivatives(losses, chances - targets, chances * (1 - chances))

    def least_squares(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return targets.astype(np.float32), np.ones(len(targets), np.float32)

    def settled(self, outputs: np.ndarray, targets: np.ndarray) -> Self:
        """The threshold of highest micro F1. No label under 1% is worth predicting, and most are."""
        likely = targets | (outputs > logit(0.01))
        return replace(
            self, threshold=max(threshold_for(None, self.probabilities(outputs[likely]), targets[likely]), 0.01)
        )

    def probabilities(self, outputs: np.ndarray) -> np.ndarray:
        return expit(outputs.astype(np.float64))

    def columns(self, stays: pa.Table, outputs: np.ndarray) -> dict[str, Any]:
        probabilities = self.probabilities(outputs)
        return {
            "label": stays["label"] if "label" in stays.column_names else pa.nulls(len(stays), pa.list_(pa.string())),
            "predicted": named_lists(probabilities >= self.threshold, self.classes),
            "probabilities": as_lists(probabilities),
        }

    def predicted(self, predictions: pa.Table) -> np.ndarray:
        return as_matrix(predictions["probabilities"], self.outputs)

    def explained(self, outputs: np.ndarray) -> list[Slopes]:
        """Each stay's likeliest label, then its second, and so on."""
        order = np.argsort(-outputs, axis=1, kind="stable")[:, :_MOST_EXPLAINED]
        counts = (outputs >= logit(self.threshold)).sum(axis=1).clip(_FEWEST_EXPLAINED)
        ranks = range(min(counts.max(initial=0), order.shape[1]))
        return [Slopes(order[:, [rank]], np.asarray(rank < counts, np.float32)[:, None]) for rank in ranks]

    def shown(self, outputs: np.ndarray, final: np.ndarray) -> np.ndarray:
        return self.probabilities(outputs[np.arange(len(outputs)), final.argmax(axis=1)])

    def ranking(self, predictions: pa.Table) -> np.ndarray:
        return self.predicted(predictions).max(axis=1)

    def told(self, row: dict[str, Any], event: str | None) -> tuple[str, str | None]:
        likeliest, others = int(np.argmax(row["probabilities"])), len(row["predicted"]) - 1
        said = f"{self.classes[likeliest]}, {row['probabilities'][likeliest]:.1%}" + f", and {others} more" * (
            others > 0
        )
        return said, None if row["label"] is None else "; ".join(row["label"]) or "no label"

    @property
    def scores(self) -> dict[str, str]:
        names = {"map": "Mean average precision", "micro_f1": "Micro F1", "macro_f1": "Macro F1"}
        return names | {
            f"precision_at_{_TOP}": f"Precision at {_TOP}",
            "micro_auroc": "Micro AUROC",
            "auroc": "Macro AUROC",
        }

    def resampled(self, predictions: pa.Table, resamples: Resamples, brief: bool = False) -> dict[str, np.ndarray]:
        from clinray.risk.outcomes.areas import areas

        probabilities, actual = self.predicted(predictions), self.targets(predictions)
        called, sizes = self._marks(predictions["predicted"]), pc.list_value_length(predictions["label"]).to_numpy()
        rows = [_precisions(probabilities, actual) / sizes.clip(1), sizes > 0, (actual & called).sum(axis=1)]
        precisions, labelled, hits, both = resamples.totals(np.vstack([*rows, sizes + called.sum(axis=1)]))
        scores = {"map": ratio(precisions, labelled), "micro_f1": ratio(2 * hits, both)}
        if brief:
            return scores
        present = np.flatnonzero(actual.any(axis=0))
        hits, real, calls = (
            resamples.totals(sparse.csr_array(own[:, present].T)) for own in (actual & called, actual, called)
        )
        scores["macro_f1"] = mean_of_known(np.where(real > 0, ratio(2 * hits, real + calls), np.nan))
        if has_rare := real[:, 0].min(initial=_TOP) < _TOP:  # A resample would lack many, and so score higher.
            scores["macro_f1"] = scores["macro_f1"][:1]
        top = np.argsort(-probabilities, axis=1, kind="stable")[:, :_TOP]
        scores[f"precision_at_{_TOP}"] = resamples.means(np.take_along_axis(actual, top, axis=1).mean(axis=1))[0]
        if has_rare or actual.size > _MOST_RESAMPLED:
            resamples = Resamples.once(len(actual))
        pairs = replace(resamples, patients=np.repeat(resamples.patients, self.outputs))
        scores["micro_auroc"] = areas(probabilities.ravel(), actual.ravel(), pairs)[0]
        each = [areas(probabilities[:, label], actual[:, label], resamples)[0] for label in present]
        return scores | {"auroc": mean_of_known(np.reshape(each, (-1, resamples.draws.shape[1])))}

    def plain_scores(self, outputs: np.ndarray, targets: np.ndarray) -> dict[str, float]:
        return {"map": float(mean_of_known(ratio(_precisions(outputs, targets), targets.sum(axis=1))))}

    def misses(self, predictions: pa.Table) -> np.ndarray:
        probabilities, actual, _ = self.chances(predictions)
        return ((probabilities - actual) ** 2).sum(axis=1)

    def chances(self, predictions: pa.Table) -> Chances:
        return Chances(self.predicted(predictions), self.targets(predictions), np.ones(len(predictions)))


def _precisions(scores: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """For each stay, the sum over its labels of the precision among the labels that score at least as high.

    >>> _precisions(np.array([[0.9, 0.8, 0.7, 0.1]]), np.array([[True, False, False, True]])).tolist()
    [1.5]
    """
    sums = np.zeros(len(scores))
    for stay, (own, marks) in enumerate(zip(scores, actual, strict=True)):
        reached = own >= own[marks, None]  # [its labels, labels]
        sums[stay] = (reached[:, marks].sum(axis=1) / reached.sum(axis=1)).sum()
    return sums
