"""Link F1 of the default settings on folders of labelled links.

    python benchmarks/provenance_accuracy.py FOLDER... [--method dsprov] [--encoder NAME]

Beside it stand the nearest sentence by TF-IDF and by BM25, each with the cut-off that does best on that very set.
"""

import argparse
from pathlib import Path

import pyarrow as pa
from provenance_baselines import BASELINES, best_f1
from provenance_corpus import read_set

from clinray.provenance.evaluation.gold import of_annotated
from clinray.provenance.evaluation.scores import character_scores, link_scores
from clinray.provenance.methods import link, prepare
from clinray.provenance.settings import DEFAULT_METHOD, METHODS, NO_ENCODER, WORD2VEC, encoder_name
from clinray.text.vectors.loading import load_encoder
from clinray.text.vectors.word_vectors import train_word2vec


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--method", choices=METHODS, default=DEFAULT_METHOD)
    parser.add_argument("--encoder")
    arguments = parser.parse_args()
    method, name = arguments.method, encoder_name(arguments.method, arguments.encoder)
    columns = ("link F1", *BASELINES, "precision", "recall", "summary ch", "source ch")
    print(f"{'':<12}", *(f"{column:>10}" for column in columns))
    for folder in arguments.folders:
        admissions, gold = read_set(folder)
        if name == WORD2VEC:
            encoder = train_word2vec(pa.concat_tables(admissions)["text"], seed=0)
        else:
            encoder = None if name == NO_ENCODER else load_encoder(name)
        links = pa.concat_tables(link(prepare(notes, method, encoder), METHODS[method]()) for notes in admissions)
        links = of_annotated(links, gold)
        scores = link_scores(links, gold) | character_scores(links, gold)
        simple = [best_f1(baseline, admissions, gold) for baseline in BASELINES.values()]
        rest = [scores[key] for key in ("link_precision", "link_recall", "summary_character_f1", "source_character_f1")]
        print(f"{folder.name:<12}", *(f"{score:>10.3f}" for score in (scores["link_f1"], *simple, *rest)))


if __name__ == "__main__":
    main()
