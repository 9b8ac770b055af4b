"""The paper's method (Landes et al. 2023): word mover flows between clusters of words that are alike and near.

Each summary is matched with each source. Forwards, every cluster of the summary takes the source's cluster to which it
sends most; backwards, every cluster of the source does likewise. A match spans the words of the two clusters that
exchange flow. Matches that overlap on both sides are merged and their flows added, and the strongest are kept.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from rapidfuzz.distance import Indel

from clinray.errors import InputError
from clinray.provenance.chart import Chart
from clinray.provenance.dsprov.clustering import cluster_words
from clinray.provenance.dsprov.word_mover import Flows, Words, word_flows
from clinray.provenance.links import COPIED, EDITED, LEAST_EDIT, PARAPHRASED, Link
from clinray.provenance.settings import DsprovSettings
from clinray.text.clinical.stems import terms_of
from clinray.text.vectors.encoders import Embeddings


@dataclass(frozen=True)
class Evidence:
    chart: Chart
    words: dict[int, Words]  # by note; one without tokens is left out
    flows: dict[int, dict[int, Flows]]  # by summary, then source


def prepare(chart: Chart, embeddings: Embeddings | None) -> Evidence:
    if embeddings is None:
        raise InputError("dsprov needs an encoder: word2vec, a file of word vectors, or a model")
    prose, lemmas = chart.prose, dict[tuple[str, ...], int]()
    lemma_of = np.array([lemmas.setdefault(terms_of(word) or (word,), len(lemmas)) for word in prose.tokens.words])
    vectors, words = embeddings.of(prose, range(len(prose.notes))), {}
    for note in np.unique(prose.notes).tolist():
        sentences, (first, last) = prose.sentences_in(note), prose.tokens.offsets[note : note + 2]
        content = prose.content[first:last]
        kept = np.flatnonzero(content | ~content.any())
        words[note] = Words(
            tokens=first + kept,
            positions=kept / (last - first),
            vectors=np.concatenate(vectors[sentences.start : sentences.stop])[kept],
            bins=np.unique(lemma_of[prose.tokens.ids[first + kept]], return_inverse=True)[1],
        )
    summaries = {note: words[note].histogram() for note in chart.summaries if note in words}
    flows: dict[int, dict[int, Flows]] = {summary: {} for summary in summaries}
    for source in words.keys() - summaries.keys():
        histogram = words[source].histogram()
        for summary in summaries:
            flows[summary][source] = word_flows(summaries[summary], histogram)
    return Evidence(chart, words, flows)


def link(evidence: Evidence, settings: DsprovSettings) -> list[Link]:
    """Each summary's strongest matches, strongest first. The score is the flow, which is at most 1."""
    pieces, ids, links = {}, evidence.chart.prose.tokens.ids, []
    for note, words in evidence.words.items():
        alpha = settings.summary_alpha if note in evidence.flows else settings.source_alpha
        threshold = settings.summary_threshold if note in evidence.flows else settings.source_threshold
        pieces[note] = _pieces(words, cluster_words(words.vectors, words.positions, alpha, threshold))
    for summary, sources in evidence.flows.items():
        matches = [
            (-flow, *span)
            for source, flows in sources.items()
            for span, flow in zip(
                *(part.tolist() for part in _match(pieces[summary], pieces[source], flows)), strict=True
            )
        ]
        for minus_flow, start, end, source_start, source_end in sorted(matches)[: settings.keep]:
            similarity = Indel.normalized_similarity(ids[start:end].tolist(), ids[source_start:source_end].tolist())
            kind = COPIED if similarity == 1 else EDITED if similarity >= LEAST_EDIT else PARAPHRASED
            links.append(Link(start, end, source_start, source_end, min(-minus_flow, 1.0), kind))
    return links


def _pieces(words: Words, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The words by bin: where each bin begins, int64[bins + 1], and their clusters and tokens, each int64[n]."""
    order = np.argsort(words.bins, kind="stable")
    return np.concatenate([[0], np.cumsum(np.bincount(words.bins))]), clusters[order], words.tokens[order]


def _match(summary: tuple, source: tuple, flows: Flows) -> tuple[np.ndarray, np.ndarray]:
    spans, amounts = _pair_clusters(summary, source, flows.summary_bins, flows.source_bins, flows.amounts)
    while True:  # A merged match is wider than its parts, and may reach another.
        count = len(amounts)
        spans, amounts = _merge(spans, amounts)
        if len(amounts) == count:
            return spans, amounts


@njit(cache=True)
def _pair_clusters(
    summary: tuple, source: tuple, bins: np.ndarray, source_bins: np.ndarray, amounts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Both directions' matches: their token spans, int64[matches, 4], and half of each one's flow."""
    (edges, clusters, tokens), (source_edges, source_clusters, source_tokens) = summary, source
    between = np.zeros((clusters.max() + 1, source_clusters.max() + 1), np.float32)
    count, source_count = between.shape
    spans = np.empty((count + source_count, 4), np.int64)
    spans[:, ::2], spans[:, 1::2] = 1 << 62, 0
    forward, backward = np.zeros(count, np.int64), np.zeros(source_count, np.int64)
    for widening in (False, True):
        for flow in range(len(amounts)):
            ours = range(edges[bins[flow]], edges[bins[flow] + 1])
            theirs = range(source_edges[source_bins[flow]], source_edges[source_bins[flow] + 1])
            for a in ours:
                for b in theirs:
                    row, column = clusters[a], source_clusters[b]
                    if not widening:
                        between[row, column] += amounts[flow] / (len(ours) * len(theirs))
                        continue
                    if forward[row] == column:
                        _widen(spans[row], tokens[a], tokens[a] + 1, source_tokens[b], source_tokens[b] + 1)
                    if backward[column] == row:
                        _widen(spans[count + column], tokens[a], tokens[a] + 1, source_tokens[b], source_tokens[b] + 1)
        forward, backward = between.argmax(axis=1), between.argmax(axis=0)
    flows = np.array([between[row, forward[row]] for row in range(count)])
    flows = np.append(flows, np.array([between[backward[column], column] for column in range(source_count)]))
    return spans[flows > 0], flows[flows > 0].astype(np.float64) / 2


@njit(inline="always")
def _widen(span: np.ndarray, start: int, end: int, source_start: int, source_end: int) -> None:
    span[0], span[1] = min(span[0], start), max(span[1], end)
    span[2], span[3] = min(span[2], source_start), max(span[3], source_end)


@njit(cache=True)
def _merge(spans: np.ndarray, flows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One sweep along the summary, in which each match takes in the later ones that overlap it on both sides."""
    order = np.argsort(spans[:, 0], kind="mergesort")
    spans, flows, kept = spans[order], flows[order], np.ones(len(flows), np.bool_)
    for match in range(len(flows)):
        other = match + 1
        while kept[match] and other < len(flows) and spans[other, 0] < spans[match, 1]:
            if kept[other] and spans[other, 2] < spans[match, 3] and spans[match, 2] < spans[other, 3]:
                _widen(spans[match], spans[other, 0], spans[other, 1], spans[other, 2], spans[other, 3])
                flows[match] += flows[other]
                kept[other] = False
            other += 1
    return spans[kept], flows[kept]
