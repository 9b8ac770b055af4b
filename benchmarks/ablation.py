"""python benchmarks/ablation.py FOLDER [--seeds 11,12] [--folds 5] [--encoder MODEL] [--forms graph,trees]

The default model against the baselines, and what each of its parts earns. FOLDER is what `clinray prepare` wrote, for
any task. Each seed has the folds of `clinray train --folds 5 --seed N`; `--folds 0` takes the cohort's own split.
"""

import argparse
import tempfile

import numpy as np
import pyarrow as pa

from clinray.options.risk import TrainOptions
from clinray.records.files.storage import Location
from clinray.records.schema import HOUR
from clinray.records.sources.registry import open_source
from clinray.report.terminal import score_lines
from clinray.risk.evaluation.metrics import score
from clinray.risk.features.context import ReadNotes
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.runs import owners_of
from clinray.risk.outcomes.classes import Classes
from clinray.risk.settings import MODELS
from clinray.steps.steps import InProcess, Step
from clinray.studies.design import designed
from clinray.studies.fits import Fit
from clinray.studies.planning import plan_study
from clinray.text.clinical.lexicon import load_lexicon

PLUS, WIDE = "tm-hgnn-plus", {"graph": False}
FORMS = {
    PLUS: (PLUS, {}),
    "tfidf": ("tfidf", {}),
    "scikit-learn": ("ablation:scikit_learn", {}),
    "no graph": (PLUS, WIDE),
    **{
        f"no graph, no {part}": (PLUS, WIDE | {part: False})
        for part in ("characters", "severity", "trees", "cues", "negation")
    },
    "no graph, no openings": (PLUS, WIDE | {"opening_words": None}),
    "no graph, no recency": (PLUS, WIDE | {"recency_hours": None}),
    "no graph, no phrases": (PLUS, WIDE | {"phrase_weight": 0}),
    "no graph, notes alone": (PLUS, WIDE | {"inputs": "notes"}),
    "no graph, numbers alone": (PLUS, WIDE | {"inputs": "numbers"}),
    "encoder": (PLUS, {"encoder": True}),
    "no graph, encoder": (PLUS, WIDE | {"encoder": True}),
    "values as nodes": (PLUS, {"inputs": "notes"}),
}


def scikit_learn():
    """TF-IDF over words and characters, and logistic regression with a cross-validated penalty."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline, make_union

    shared = {"sublinear_tf": True, "min_df": 2, "dtype": np.float32}
    both = make_union(TfidfVectorizer(**shared), TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), **shared))
    return make_pipeline(
        both, GridSearchCV(LogisticRegression(max_iter=300), {"C": [0.5, 5, 50]}, scoring="neg_log_loss", cv=3)
    )


def with_values_as_notes(corpus: Corpus, train: np.ndarray) -> Corpus:
    """Each value is a word: its variable and its fifth among the `train` stays'. A note is one hour of one panel, vital
    signs or labs, so the hypergraph gets a hyperedge for each of those, and one for each panel."""
    events, stays = corpus.events, owners_of(corpus.events.offsets)
    words, panels = np.empty((2, len(stays)), object)
    for number in np.unique(events.variables):
        own = events.variables == number
        learnt = events.values[own & train[stays]]
        fifths = np.searchsorted(np.quantile(learnt, [0.2, 0.4, 0.6, 0.8]) if len(learnt) else [], events.values[own])
        words[own] = [f"v{number}q{fifth}" for fifth in fifths]
        panels[own] = "Vital signs" if len(learnt) > 4 * train.sum() else "Labs"
    hours = np.ceil((events.times - events.origins[stays]) / HOUR)
    rows = pa.table({"stay": stays, "category": list(panels), "hours": hours, "word": list(words)}).to_pandas()
    added = (
        rows.groupby(["stay", "category", "hours"]).word.agg(" ".join).rename("text").reset_index().assign(note_id="")
    )
    written = corpus.notes.select(["note_id", "category", "hours", "text"]).append_column(
        "stay", [owners_of(corpus.stay_offsets)]
    )
    notes = pa.concat_tables([written, pa.Table.from_pandas(added)], promote_options="permissive")
    notes = notes.sort_by([("stay", "ascending"), ("hours", "ascending")])
    return ReadNotes(
        notes.append_column("stay_id", corpus.stays["stay_id"].take(notes["stay"])), corpus.lexicon
    ).corpus(corpus.stays)


def applies(form: str, corpus: Corpus, outcome, encoder: str | None) -> bool:
    needs = {
        "encoder": encoder,
        "alone": corpus.has_numbers,
        "as nodes": corpus.events,
        "cues": pa.types.is_list(corpus.stays["label"].type),
        "recency": len(corpus.notes) > len(corpus),
        "scikit-learn": isinstance(outcome, Classes) and not corpus.has_numbers,
    }
    return all(has for ending, has in needs.items() if form.endswith(ending))


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--seeds", default="11,12")
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--encoder")
    parser.add_argument("--forms", default="", help="only those whose names end in one of these")
    arguments, tables = parser.parse_args(), []
    forms = {
        form: (
            name,
            MODELS[name].settings.parse(changes | {"encoder": arguments.encoder} if "encoder" in changes else changes),
        )
        for form, (name, changes) in FORMS.items()
        if form.endswith(tuple(arguments.forms.split(",")))
    }
    lineup = {
        "ablation:text": MODELS["ablation:text"].settings(),
        PLUS: MODELS[PLUS].settings(encoder=arguments.encoder),
    }
    for seed in map(int, arguments.seeds.split(",")):
        options = TrainOptions(folds=arguments.folds or None, seed=seed)
        with tempfile.TemporaryDirectory() as folder:
            source, work = open_source(Location.of(arguments.folder)), Location.of(folder)
            design = designed(InProcess(work), source, plan_study(source, options), options, lineup, load_lexicon())
            outcome, features = design.study.outcome, {}
            for form, (name, settings) in forms.items():
                for fold, split in enumerate(
                    design.folds if applies(form, design.corpus, outcome, arguments.encoder) else []
                ):
                    fit, corpus = (
                        Fit(name, settings, outcome, split, seed, fold, Step(work / "fit"), label=form),
                        design.corpus,
                    )
                    if is_other := form.endswith("as nodes"):
                        corpus = with_values_as_notes(corpus, split != "test")
                    if (key := (fit.feature_key, is_other)) not in features:
                        features[key] = fit.features(corpus, seed)
                    fit.run(corpus, features[key], gpus=0)
                    tables.append(fit.step.table("predictions"))
    comparator = design.study.question.comparator
    stays = design.corpus.stays.select(["stay_id", "patient_id", "label", *filter(None, [comparator])])
    print(
        design.study.headline(),
        *score_lines(score(pa.concat_tables(tables), stays, outcome, 0, comparator=comparator)),
        sep="\n",
    )


if __name__ == "__main__":
    main()
