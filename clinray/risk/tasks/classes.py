"""One class for each stay. With two classes, the last is the positive one and a model has one output, its log odds."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import softmax

from clinray.errors import InputError
from clinray.records.columns import counts_of, positions_in
from clinray.records.files.answers import ALIVE, DEAD, HAS_DIED
from clinray.records.files.values import map_distinct
from clinray.risk.tasks.outcome import Outcome

if TYPE_CHECKING:
    from torch import Tensor

_SIGNS = dict.fromkeys(["negative", "absent", "control", "normal", "none", *ALIVE], -1)
_SIGNS |= dict.fromkeys(["positive", "present", "case", "abnormal", *DEAD], 1)


@dataclass(frozen=True)
class Classes(Outcome):
    names: list[Any]
    scores: ClassVar[dict[str, str]] = {"auroc": "AUROC", "auprc": "AUPRC", "f1": "F1"}

    @classmethod
    def of(cls, stays: pa.Table) -> Self:
        return cls(classes_of(stays["label"]))

    @classmethod
    def restore(cls, description: dict[str, Any]) -> Self:
        return cls(list(description["classes"]))

    def describe(self) -> dict[str, Any]:
        return {"classes": list(self.names)}

    def __len__(self) -> int:
        return len(self.names)

    @property
    def outputs(self) -> int:
        return 1 if len(self) == 2 else len(self)

    def check(self, stays: pa.Table) -> None:
        if (found := pc.count_distinct(stays["label"]).as_py()) == 1:
            raise InputError(f"all {len(stays):,} stays have the same label; a model needs at least two classes")
        if found > max(len(stays) / 3, 2):
            raise InputError(f"label has {found:,} values in {len(stays):,} stays; it should name a class")

    def targets(self, stays: pa.Table) -> np.ndarray:
        """Each label's position among the classes, int64[S]; -1 if it is not one of them."""
        return positions_in(stays["label"], self.names)

    def groups(self, stays: pa.Table) -> tuple[np.ndarray, list[str]]:
        return self.targets(stays), list(map(str, self.names))

    def logits(self, outputs: np.ndarray) -> np.ndarray:
        """One for each class, [S, classes]. Of two the first is 0, so the softmax is the paper's sigmoid."""
        return np.pad(outputs, ((0, 0), (len(self) - outputs.shape[1], 0)))

    def probabilities(self, outputs: np.ndarray) -> np.ndarray:
        return softmax(self.logits(outputs).astype(np.float64), axis=1)

    def prior(self, targets: "Tensor") -> "Tensor":
        logs = (targets.bincount(minlength=len(self)).double() + 0.5).log()
        return logs[1:] - logs[0] if len(self) == 2 else logs

    def loss(self, outputs: "Tensor", targets: "Tensor") -> "Tensor":
        from torch.nn.functional import cross_entropy, pad

        return cross_entropy(pad(outputs, (len(self) - self.outputs, 0)), targets, reduction="sum")

    def plain_scores(self, outputs: np.ndarray, targets: np.ndarray) -> dict[str, float]:
        from clinray.risk.evaluation.areas import plain_areas

        return dict(zip(("auroc", "auprc"), plain_areas(self.probabilities(outputs), targets), strict=True))

    def threshold(self, outputs: np.ndarray, targets: np.ndarray) -> float:
        from clinray.risk.evaluation.areas import best_threshold

        return best_threshold(self.probabilities(outputs)[:, -1], targets == len(self) - 1)

    def columns(self, stays: pa.Table, outputs: np.ndarray, threshold: float) -> dict[str, Any]:
        probabilities, classes = self.probabilities(outputs), pa.array(self.names)
        if len(self) == 2:
            chosen = (probabilities[:, 1] >= threshold).astype(np.int64)
            scores = {"probability": pa.array(probabilities[:, 1])}
        else:
            chosen = probabilities.argmax(axis=1)
            rows = pa.FixedSizeListArray.from_arrays(probabilities.ravel(), len(self))
            scores = {"probabilities": rows.cast(pa.list_(pa.float64()))}
        label = stays["label"] if "label" in stays.column_names else pa.nulls(len(stays), classes.type)
        return {"label": label, "predicted": classes.take(chosen), **scores}

    def evaluate(self, predictions: pa.Table, stays: pa.Table, seed: int) -> dict[str, Any]:
        from clinray.risk.evaluation.metrics import score

        return score(predictions, stays, self.names, seed)

    def in_words(self, stays: pa.Table, cases: str | None) -> str:
        if len(self) > 2:
            return f"in {len(self)} classes"
        if not self.names or (len(self) == 1 and self.names[0] not in (0, 1)):
            return ""
        positive = 1 if set(self.names) <= {0, 1} else self.names[-1]
        return f"{counts_of(stays['label'])[positive]:,} {cases or f'with label {positive}'}"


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
