"""A user's own model, for `compare`. It has scikit-learn's interface, and is given each stay's notes as one text."""

import sys
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logit

from clinray.errors import InputError
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.vocabulary import Features
from clinray.risk.models.scorer import Scorer
from clinray.risk.outcomes.classes import Classes
from clinray.risk.outcomes.labels import Labels
from clinray.risk.outcomes.number import Number
from clinray.risk.outcomes.outcome import TINY
from clinray.risk.training.data import HeldOut, TrainingData


def estimator_named(name: str) -> Any:
    """A class, or any function that makes an estimator, from a module that is installed or in the working folder."""
    module, _, attribute = name.partition(":")
    sys.path += [] if str(Path.cwd()) in sys.path else [str(Path.cwd())]
    try:
        return getattr(import_module(module), attribute)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise InputError(f"cannot load the model {name} ({error}); give it as module:Class, from this folder") from None


class Own(Scorer):
    feature_kind, feature_settings = "none", ()

    @staticmethod
    def fit_features(settings: Any, train: Corpus, seed: int) -> Features:
        return Features([], [])

    def learn(self, data: TrainingData) -> HeldOut:
        self.estimator, targets = estimator_named(self.settings.estimator)(), data.train_targets
        self.method = "predict_proba" if isinstance(self.outcome, Classes | Labels) else "predict"
        if not (hasattr(self.estimator, "fit") and hasattr(self.estimator, self.method)):
            raise InputError(f"{self.settings.estimator} needs the methods fit(texts, labels) and {self.method}(texts)")
        if hasattr(self.estimator, "get_params"):
            self.estimator.set_params(
                **{name: data.seed for name in self.estimator.get_params() if name.endswith("random_state")}
            )
        if isinstance(self.outcome, Number):
            targets = data.train.stays["label"].to_numpy()
        elif self.method == "predict":  # as scikit-survival takes them
            targets = np.array([(event, time) for time, event in targets], [("event", bool), ("duration", float)])
        self.estimator.fit(_texts(data.train), targets.astype(int) if targets.dtype == bool else targets)
        self.present = np.unique(targets) if isinstance(self.outcome, Classes) else np.arange(self.outcome.outputs)
        return HeldOut(self.predict(data.val), data.val_targets)

    def predict(self, corpus: Corpus) -> np.ndarray:
        given = np.asarray(getattr(self.estimator, self.method)(_texts(corpus)), np.float64)
        if given.size != len(corpus) * len(self.present) or not np.isfinite(given).all():
            raise InputError(
                f"{self.method} of {self.settings.estimator} should give each text {len(self.present)} finite numbers"
            )
        given = given.reshape(len(corpus), -1)
        if isinstance(outcome := self.outcome, Classes):
            logs = np.full((len(corpus), len(outcome)), np.log(TINY))
            logs[:, self.present] = np.log(given.clip(TINY))
            return logs[:, 1:] - logs[:, :1] if len(outcome) == 2 else logs
        if isinstance(outcome, Number):
            return (given - outcome.centre) / outcome.spread
        return logit(given.clip(TINY, 1 - TINY)) if isinstance(outcome, Labels) else given

    def weights(self) -> dict[str, np.ndarray]:
        raise NotImplementedError("a user's own model is never saved")

    def restore(self, weights: dict[str, np.ndarray]) -> None:
        raise NotImplementedError("a user's own model is never saved")


def _texts(corpus: Corpus) -> list[str]:
    notes = corpus.notes["text"].to_pylist()
    return ["\n\n".join(notes[first:end]) for first, end in pairwise(corpus.stay_offsets)]
