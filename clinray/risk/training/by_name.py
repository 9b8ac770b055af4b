"""Train any model by name: first its features, which folds and trials may share, then its weights."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import softmax

from clinray.errors import InputError
from clinray.risk.evaluation.areas import best_threshold
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.new_text import as_read
from clinray.risk.features.vocabulary import Features
from clinray.risk.model import Model
from clinray.risk.models.scorer import OnEpoch, TrainingData
from clinray.risk.settings import MODELS
from clinray.settings import Settings


def read_ahead(name: str, settings: Settings, corpus: Corpus) -> Corpus:
    """The corpus with a frozen encoder's vectors, so that folds and seeds share them. Other models add nothing."""
    return MODELS[name].load().read_ahead(settings, corpus) if MODELS[name].reads == "text" else corpus


def fit_features(name: str, settings: Settings, train: Corpus, seed: int) -> Features:
    """The vocabulary, word vectors, IDF or bins that the model needs, from the training stays alone."""
    return MODELS[name].load().fit_features(settings, as_read(train, settings)[0], seed)


def feature_key(name: str, settings: Settings) -> str:
    """Equal for models and settings that get the same features from the same stays and seed."""
    scorer = MODELS[name].load()
    return f"{scorer.feature_kind} {settings.model_dump_json(include={*scorer.feature_settings, 'new_text_only'})}"


def train_model(
    name: str,
    settings: Settings,
    features: Features,
    train: Corpus,
    val: Corpus,
    classes: Sequence[Any],
    seed: int,
    *,
    device: str = "cpu",
    resume: bytes | None = None,
    on_epoch: OnEpoch | None = None,
) -> Model:
    """Fit on `train`, choosing the epoch, penalty and threshold on `val`.

    With two classes, the last is the positive one. `resume` is a state that `on_epoch` serialised.
    """
    train_targets, val_targets = train.targets(classes), val.targets(classes)
    if len(np.unique(train_targets)) < 2:
        raise InputError("the training stays have fewer than two classes; give more stays, or check the labels")
    if not len(val):
        raise InputError("there are no validation stays; give more stays, or mark some as val in the split column")
    if min(train_targets.min(), val_targets.min()) < 0:
        raise ValueError("every training and validation stay needs a label that is one of the classes")
    train, val = as_read(train, settings)[0], as_read(val, settings)[0]
    scorer = MODELS[name].load()(settings, features, len(classes))
    logits, targets = scorer.learn(TrainingData(train, val, train_targets, val_targets, seed, device, resume, on_epoch))
    threshold = best_threshold(softmax(logits.astype(np.float64), axis=1)[:, -1], targets == len(classes) - 1)
    return Model(name, list(classes), scorer, threshold)
