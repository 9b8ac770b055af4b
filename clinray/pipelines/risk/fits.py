"""One model, trained on one split with one seed. Folds and seeds are plain Ray tasks, which start in no time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import ray

from clinray.pipelines.runtime.cluster import require_visible, users_errors
from clinray.pipelines.runtime.steps import Runner, Step, progress
from clinray.records.files.storage import Location
from clinray.risk.cohort.splits import TEST, TRAIN, VAL
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.vocabulary import Features
from clinray.risk.learning import feature_key, fit_features, read_ahead, train_model
from clinray.risk.model import Model
from clinray.risk.settings import MODELS
from clinray.risk.tasks.outcome import Outcome
from clinray.settings import Settings

Curve = list[dict[str, float]]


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

    @property
    def neural(self) -> bool:
        return MODELS[self.name].neural

    @property
    def saved_model(self) -> Location:
        return self.step.folder / "model"

    def features(self, corpus: Corpus, seed: int) -> Features:
        return fit_features(self.name, self.settings, corpus.take(self.split == TRAIN), seed)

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
        self.step.finish({"predictions": predictions}, curve)


@dataclass(frozen=True)
class Order:
    """All that Ray Train's workers are given. Without `features`, they work them out."""

    fit: Fit
    corpus: ray.ObjectRef
    features: ray.ObjectRef | None
    gpus: int
    shared: list[Location]


def finite(point: dict[str, float]) -> dict[str, float]:
    """A point of a curve as JSON can hold it. AUROC is undefined where validation has one class."""
    return {name: float(value) for name, value in point.items() if np.isfinite(value)}


_read_ahead = ray.remote(read_ahead)


@ray.remote(num_cpus=1, max_retries=10)
def _fit_features(fit: Fit, corpus: Corpus, seed: int) -> Features:
    return fit.features(corpus, seed)


@ray.remote(num_cpus=1, max_retries=10)
def _fit(fit: Fit, corpus: Corpus, features: Features, gpus: int, shared: list[Location]) -> None:
    require_visible(shared)
    curve: Curve = []

    def on_epoch(point: dict[str, float], state: Callable[[], bytes]) -> None:
        curve.append(finite(point))

    fit.finish(fit.train(corpus, features, gpus, on_epoch=on_epoch), corpus, curve)


def gpus_for_models(runner: Runner, names: Iterable[str], device: str, workers: int = 1) -> int:
    """As `Cluster.gpus_for`, which would have a GPU added even for models that use none."""
    return runner.cluster.gpus_for(device if any(MODELS[name].neural for name in names) else "cpu", workers)


class Fitter:
    """Runs fits on one corpus, and works out each split's features once for all the fits that can share them."""

    def __init__(self, runner: Runner, corpus: Corpus, lineup: Mapping[str, Settings], gpus: int, seed: int) -> None:
        for name, settings in lineup.items():
            if MODELS[name].reads == "text" and not gpus:  # On a GPU, the encoder is fine-tuned instead.
                runner.say(f"Embedding the notes for {name}")
                with users_errors():
                    task = _read_ahead.options(num_cpus=runner.cluster.threads_for(1))
                    corpus = ray.get(task.remote(name, settings, corpus))
        self.runner, self.gpus, self.seed = runner, gpus, seed
        self.corpus, self.shared_corpus = corpus, ray.put(corpus)
        self._features: dict[tuple[str, int], ray.ObjectRef] = {}

    def features(self, fit: Fit) -> ray.ObjectRef:
        key = (feature_key(fit.name, fit.settings), fit.fold)
        if key not in self._features:
            self._features[key] = _fit_features.remote(fit, self.shared_corpus, self.seed)
        return self._features[key]

    def order(self, fit: Fit, *, with_features: bool) -> Order:
        features = self.features(fit) if with_features else None
        return Order(fit, self.shared_corpus, features, self.gpus, self.runner.shared)

    def run(self, fits: Sequence[Fit]) -> None:
        """Finish every fit that is not yet finished, in parallel."""
        running = {}
        for fit in fits:
            if not fit.step.done:
                gpus = self.gpus if fit.neural else 0
                task = _fit.options(num_gpus=gpus).remote(
                    fit, self.shared_corpus, self.features(fit), gpus, self.runner.shared
                )
                running[task] = fit
        for _ in progress(range(len(running)), "Training", len(running)):
            [task], _ = ray.wait(list(running))
            with users_errors():
                ray.get(task)
            fit = running.pop(task)
            if all(other.name != fit.name for other in running.values()):
                self.runner.say(f"Trained {fit.name}")
