"""One model, trained on one split with one seed; and the fits that `train` is made of."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from clinray.options.risk import TrainOptions
from clinray.records.categories import OTHERS
from clinray.records.columns import with_column
from clinray.records.files.storage import Location
from clinray.risk.cohort.splits import TEST, TRAIN, VAL, with_validation
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.vocabulary import Features
from clinray.risk.learning import feature_key, fit_features, train_model
from clinray.risk.model import Model
from clinray.risk.outcomes.outcome import Outcome
from clinray.risk.seen import remember
from clinray.risk.settings import MODELS
from clinray.settings import Settings
from clinray.steps.steps import Step
from clinray.studies.design import Design
from clinray.studies.study import main_step

Curve = list[dict[str, float]]
FINAL = -1  # the fold of the model that is kept after cross-validation


@dataclass(frozen=True)
class Fit:
    name: str
    settings: Settings
    outcome: Outcome
    split: np.ndarray  # each stay's side
    seed: int
    fold: int
    step: Step  # gets `predictions` for the test stays, the curve as its facts, and perhaps the model
    keeps_model: bool = False
    about: dict[str, Any] = field(default_factory=dict)
    label: str = ""  # its name in the results, if not the model's own

    @property
    def neural(self) -> bool:
        return MODELS[self.name].neural

    @property
    def saved_model(self) -> Location:
        return self.step.folder / "model"

    @property
    def feature_key(self) -> tuple[str, int]:
        return feature_key(self.name, self.settings), self.fold

    def features(self, corpus: Corpus, seed: int) -> Features:
        sides = (TRAIN, VAL) if MODELS[self.name].is_linear else (TRAIN,)
        return fit_features(self.name, self.settings, corpus.take(np.isin(self.split, sides)), seed)

    def train(self, corpus: Corpus, features: Features, gpus: int, **hooks: Any) -> Model:
        train, val = corpus.take(self.split == TRAIN), corpus.take(self.split == VAL)
        device = "cuda" if gpus else "cpu"
        return train_model(
            self.name, self.settings, features, train, val, self.outcome, self.seed, device=device, **hooks
        )

    def finish(self, model: Model, corpus: Corpus, curve: Curve) -> None:
        if self.keeps_model:
            model.about = self.about
            model.save(self.saved_model)
        predictions = model.predictions(corpus.take(self.split == TEST), self.seed, self.fold)
        self.step.finish(
            {"predictions": with_column(predictions, "model", pa.repeat(self.label or self.name, len(predictions)))},
            curve,
        )

    def run(self, corpus: Corpus, features: Features, gpus: int) -> None:
        curve: Curve = []

        def on_epoch(point: dict[str, float], state: Callable[[], bytes]) -> None:
            curve.append(finite(point))

        self.finish(self.train(corpus, features, gpus, on_epoch=on_epoch), corpus, curve)


def finite(point: dict[str, float]) -> dict[str, float]:
    """A point of a curve as JSON can hold it. AUROC is undefined where validation has one class."""
    return {name: float(value) for name, value in point.items() if np.isfinite(value)}


def forms_of(lineup: Mapping[str, Settings], corpus: Corpus) -> dict[str, tuple[str, Settings]]:
    """Each model by its name in the results. The first that reads numbers is also given each kind of input alone."""
    forms = {name: (name, settings) for name, settings in lineup.items()}
    both = [
        name for name, settings in lineup.items() if corpus.has_numbers and getattr(settings, "inputs", "") == "both"
    ]
    for name in both[:1]:
        forms |= {
            f"{name}, {inputs} alone": (name, lineup[name].model_copy(update={"inputs": inputs}))
            for inputs in ("notes", "numbers")
        }
    return forms


def fits_of_train(design: Design, options: TrainOptions, work: Location) -> tuple[list[Fit], Fit]:
    """Those that are tested, and the one whose model is kept. Without folds, that is the first of them."""
    study, stays, forms = design.study, design.study.stays, forms_of(options.lineup(), design.corpus)

    def plan(label: str, fold: int, split: np.ndarray, step: Step | None = None) -> Fit:
        """With a `step`, it is the main fit."""
        about = {**asdict(study.question), "own_times": study.own_times, "synthetic": study.synthetic}
        about |= {
            "mappings": study.mappings,
            "common_categories": [name for name in study.categories if name != OTHERS],
        }
        about = about | remember(stays.filter(split != TEST), study.names_patients, {}) if step else {}
        own = step or Step(work / "fits" / f"{list(forms).index(label)}-{fold}")
        return Fit(*forms[label], study.outcome, split, options.seed, fold, own, bool(step), about, label)

    tested = [plan(label, fold, split) for label in forms for fold, split in enumerate(design.folds)]
    if len(design.folds) > 1:
        return tested, plan(
            options.model, FINAL, with_validation(stays, np.zeros(len(stays), bool), options.seed), main_step(work)
        )
    tested[0] = plan(options.model, 0, design.folds[0], main_step(work))
    return tested, tested[0]
