"""A model of classes as a scikit-learn estimator, for pipelines, searches and `cross_val_score`."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from clinray.api.tables import read_notes
from clinray.errors import InputError
from clinray.options.risk import check_model
from clinray.records.files.tables import Reader
from clinray.risk.cohort.splits import TRAIN, VAL, with_validation
from clinray.risk.features.context import ReadNotes
from clinray.risk.features.corpus import Corpus
from clinray.risk.learning import fit_features, train_model
from clinray.risk.outcomes.classes import Classes
from clinray.risk.settings import DEFAULT_MODEL, MODELS
from clinray.text.clinical.lexicon import load_lexicon


class NotesClassifier(ClassifierMixin, BaseEstimator):
    """Each sample is one text, which is read whatever it says. There are no times or patients here, so none of the
    guards of `clinray.train` apply: keep a patient's texts together with a splitter such as `GroupKFold`."""

    def __init__(
        self, model: str = DEFAULT_MODEL, settings: dict[str, Any] | None = None, random_state: int = 0
    ) -> None:
        self.model, self.settings, self.random_state = model, settings, random_state

    def fit(self, X: Any, y: Any) -> Self:
        check_classification_targets(y := column_or_1d(y, warn=True))
        check_consistent_length(X, y)
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise InputError("y has only one class, and a model needs two")
        entry, seed = MODELS[check_model(self.model)], self.random_state or 0
        settings, corpus = entry.settings.parse(self.settings or {}), _read(X)
        corpus = replace(corpus, stays=corpus.stays.append_column("label", [labels]))
        split = with_validation(corpus.stays.append_column("digest", [corpus.digests()]), np.zeros(len(y), bool), seed)
        train, val = corpus.take(split == TRAIN), corpus.take(split == VAL)
        features = fit_features(self.model, settings, corpus if entry.is_linear else train, seed)
        self.model_ = train_model(self.model, settings, features, train, val, Classes(list(range(len(classes)))), seed)
        self.classes_ = classes
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.probabilities(_read(X))

    def predict(self, X: Any) -> np.ndarray:
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, True, False
        return tags


def _read(texts: Any) -> Corpus:
    cells = np.asarray(texts, object)
    if cells.ndim not in (1, 2) or cells.size != len(cells) or not all(isinstance(text, str) for text in cells.flat):
        raise InputError("X should be a list, or one column, of texts with none missing")
    ids = pa.array(np.arange(len(cells))).cast(pa.string())
    notes = read_notes(pa.table({"admission_id": ids, "text": list(cells.flat)}), Reader())
    notes = notes.append_column("stay_id", ids).append_column("hours", pa.nulls(len(ids), pa.float64()))
    return ReadNotes(notes, load_lexicon()).corpus(pa.table({"stay_id": ids, "patient_id": ids}), keep_text=True)
