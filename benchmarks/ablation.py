"""python benchmarks/ablation.py FOLDER [--seeds N]

What each part of tm-hgnn-plus earns, over five folds by patient. FOLDER holds the tables that `clinray prepare` wrote.
Each seed has its own folds: those of `clinray train --folds 5 --seed N`.
"""

import argparse
from pathlib import Path

import pyarrow as pa
from evidence import read

from clinray.report.terminal import score_lines
from clinray.risk.cohort.splits import SPLITS, folds_of
from clinray.risk.evaluation.metrics import score
from clinray.risk.learning import feature_key, fit_features, train_model
from clinray.risk.settings import MODELS
from clinray.risk.tasks.classes import Classes

WIDE = {"graph": False, "epochs": 1}
FORMS = {
    "tfidf": ("tfidf", {}),
    "tfidf, new text only": ("tfidf", {"new_text_only": True}),
    "tm-hgnn-plus": ("tm-hgnn-plus", {}),
    "without the graph": ("tm-hgnn-plus", WIDE),
    "  and without severity": ("tm-hgnn-plus", WIDE | {"severity": False}),
    "  and without recency": ("tm-hgnn-plus", WIDE | {"recency_hours": None}),
    "  and without openings": ("tm-hgnn-plus", WIDE | {"opening_words": None}),
    "  and without numbers": ("tm-hgnn-plus", WIDE | {"number_weight": 0}),
    "  and without phrases": ("tm-hgnn-plus", WIDE | {"phrase_weight": 0}),
    "  and without negation": ("tm-hgnn-plus", WIDE | {"negation": False}),
    "  and new text only": ("tm-hgnn-plus", WIDE | {"new_text_only": True}),
}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    corpus = read(arguments.folder)
    classes, predictions = sorted(corpus.stays["label"].unique().to_pylist()), []
    stays = corpus.stays.select(["stay_id", "patient_id", "label"]).append_column("digest", [corpus.digests()])
    for seed in range(arguments.seeds):
        for fold, split in enumerate(folds_of(stays, 5, seed)):
            (train, val, test), features = (corpus.take(split == side) for side in SPLITS), {}
            for form, (name, changes) in FORMS.items():
                settings = MODELS[name].settings.parse(changes)
                if (key := feature_key(name, settings)) not in features:
                    features[key] = fit_features(name, settings, train, seed)
                own = train_model(name, settings, features[key], train, val, Classes(classes), seed).predictions(
                    test, seed, fold
                )
                predictions.append(own.drop_columns("model").append_column("model", pa.repeat(form, len(own))))
    print(*score_lines(score(pa.concat_tables(predictions), stays.drop_columns("digest"), classes, 0)), sep="\n")


if __name__ == "__main__":
    main()
