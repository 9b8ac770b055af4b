"""The simple ways to link: each summary sentence to the one source sentence that is nearest by TF-IDF, or by BM25."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from clinray.provenance.chart import read_charts
from clinray.provenance.evaluation.gold import of_annotated
from clinray.provenance.evaluation.scores import link_scores
from clinray.provenance.links import LINKS, PARAPHRASED, Link, links_table
from clinray.text.segment.sections import headings

Baseline = Callable[[list[str], list[str]], np.ndarray]  # from statements and sources, float[statements, sources]
_WORD = r"(?u)\b\w+(?:\.\d+)?\b"
_K1, _B = 1.2, 0.75


def tfidf(statements: list[str], sources: list[str]) -> np.ndarray:
    vectors = TfidfVectorizer(token_pattern=_WORD, sublinear_tf=True).fit_transform(sources + statements)
    return (vectors[len(sources) :] @ vectors[: len(sources)].T).toarray()


def bm25(statements: list[str], sources: list[str]) -> np.ndarray:
    """Divided by the most that a statement's words could score, so that one cut-off serves for all."""
    counts = CountVectorizer(token_pattern=_WORD).fit_transform(sources + statements).astype(float)
    documents, asked = counts[: len(sources)].tocoo(), counts[len(sources) :] > 0
    lengths, holders = np.asarray(documents.sum(1))[:, 0], np.bincount(documents.col, minlength=counts.shape[1])
    weights = np.log1p((len(sources) - holders + 0.5) / (holders + 0.5))
    damping = _K1 * (1 - _B + _B * lengths[documents.row] / lengths.mean())
    documents.data = weights[documents.col] * documents.data * (_K1 + 1) / (documents.data + damping)
    return (asked @ documents.T).toarray() / (asked @ weights).clip(1e-9)[:, None]


BASELINES: dict[str, Baseline] = {"TF-IDF": tfidf, "BM25": bm25}


def nearest(baseline: Baseline, notes: pa.Table) -> pa.Table:
    """It is given clinray's own sentences, without headings and boilerplate."""
    tables = [LINKS.empty_table()]
    for chart in read_charts(notes, headings()):
        prose, first = chart.prose, chart.first_statement
        texts = list(map(prose.sentence, range(len(prose.notes))))
        if 0 < first < len(texts):
            scores = baseline(texts[first:], texts[:first])
            best = enumerate(zip(scores.argmax(1).tolist(), scores.max(1).tolist(), strict=True), first)
            links = [
                Link(*prose.tokens_of(at), *prose.tokens_of(source), score, PARAPHRASED) for at, (source, score) in best
            ]
            tables.append(links_table(chart, links))
    return pa.concat_tables(tables)


def best_f1(baseline: Baseline, admissions: list[pa.Table], gold: pa.Table) -> float:
    links = of_annotated(pa.concat_tables(nearest(baseline, notes) for notes in admissions), gold)
    cuts = np.quantile(links["score"], np.arange(0, 0.5, 0.05))
    return max(link_scores(links.filter(pc.field("score") >= cut), gold)["link_f1"] for cut in cuts)
