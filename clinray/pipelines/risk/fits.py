"""Fits on Ray. Folds and seeds are plain tasks, which start in no time."""

from collections.abc import Sequence
from dataclasses import dataclass

import ray

from clinray.pipelines.runtime.cluster import require_visible, users_errors
from clinray.pipelines.runtime.runner import Runner, progress
from clinray.records.files.storage import Location
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.vocabulary import Features
from clinray.risk.settings import MODELS
from clinray.studies.fits import Fit


@dataclass(frozen=True)
class Order:
    """All that Ray Train's workers are given. Without `features`, they work them out."""

    fit: Fit
    corpus: ray.ObjectRef
    features: ray.ObjectRef | None
    gpus: int
    shared: list[Location]


@ray.remote(num_cpus=1, max_retries=10)
def _fit_features(fit: Fit, corpus: Corpus, seed: int) -> Features:
    return fit.features(corpus, seed)


@ray.remote(num_cpus=1, max_retries=10)
def _fit(fit: Fit, corpus: Corpus, features: Features, gpus: int, shared: list[Location]) -> None:
    require_visible(shared)
    fit.run(corpus, features, gpus)


class Fitter:
    """Runs fits on one corpus, and works out each split's features once for all the fits that can share them."""

    def __init__(self, runner: Runner, corpus: Corpus, gpus: int, seed: int) -> None:
        self.runner, self.gpus, self.seed = runner, gpus, seed
        self.corpus, self.shared_corpus = corpus, ray.put(corpus)
        self._features: dict[tuple[str, int], ray.ObjectRef] = {}

    def features(self, fit: Fit) -> ray.ObjectRef:
        if (key := fit.feature_key) not in self._features:
            self._features[key] = _fit_features.remote(fit, self.shared_corpus, self.seed)
        return self._features[key]

    def order(self, fit: Fit, *, with_features: bool) -> Order:
        features = self.features(fit) if with_features else None
        return Order(fit, self.shared_corpus, features, self.gpus, self.runner.shared)

    def run(self, fits: Sequence[Fit]) -> None:
        """Finish every fit that is not yet finished, in parallel."""
        running = {}
        for fit in fits:
            if not fit.step.done and fit.name in MODELS:
                gpus = self.gpus if fit.neural else 0
                task = _fit.options(num_gpus=gpus).remote(
                    fit, self.shared_corpus, self.features(fit), gpus, self.runner.shared
                )
                running[task] = fit
        for fit in fits:  # A user's own model runs here, where its module is sure to be found.
            if not fit.step.done and fit.name not in MODELS:
                fit.run(self.corpus, fit.features(self.corpus, self.seed), 0)
        for _ in progress(range(len(running)), "Training", len(running)):
            [task], _ = ray.wait(list(running))
            with users_errors():
                ray.get(task)
            fit = running.pop(task)
            if all(other.name != fit.name for other in running.values()):
                self.runner.say(f"Trained {fit.name}")
