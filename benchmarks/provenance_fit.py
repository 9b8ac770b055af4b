"""Fit the cascade's scorers, and measure them on each set of links with weights that were fitted without that set.

    python benchmarks/provenance_fit.py [--data FOLDER] [--tracsum FOLDER] [--encoder NAME] [--write]

Beside each score stand the nearest sentence by TF-IDF and by BM25, each with the cut-off that does best on that very
set. Two made-up sets join every fitting, and are never scored: summaries set against another patient's chart, and
summaries that quote or condense MTSamples. `--write` saves the weights that are fitted on all the sets.
"""

import argparse
import json
from dataclasses import asdict, dataclass, replace
from importlib.resources import files
from pathlib import Path
from random import Random

import numpy as np
import pyarrow as pa
from provenance_baselines import BASELINES, best_f1
from provenance_corpus import CHARTS, add_data_option, made_up, read_set, transcriptions
from scipy.special import expit

from clinray.provenance.cascade import features, linking, meaning, quoting
from clinray.provenance.cascade.learning import by_summary, examples, labels, links_of
from clinray.provenance.cascade.scorers import Scorers, fit
from clinray.provenance.chart import read_charts
from clinray.provenance.evaluation.gold import of_annotated
from clinray.provenance.evaluation.scores import link_scores
from clinray.provenance.links import links_table
from clinray.provenance.settings import CascadeSettings
from clinray.records.columns import with_column
from clinray.records.schema import MATCHES, is_summary
from clinray.text.segment.sections import headings
from clinray.text.vectors.encoders import Embeddings, Encoder
from clinray.text.vectors.loading import load_encoder

SETTINGS = CascadeSettings()
EXAMPLES_PER_SET = 3000  # what each set weighs, against the pull of the weights towards 0
MADE_UP = 2  # what the made-up summaries weigh, in sets
STRANGERS = 0.25  # sentences with no source, for each that has one


@dataclass(frozen=True)
class Linked:
    admissions: list[pa.Table]
    gold: pa.Table
    charts: list[linking.Evidence]

    @classmethod
    def of(cls, admissions: list[pa.Table], gold: pa.Table, encoder: Encoder | None = None) -> "Linked":
        judged = {row["summary_note_id"] for row in gold.to_pylist()}
        kept = [
            notes.filter(~np.asarray(is_summary(notes["category"])) | np.isin(notes["note_id"], list(judged)))
            for notes in admissions
        ]
        charts = [chart for notes in kept for chart in read_charts(notes, headings())]
        return cls(kept, gold, [linking.prepare(chart, encoder and Embeddings(encoder)) for chart in charts])

    def links(self, scorers: Scorers, encoded: bool = False, settings: CascadeSettings = SETTINGS) -> pa.Table:
        charts = (each if encoded else replace(each, similarities=None) for each in self.charts)
        return of_annotated(
            pa.concat_tables(links_table(each.chart, linking.link(each, settings, scorers)) for each in charts),
            self.gold,
        )


def firsts(evidence: linking.Evidence) -> np.ndarray:
    return evidence.described.features[evidence.candidates[:, 0] >= 0, 0]


def strangers(sets: list[Linked]) -> np.ndarray:
    """The features of each summary's first candidates in the chart of the admission before."""
    found = []
    for own in sets:
        for ours, theirs in list(zip(own.admissions[1:], own.admissions, strict=False))[
            :: 1 + len(own.admissions) // 30
        ]:
            summaries = with_column(
                ours := ours.filter(is_summary(ours["category"])), "time", pa.nulls(len(ours), ours["time"].type)
            )
            sources = theirs.filter(~np.asarray(is_summary(theirs["category"])))
            if set(sources["text"].to_pylist()).isdisjoint(own_texts(own, summaries)):
                for chart in read_charts(pa.concat_tables([sources, summaries]), headings()):
                    evidence = linking.prepare(chart, None)
                    found.append(firsts(evidence))
    return np.concatenate(found)


def own_texts(linked: Linked, summaries: pa.Table) -> list[str]:
    return next(notes for notes in linked.admissions if notes["admission_id"][0] == summaries["admission_id"][0])[
        "text"
    ].to_pylist()


