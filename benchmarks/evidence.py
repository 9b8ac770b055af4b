"""python benchmarks/evidence.py FOLDER

How faithful the evidence is, and what it costs. FOLDER holds the tables that `clinray prepare` wrote, for any task.

Faithfulness: on the test stays, the 5% of words that raise the score most are deleted, and the mean fall in log odds is
divided by the mean distance that it moves when as many random words of like frequency are deleted instead. Cost: a warm
prediction of one stay from Python, with its evidence, over one without.
"""

import argparse
import time
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy.special import logit

from clinray.api.prediction import Predictor
from clinray.records.schema import hours_between
from clinray.risk.evidence import explained
from clinray.risk.features.context import ReadNotes
from clinray.risk.features.corpus import Corpus
from clinray.risk.learning import fit_features, train_model
from clinray.risk.model import Model
from clinray.risk.outcomes.classes import Classes
from clinray.risk.settings import MODELS
from clinray.text.clinical.lexicon import load_lexicon

SHARE, TIMED_STAYS = 0.05, 60


def read(folder: Path) -> Corpus:
    stays, notes = (pq.read_table(folder / f"{name}.parquet") for name in ("stays", "notes"))
    stays = stays.filter(pc.field("admission_id").isin(notes["admission_id"].unique()))
    rows = pc.index_in(notes["admission_id"], stays["admission_id"])
    notes = notes.append_column("stay_id", stays["stay_id"].take(rows)).append_column("row", rows)
    notes = notes.append_column("hours", hours_between(stays["start"].take(rows), notes["time"]))
    notes = notes.sort_by([("row", "ascending"), ("time", "ascending")])
    return ReadNotes(notes, load_lexicon()).corpus(stays, keep_text=True)


def faithfulness(model: Model, test: Corpus, frequencies: np.ndarray) -> tuple[float, float]:
    """The mean fall without the strongest words, and the mean distance moved without random ones."""
    weights, random = next(model.explain(test)[1])[1].tokens, np.random.default_rng(0)
    strongest, matched = np.zeros((2, len(weights)), bool)
    rarity = np.log1p(frequencies[test.tokens])
    for start, end in pairwise(test.token_offsets):
        top = start + np.argsort(-weights[start:end], kind="stable")[: max(round(SHARE * (end - start)), 1)]
        strongest[top] = True
        for token in top:  # One of the stay's other words, within about a factor of two in frequency if there is one.
            distance = np.abs(rarity[start:end] - rarity[token]).clip(np.log(2)) + random.random(end - start) / 100
            matched[start + np.argmin(distance + 100 * (strongest[start:end] | matched[start:end]))] = True
    before = model.probabilities(test)
    shown = np.arange(len(test)), np.full(len(test), 1) if before.shape[1] == 2 else before.argmax(axis=1)

    def change(deleted: np.ndarray) -> np.ndarray:
        kept = np.flatnonzero(~deleted)
        offsets = np.searchsorted(kept, test.note_offsets)
        without = replace(test, tokens=test.tokens[kept], absent=test.absent[kept], note_offsets=offsets)
        return logit(model.probabilities(without)[shown]) - logit(before[shown])

    return -change(strongest).mean(), np.abs(change(matched)).mean()


def cost(model: Model, test: Corpus) -> tuple[float, float]:
    """The median seconds of a prediction, and of one with its evidence."""
    predictor, seconds = Predictor(model), []
    for row in range(min(len(test), TIMED_STAYS)):
        stay = test.take([row])
        notes = stay.notes.select(["category", "time", "text"])
        start = time.perf_counter()
        predictor.predict(notes)
        between = time.perf_counter()
        read = ReadNotes(stay.notes.append_column("stay_id", ids(stay)), model.lexicon)
        corpus = read.corpus(stay.stays, keep_text=True)
        explained(model, corpus, read)
        seconds.append([between - start, time.perf_counter() - start])
    return tuple(np.median(seconds, axis=0))


def ids(stay: Corpus) -> pa.Array:
    return pa.repeat(stay.stays["stay_id"][0], len(stay.notes))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    corpus = read(parser.parse_args().folder)
    train, val, test = (corpus.take(corpus.stays["split"].to_numpy() == side) for side in ("train", "val", "test"))
    classes = sorted(corpus.stays["label"].unique().to_pylist())
    print(f"{'model':<14}{'fall':>8}{'random':>8}{'ratio':>8}{'plain ms':>12}{'explained':>11}{'ratio':>8}")
    for name in ("tfidf", "tm-hgnn", "tm-hgnn-plus"):
        settings = MODELS[name].settings()
        model = train_model(name, settings, fit_features(name, settings, train, 0), train, val, Classes(classes), 0)
        model.about = {"task": "label", "window_hours": "all", "protocol": "default"}
        (fall, moved), (plain, told) = faithfulness(model, test, train.word_counts()), cost(model, test)
        times = f"{plain * 1e3:>12.1f}{told * 1e3:>11.1f}{told / plain:>8.1f}"
        print(f"{name:<14}{fall:>8.3f}{moved:>8.3f}{fall / moved:>8.1f}{times}", flush=True)


if __name__ == "__main__":
    main()
