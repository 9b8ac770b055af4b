from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from clinray.risk.evaluation.metrics import score
from clinray.risk.features.context import ReadNotes
from clinray.risk.learning import fit_features, train_model
from clinray.risk.outcomes.classes import Classes
from clinray.risk.settings import MODELS
from clinray.text.clinical.lexicon import load_lexicon

FILLERS = [f"w{i}" for i in range(60)]
SIGNS = ["stable", "shock", "fracture"]
SMALL = {"epochs": 3, "min_count": 2, "skip_commonest": 1, "vector_size": 12, "word2vec_words": 20_000, "hidden": 16}


def ward_tables(count=60, seed=0, classes=(0, 1), words=12):
    """Stays whose notes are filler, but for one word that gives the label away."""
    random = np.random.default_rng(seed)
    stays, notes = [], []
    for stay in range(count):
        target = stay % len(classes)
        stays.append({"stay_id": f"s{seed}-{stay}", "patient_id": f"p{seed}-{stay // 2}", "label": classes[target]})
        for note in range(random.integers(1, 6)):
            text = [*random.choice(FILLERS, random.integers(1, words)), "pulse", str(random.integers(50, 120))]
            notes.append(
                {
                    "stay_id": stays[-1]["stay_id"],
                    "note_id": f"n{seed}-{stay}-{note}",
                    "category": str(random.choice(["Nursing", "ECG", "Radiology"])),
                    "hours": 3.0 * note - 1,
                    "text": " ".join([*text, SIGNS[target], SIGNS[target]]),
                }
            )
    return pa.Table.from_pylist(stays), pa.Table.from_pylist(notes)


def corpus_of(stays, notes):
    return ReadNotes(notes, load_lexicon()).corpus(stays, keep_text=True)


@pytest.fixture(scope="session")
def ward():
    """Makes a corpus from `ward_tables`' arguments."""
    return lambda *arguments, **options: corpus_of(*ward_tables(*arguments, **options))


@pytest.fixture(scope="session")
def written():
    """Makes a corpus from one list of texts, or of (category, text), for each stay."""

    def make(*stays):
        notes = [
            {"stay_id": str(stay), "note_id": f"{stay}-{i}", "category": category, "hours": float(i), "text": text}
            for stay, own in enumerate(stays)
            for i, (category, text) in enumerate(("Nursing", note) if isinstance(note, str) else note for note in own)
        ]
        ids = [str(stay) for stay in range(len(stays))]
        return corpus_of(pa.table({"stay_id": ids, "patient_id": ids}), pa.Table.from_pylist(notes))

    return make


@pytest.fixture(scope="session")
def small():
    """Makes a model's settings for a fit that takes a moment."""

    def make(name, **changes):
        settings = MODELS[name].settings
        return settings.parse({key: value for key, value in (SMALL | changes).items() if key in settings.model_fields})

    return make


@pytest.fixture(scope="session")
def trained(ward, small):
    """Trains a small model on the ward."""

    def train(name, classes=(0, 1), seed=0, stays=None, options=None, **changes):
        settings, stays = small(name, **changes), ward(70, 0, classes) if stays is None else stays
        features = fit_features(name, settings, stays, seed)
        return train_model(
            name, settings, features, stays, ward(30, 1, classes), Classes(classes), seed, **(options or {})
        )

    return train


@pytest.fixture(scope="session")
def shuffled():
    """Shuffles a corpus's labels."""

    def shuffle(corpus):
        labels = np.random.default_rng(len(corpus)).permutation(corpus.stays["label"].to_numpy())
        return replace(corpus, stays=corpus.stays.drop_columns("label").append_column("label", [labels]))

    return shuffle


@pytest.fixture(scope="session")
def at_chance():
    """Tells whether the 99.7% interval of a model's AUROC covers a half."""

    def covers(model, test):
        auroc = score(model.predictions(test), test.stays, Classes([0, 1]), seed=0, level=0.997)["models"][model.name][
            "auroc"
        ]
        return auroc["low"] < 0.5 < auroc["high"]

    return covers
