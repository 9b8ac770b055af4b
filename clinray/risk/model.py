"""A trained model: it scores stays, and is saved as safetensors plus JSON."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import safetensors.numpy
from safetensors import SafetensorError

from clinray.errors import InputError
from clinray.records.files.storage import Location
from clinray.risk.features.context import stored_lexicon
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.new_text import as_read
from clinray.risk.features.vocabulary import Features
from clinray.risk.migration import VERSION, migrated
from clinray.risk.models.scorer import Parts, Scorer
from clinray.risk.outcomes.classes import Classes
from clinray.risk.outcomes.labels import Labels
from clinray.risk.outcomes.outcome import Outcome, Slopes
from clinray.risk.settings import MODELS
from clinray.risk.tasks.question import Question
from clinray.risk.tasks.registry import TASKS
from clinray.settings import Settings
from clinray.text.clinical.lexicon import Lexicon

FORMAT = "clinray-model"
FILES = DESCRIPTION, VOCABULARY, WEIGHTS = "model.json", "vocabulary.json", "model.safetensors"


@dataclass
class Model:
    name: str
    scorer: Scorer = field(repr=False)
    about: dict[str, Any] = field(default_factory=dict)  # any JSON: the task, the window and so on
    recalibration: tuple[float, list[float]] | None = None  # a slope for the scorer's outputs, and a shift for each

    @property
    def settings(self) -> Settings:
        return self.scorer.settings

    @property
    def outcome(self) -> Outcome:
        return self.scorer.outcome

    @property
    def reads(self) -> str:
        return MODELS[self.name].reading(self.settings)

    @property
    def question(self) -> Question:
        return Question.restore(self.about)

    @property
    def categories(self) -> list[str]:
        """The note categories seen in training, commonest first."""
        return self.scorer.features.categories

    @cached_property
    def lexicon(self) -> Lexicon | None:
        """By which it reads context, if it does."""
        lists = self.scorer.features.arrays.get("lists")
        return None if lists is None else stored_lexicon(lists.tobytes().decode())

    def outputs(self, corpus: Corpus) -> np.ndarray:
        """float[S, outputs]. A stay's row depends on that stay alone."""
        if not len(corpus):
            return np.empty((0, self.outcome.outputs))
        return self._recalibrated(self.scorer.predict(as_read(corpus, self.settings)[0]))

    def _recalibrated(self, outputs: np.ndarray) -> np.ndarray:
        return outputs * self.recalibration[0] + self.recalibration[1] if self.recalibration else outputs

    def probabilities(self, corpus: Corpus) -> np.ndarray:
        """For a model of classes or labels, float64[S, classes]."""
        assert isinstance(self.outcome, Classes | Labels)
        return self.outcome.probabilities(self.outputs(corpus))

    @property
    def gives_evidence(self) -> bool:
        return type(self.scorer).explainer is not Scorer.explainer

    def explain(self, corpus: Corpus) -> tuple[np.ndarray, Iterator[tuple[Slopes, Parts]]]:
        """The outputs, and the inputs' parts in each quantity that the outcome has explained."""
        read, kept = as_read(corpus, self.settings)
        outputs, explainer = self.scorer.explainer(read)
        outputs, slope = self._recalibrated(outputs), np.float32(self.recalibration[0] if self.recalibration else 1)

        def parts(slopes: Slopes) -> tuple[Slopes, Parts]:
            tokens = np.zeros(len(corpus.tokens), np.float32)
            tokens[kept], numbers = explainer(Slopes(slopes.columns, slopes.values * slope))
            return slopes, Parts(tokens, numbers)

        return outputs, map(parts, self.outcome.explained(outputs))

    def predictions(self, corpus: Corpus, seed: int = 0, fold: int = 0) -> pa.Table:
        """The rows of predictions.parquet for these stays."""
        return self.rows(corpus.stays, self.outputs(corpus), seed, fold)

    def rows(self, stays: pa.Table, outputs: np.ndarray, seed: int = 0, fold: int = 0) -> pa.Table:
        columns = {
            "stay_id": stays["stay_id"],
            "patient_id": stays["patient_id"],
            "model": pa.repeat(self.name, len(stays)),
            "seed": pa.repeat(seed, len(stays)),
            "fold": pa.repeat(fold, len(stays)),
        }
        return pa.table(columns | self.outcome.columns(stays, outputs))

    def embeddings(self, corpus: Corpus) -> np.ndarray:
        return self.scorer.embed(as_read(corpus, self.settings)[0]).astype(np.float32)

    def unknown_words(self, corpus: Corpus) -> int:
        """How many of these notes' tokens are not in the vocabulary."""
        return int(corpus.word_counts()[self.scorer.features.lookup(corpus) < 0].sum())

    def unknown_events(self, corpus: Corpus) -> int:
        """How many of these events are of a variable, or in a unit, that it did not learn from."""
        if corpus.events is None or not (numbers := self.scorer.numbers):
            return 0
        return int((numbers.numbering(corpus.events)[corpus.events.variables] < 0).sum())

    def capped_words(self, corpus: Corpus) -> dict[str, int]:
        """How many words each of the model's caps keeps it from reading, for the cohort flow."""
        read = as_read(corpus, self.settings)[0]
        copied = len(corpus.tokens) - len(read.tokens)
        return ({"words copied from an earlier note": copied} if copied else {}) | self.scorer.capped_words(read)

    def save(self, folder: Location) -> None:
        features = self.scorer.features
        groups = {"features": features.arrays, "weights": self.scorer.weights()}
        arrays = {f"{group}/{k}": np.asarray(v, order="C") for group in groups for k, v in groups[group].items()}
        files = {VOCABULARY: json.dumps(features.words).encode(), WEIGHTS: safetensors.numpy.save(arrays)}
        description = {
            "format": FORMAT,
            "version": VERSION,
            "name": self.name,
            **self.outcome.describe(),
            "recalibration": self.recalibration,
            "categories": self.categories,
            "settings": self.settings.model_dump(mode="json"),
            "about": self.about,
            "sha256": {name: hashlib.sha256(content).hexdigest() for name, content in files.items()},
        }
        for name, content in (files | {DESCRIPTION: json.dumps(description, indent=2).encode()}).items():
            (folder / name).write_bytes(content)

    @classmethod
    def load(cls, folder: Location, device: str = "cpu") -> Self:
        description = _describe(folder)
        try:
            files = {name: (folder / name).read_bytes() for name in (VOCABULARY, WEIGHTS)}
            if {name: hashlib.sha256(content).hexdigest() for name, content in files.items()} != description["sha256"]:
                raise ValueError("checksum")
            groups: dict[str, dict[str, np.ndarray]] = {"features": {}, "weights": {}}
            for key, array in safetensors.numpy.load(files[WEIGHTS]).items():
                group, name = key.split("/", 1)
                groups[group][name] = array
            description, weights = migrated(description, groups["weights"])
            entry, task = MODELS[description["name"]], TASKS[description["about"].get("task", "label")].load()
            settings = entry.settings.model_validate(description["settings"])
            features = Features(json.loads(files[VOCABULARY]), description["categories"], groups["features"])
            scorer = entry.load()(settings, features, task.outcome.restore(description))
            scorer.restore(weights)
            scorer.move_to(device)
            return cls(description["name"], scorer, description["about"], description.get("recalibration"))
        except InputError:
            raise
        except (OSError, KeyError, TypeError, ValueError, RuntimeError, SafetensorError):
            raise InputError(f"the model in {folder} is damaged or incomplete; copy or train it again") from None


def _describe(folder: Location) -> dict[str, Any]:
    """The folder's model.json, if it is one that this version can read."""
    try:
        description = json.loads((folder / DESCRIPTION).read_bytes())
    except OSError:
        raise InputError(f"{folder} has no {DESCRIPTION}; give the model folder that train wrote") from None
    except ValueError:
        raise InputError(f"{folder / DESCRIPTION} is damaged; copy or train the model again") from None
    if not isinstance(description, dict) or description.get("format") != FORMAT:
        raise InputError(f"{folder} is not a clinray model; give the model folder that train wrote")
    if description.get("version") not in range(1, VERSION + 1) or str(description.get("name")) not in MODELS:
        raise InputError(f"the model in {folder} was saved by a newer clinray; upgrade clinray, or train it again")
    return description
