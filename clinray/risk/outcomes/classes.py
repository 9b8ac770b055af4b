"""One class for each stay. With two classes, the last is the positive one and a model has one output, its log odds."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import log_softmax, softmax

from clinray.errors import InputError
from clinray.records.columns import counts_of, positions_in
from clinray.records.files.answers import ALIVE, DEAD, HAS_DIED
from clinray.records.files.values import map_distinct
from clinray.risk.outcomes.outcome import (
    Aims,
    Chances,
    Derivatives,
    Outcome,
    Slopes,
    as_lists,
    as_matrix,
    conformal_quantile,
    named_lists,
)
from clinray.risk.outcomes.resamples import Resamples, mean_of_known, ratio
from clinray.risk.outcomes.thresholds import threshold_for

if TYPE_CHECKING:
    from torch import Tensor

_SIGNS = dict.fromkeys(["negative", "absent", "control", "normal", "none", *ALIVE], -1)
_SIGNS |= dict.fromkeys(["positive", "present", "case", "abnormal", *DEAD], 1)


@dataclass(frozen=True)
class Classes(Outcome):
    classes: list[Any]
    rule: str | None = None  # by which the threshold is chosen
    coverage: float | None = None  # of the conformal sets, if there are any
    threshold: float = 0.5  # with two classes, the probability from which a stay is called positive
    floors: list[float] | None = None  # for each class, the probability from which it is in a stay's set
    ranked_by: ClassVar[str] = "probability"

    @classmethod
    def of(cls, stays: pa.Table, aims: Aims) -> Self:
        return cls(classes_of(stays["label"]), aims.threshold, aims.coverage)

    def facts(self) -> dict[str, Any]:
        return {"classes": list(self.classes), "threshold_rule": self.rule, "coverage": self.coverage}

    def __len__(self) -> int:
        return len(self.classes)

    @property
    def outputs(self) -> int:
        return 1 if len(self) == 2 else len(self)

    def check(self, stays: pa.Table) -> None:
        if (found := pc.count_distinct(stays["label"]).as_py()) == 1:
            raise InputError(f"all {len(stays):,} stays have the same label; a model needs at least two classes")
        if 10 * sum(";" in str(name) or str(name)[0] + str(name)[-1] == "[]" for name in self.classes) > len(self):
            raise InputError("label holds lists, or names joined by a semicolon; add --task multilabel, or rename them")
        if found > max(len(stays) / 3, 2):
            raise InputError(
                f"label has {found:,} values in {len(stays):,} stays; it should name a class, or else add "
                "--task regression for a number, or --task multilabel for lists"
            )

    def groups(self, stays: pa.Table) -> tuple[np.ndarray, list[str]]:
        return self.targets(stays), [f"with label {name}" for name in self.classes]

    def in_words(self, stays: pa.Table, cases: str | None) -> str:
        if len(self) > 2:
            return f"in {len(self)} classes"
        if not self.classes or (len(self) == 1 and self.classes[0] not in (0, 1)):
            return ""
        positive = 1 if set(self.classes) <= {0, 1} else self.classes[-1]
        return f"{counts_of(stays['label'])[positive]:,} {cases or f'with label {positive}'}"

    def as_trained(self, labels: pa.ChunkedArray, of_deaths: bool) -> pa.Array:
        return in_classes(labels, self.classes, of_deaths)

    def targets(self, stays: pa.Table) -> np.ndarray:
        """Each label's position among the classes, int64[S]; -1 if it is not one of them."""
        return positions_in(stays["label"], self.classes)

    def logits(self, outputs: np.ndarray) -> np.ndarray:
        """One for each class, [S, classes]. Of two the first is 0, so the softmax is the paper's sigmoid."""
        return np.pad(outputs, ((0, 0), (len(self) - outputs.shape[1], 0)))

    def probabilities(self, outputs: np.ndarray) -> np.ndarray:
        return softmax(self.logits(outputs).astype(np.float64), axis=1)

    def prior(self, targets: np.ndarray) -> np.ndarray:
        logs = np.log(np.bincount(targets, minlength=len(self)) + 0.5)
        return logs[1:] - logs[0] if len(self) == 2 else logs

    def loss(self, outputs: "Tensor", targets: "Tensor") -> "Tensor":
        from torch.nn.functional import cross_entropy, pad

        return cross_entropy(pad(outputs, (len(self) - self.outputs, 0)), targets, reduction="sum")

    def derivatives(self, outputs: np.ndarray, targets: np.ndarray) -> Derivatives:
        logs = log_softmax(self.logits(outputs), axis=1)
        chances = np.exp(logs[:, -self.outputs :])
        losses = -logs[np.arange(len(targets)), targets]
        return Derivatives(losses, chances - self.least_squares(targets)[0], chances * (1 - chances))

    def least_squares(self, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scored = np.arange(len(self))[-self.outputs :]
        return (targets[:, None] == scored).astype(np.float32), np.ones(len(targets), np.float32)

    def settled(self, outputs: np.ndarray, targets: np.ndarray) -> Self:
        """Of two classes each is covered by itself, since the rarer would otherwise be in hardly any set."""
        probabilities, floors = self.probabilities(outputs), None
        if self.coverage:
            of_truth = probabilities[np.arange(len(targets)), targets]
            groups = [of_truth[targets == 0], of_truth[targets == 1]] if len(self) == 2 else [of_truth] * len(self)
            floors = [-(conformal_quantile(-group, self.coverage) or 0) for group in groups]
        threshold = threshold_for(self.rule, probabilities[:, -1], targets == len(self) - 1)
        return replace(self, threshold=threshold, floors=floors)

    def columns(self, stays: pa.Table, outputs: np.ndarray) -> dict[str, Any]:
        probabilities, classes = self.probabilities(outputs), pa.array(self.classes)
        if len(self) == 2:
            chosen = (probabilities[:, 1] >= self.threshold).astype(np.int64)
            scores = {"probability": pa.array(probabilities[:, 1])}
        else:
            chosen, scores = probabilities.argmax(axis=1), {"probabilities": as_lists(probabilities)}
        sets = {"set": named_lists(probabilities >= self.floors, self.classes)} if self.floors else {}
        label = stays["label"] if "label" in stays.column_names else pa.nulls(len(stays), classes.type)
        return {"label": label, "predicted": classes.take(chosen), **scores, **sets}

    def predicted(self, predictions: pa.Table) -> np.ndarray:
        """The probabilities in rows of predictions, float64[n, classes]."""
        if len(self) > 2:
            return as_matrix(predictions["probabilities"], len(self))
        positive = predictions["probability"].to_numpy()
        return np.stack([1 - positive, positive], axis=1)

    def explained(self, outputs: np.ndarray) -> list[Slopes]:
        """The log odds of the positive class, or of the likeliest of several.

        >>> Classes(["a", "b", "c"]).explained(np.array([[0.0, 2.0, 0.0]]))[0].values.tolist()
        [[-0.5, 1.0, -0.5]]
        """
        if len(self) == 2:
            return super().explained(outputs)
        columns = np.broadcast_to(np.arange(len(self)), outputs.shape)
        chosen = columns == outputs.argmax(axis=1)[:, None]
        return [Slopes(columns, (chosen - softmax(np.where(chosen, -np.inf, outputs), axis=1)).astype(np.float32))]

    def shown(self, outputs: np.ndarray, final: np.ndarray) -> np.ndarray:
        return self.probabilities(outputs)[np.arange(len(outputs)), 1 if len(self) == 2 else final.argmax(axis=1)]

    def ranking(self, predictions: pa.Table) -> np.ndarray:
        probabilities = self.predicted(predictions)
        return probabilities[:, 1] if len(self) == 2 else probabilities.max(axis=1)

    def told(self, row: dict[str, Any], event: str | None) -> tuple[str, str | None]:
        if len(self) > 2:
            return f"{row['predicted']}, {max(row['probabilities']):.1%}", None if row["label"] is None else str(
                row["label"]
            )
        known = dict(zip(self.classes, [f"no {event}", event] if event else map(str, self.classes), strict=True))
        return f"{row['probability']:.1%}", known.get(row["label"])

    @property
    def scores(self) -> dict[str, str]:
        macro = "Macro " * (len(self) > 2)
        return {"auroc": f"{macro}AUROC", "auprc": f"{macro}AUPRC", "f1": f"{macro}F1", "brier": "Brier"}

    def resampled(self, predictions: pa.Table, resamples: Resamples, brief: bool = False) -> dict[str, np.ndarray]:
        from clinray.risk.outcomes.areas import class_areas

        probabilities, targets = self.predicted(predictions), self.targets(predictions)
        scores = dict(zip(("auroc", "auprc"), class_areas(probabilities, targets, resamples), strict=True))
        if brief and not self.rule:
            return scores
        classes = np.arange(len(self))[:, None]
        actual, called = targets == classes, positions_in(predictions["predicted"], self.classes) == classes
        hits, real, calls = (resamples.totals(rows) for rows in (actual & called, actual, called))  # [classes, B]
        f1, recall, precision, stays = ratio(2 * hits, real + calls), ratio(hits, real), ratio(hits, calls), real.sum(0)
        errors = ((probabilities.T - actual) ** 2).sum(axis=0) / (2 if len(self) == 2 else 1)
        scores |= {"f1": f1[1] if len(self) == 2 else mean_of_known(f1), "brier": resamples.means(errors)[0]}
        if "set" in predictions.column_names:
            sets = predictions["set"].combine_chunks()
            owners = sets.value_parent_indices().to_numpy()
            covered = np.bincount(owners, positions_in(sets.flatten(), self.classes) == targets[owners], len(sets))
            scores["coverage"], scores["set_size"] = resamples.means(covered, sets.value_lengths().to_numpy())
        if len(self) > 2:
            return scores | {"accuracy": ratio(hits.sum(axis=0), stays)}
        scores |= {"sensitivity": recall[1], "specificity": recall[0], "precision": precision[1]}
        return scores | {"npv": precision[0], "alerts": ratio(100 * calls[1], stays)}

    def plain_scores(self, outputs: np.ndarray, targets: np.ndarray) -> dict[str, float]:
        from clinray.risk.outcomes.areas import plain_areas

        return dict(zip(("auroc", "auprc"), plain_areas(self.probabilities(outputs), targets), strict=True))

    def misses(self, predictions: pa.Table) -> np.ndarray:
        return 1 - self.predicted(predictions)[np.arange(len(predictions)), self.targets(predictions)]

    def chances(self, predictions: pa.Table) -> Chances:
        happened, weights = self.least_squares(self.targets(predictions))
        return Chances(self.predicted(predictions)[:, -self.outputs :], happened > 0, weights)

    def positives(self, predictions: pa.Table) -> int | None:
        return int((self.targets(predictions) == 1).sum()) if len(self) == 2 else None


def may_be_deaths(stays: pa.Table) -> bool:
    """Whether any labels are only 0 and 1, or two names of which one says that the patient died."""
    classes = classes_of(stays["label"]) if "label" in stays.column_names else []
    names = {str(name).casefold() for name in classes}
    return names <= {"0", "1"} or names <= set(ALIVE) or (len(classes) <= 2 and str(classes[-1]).casefold() in DEAD)


def has_died(labels: pa.ChunkedArray) -> pa.ChunkedArray:
    """Of labels that `may_be_deaths`."""
    names = pc.utf8_lower(labels.cast(pa.string()))
    return pc.if_else(labels.is_valid(), pc.is_in(names, pa.array(["1", *DEAD])), None)


def in_classes(labels: pa.ChunkedArray, classes: list[Any], of_deaths: bool) -> pa.Array:
    """The labels as a model spells its `classes`. `of_deaths` is whether its 1 is known to be a death.

    >>> in_classes(pa.chunked_array([["Died", "survived", None]]), [0, 1], of_deaths=True).to_pylist()
    [1, 0, None]
    """
    ours = {str(name).casefold(): name for name in classes}
    if len(classes) == 2 and (of_deaths or str(classes[-1]).casefold() in DEAD):
        ours = {word: classes[died] for word, died in HAS_DIED.items()} | ours
        if of_deaths and may_be_deaths(pa.table({"label": labels})):
            return pa.array(classes).take(has_died(labels).combine_chunks().cast(pa.int64()))
    written = labels.combine_chunks().cast(pa.string())
    found = map_distinct(written, lambda label: ours.get(label.casefold()), pa.array(classes).type)
    if found.null_count > written.null_count:
        raise InputError("the data has labels that the model was not trained on; spell them alike, or remove them")
    return found


def classes_of(labels: pa.ChunkedArray) -> list[Any]:
    """The distinct labels in order. Of two names the last is the positive class: as their words say, or else the rarer.

    >>> classes_of(pa.chunked_array([["home", "died", "home"]])), classes_of(pa.chunked_array([[1, 1, 0]]))
    (['home', 'died'], [0, 1])
    >>> classes_of(pa.chunked_array([["Positive", "Positive", "Negative"]]))
    ['Negative', 'Positive']
    """
    counts = counts_of(labels.drop_null())
    classes = sorted(counts)
    if len(classes) == 2 and isinstance(classes[0], str):
        classes.sort(key=lambda name: (_SIGNS.get(name.casefold(), 0), -counts[name]))
    return classes