def balanced(parts: list[tuple[np.ndarray, ...]], shares: list[float]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    counts = [
        np.full(len(right), share * EXAMPLES_PER_SET / max(len(right), 1))
        for (_, right), share in zip(parts, shares, strict=True)
    ]
    return *(np.concatenate(column) for column in zip(*parts, strict=True)), np.concatenate(counts)


def quoting_examples(linked: Linked, scorers: Scorers) -> tuple[np.ndarray, np.ndarray]:
    """Each sentence that could be taken as fragments, and by how much its link F1 would gain."""
    known, inputs, gains = by_summary(linked.gold), [], []
    for evidence in linked.charts:
        whole = linking.whole_links(replace(evidence, similarities=None), SETTINGS, scorers)
        for at, wording in enumerate(evidence.wordings):
            if linking.may_quote(wording, SETTINGS) and (rows := links_of(evidence, at, known)):
                gold = pa.Table.from_pylist(rows, MATCHES)
                both = (link_scores(links_table(evidence.chart, own), gold) for own in (wording.fragments, whole[at]))
                inputs.append(evidence.quoting[at])
                gains.append(next(both)["link_f1"] - next(both)["link_f1"])
    return np.array(inputs).reshape(-1, len(quoting.FEATURES)), np.array(gains)


def meaning_examples(linked: Linked, scorers: Scorers) -> tuple[np.ndarray, np.ndarray]:
    known, inputs, right = by_summary(linked.gold), [], []
    for evidence in linked.charts:
        odds, found = linking.source_odds(replace(evidence, similarities=None), scorers), labels(evidence, known)
        asked = ~np.isnan(found + evidence.similarities)
        inputs.append(meaning.describe_meaning(odds, evidence.similarities)[asked])
        right.append(found[asked])
    return np.concatenate(inputs), np.concatenate(right)


def fit_scorers(sets: list[Linked], quotations: Linked, encoded: bool, others: Scorers) -> Scorers:
    own = [np.concatenate(list(map(firsts, each.charts))) for each in sets]
    parts = [
        (inputs, np.full(len(inputs), side))
        for side, found in enumerate(([strangers([each]) for each in sets], own))
        for inputs in found
    ]
    sourced = fit(features.FEATURES, *balanced(parts, [STRANGERS] * len(sets) + [1] * len(sets)), pull=100)
    source = fit(features.FEATURES, *balanced([examples(each.charts, each.gold) for each in sets], [1] * len(sets)))
    scorers = replace(others, sourced=sourced, source=source)
    parts = [quoting_examples(each, scorers) for each in [*sets, quotations]]
    inputs, gains, counts = balanced(parts, [1] * len(sets) + [MADE_UP])
    scorers = replace(scorers, quoting=fit(quoting.FEATURES, inputs, gains > 0, abs(gains) * counts, pull=30))
    if not encoded:
        return scorers
    parts = [meaning_examples(each, scorers) for each in sets]
    return replace(scorers, meaning=fit(meaning.FEATURES, *balanced(parts, [1] * len(sets)), pull=1))


def calibration(linked: Linked, scorers: Scorers) -> str:
    """Of the candidates that are linked: their mean chance, and the share that are sources."""
    known = by_summary(linked.gold)
    right = np.concatenate([labels(each, known).ravel() for each in linked.charts])
    chances = np.concatenate(
        [expit(linking.source_odds(replace(each, similarities=None), scorers)).ravel() for each in linked.charts]
    )
    kept = (chances >= SETTINGS.threshold) & ~np.isnan(right)
    return f"{chances[kept].mean():.2f} / {right[kept].mean():.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_data_option(parser)
    parser.add_argument("--tracsum", type=Path, help="the folder that provenance_tracsum.py wrote")
    parser.add_argument("--encoder", help="also fit and score the stage that uses this model")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    encoder = arguments.encoder and load_encoder(arguments.encoder)
    folders = [arguments.data / "drafts", CHARTS / "development", arguments.tracsum, arguments.data / "quotesum"]
    sets = {folder.name: Linked.of(*read_set(folder), encoder) for folder in folders if folder}
    quotations = Linked.of(*made_up(transcriptions(arguments.data), 300, Random(0)))
    file = Path(str(files("clinray.provenance.cascade").joinpath("weights.json")))
    saved = Scorers(**json.loads(file.read_text()))
    whole = fit_scorers(list(sets.values()), quotations, bool(encoder), saved)

    columns = ("left out", "never quoting", "shipped", "with encoder", *BASELINES, "chance / right")
    print(f"{'link F1':<12}", *(f"{column:>14}" for column in columns))
    for name, linked in sets.items():
        others = [sets[other] for other in sets if other != name]
        scorers = fit_scorers(others, quotations, bool(encoder), saved)
        tried = ((scorers,), (scorers, False, CascadeSettings(quoting=1)), (whole,), (whole, bool(encoder)))
        scores = [link_scores(linked.links(*each), linked.gold)["link_f1"] for each in tried]
        scores += [best_f1(baseline, linked.admissions, linked.gold) for baseline in BASELINES.values()]
        print(
            f"{name:<12}", *(f"{score:>14.3f}" for score in scores), f"{calibration(linked, scorers):>14}", flush=True
        )
    if arguments.write:
        file.write_text(json.dumps(asdict(whole), indent=2) + "\n")


if __name__ == "__main__":
    main()
