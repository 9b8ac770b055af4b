"""The default method. No one scale suits all text, so each summary sentence takes the first of these that fits:

1. It stands word for word in a source: `copied`, from the earliest note that has it.
2. Most of its tokens line up with one source sentence: `edited`.
3. It is a string of quotations, in a stretch of the summary that is little reworded: each is `copied`.
4. One or a few source sentences hold enough of its rarer terms: `paraphrased`, from each of them.
5. An encoder, if there is one, finds that a shortlisted sentence means the same: `paraphrased`.

Links that are adjacent on both sides are then joined into passages, which is how physicians mark them.
"""

import math
from dataclasses import dataclass
from itertools import chain

import numpy as np

from clinray.provenance.cascade.meaning import similarities
from clinray.provenance.cascade.shortlist import Shortlists, shortlist
from clinray.provenance.cascade.wording import Wording, compare_wording
from clinray.provenance.chart import Chart
from clinray.provenance.links import LEAST_EDIT, PARAPHRASED, Link
from clinray.provenance.settings import CascadeSettings
from clinray.text.segment.sentences import Prose
from clinray.text.vectors.encoders import Embeddings

_LEAST_QUOTED = 0.4  # of the content words of a string of quotations
# Rewording counts 1 for each fragment. Fragments spliced from several notes are the mark of pasting, not of rewording.
_PER_NEW_WORD, _PER_SPLICE, _HABIT = 0.75, -6, 0.6
_FULL_VOICE = 12  # tokens; a shorter sentence says less about its writer's habit
_USUAL_WEIGHT = 35  # of a sentence's terms; a further source must add a larger share of a lighter sentence
_HIGHEST_BAR = 0.7  # so that a sentence of a few common words can still have a source


@dataclass(frozen=True)
class Evidence:
    """All that is known of a chart's summary sentences, its statements, before any setting is applied."""

    chart: Chart
    shortlists: Shortlists
    wordings: list[Wording]
    similarities: np.ndarray  # float64[statements, shortlist], all 0 without an encoder


def prepare(chart: Chart, embeddings: Embeddings | None) -> Evidence:
    shortlists = shortlist(chart)
    wordings = compare_wording(chart, shortlists)
    if embeddings is None:
        return Evidence(chart, shortlists, wordings, np.zeros(shortlists.candidates.shape))
    unsettled = np.array([wording.copy is None for wording in wordings], bool)
    return Evidence(chart, shortlists, wordings, similarities(chart, shortlists, unsettled, embeddings))


def link(evidence: Evidence, settings: CascadeSettings) -> list[Link]:
    return join(evidence.chart.prose, link_statements(evidence, settings))


def link_statements(evidence: Evidence, settings: CascadeSettings) -> list[list[Link]]:
    """Each statement's links, not yet joined into passages."""
    paraphrases, links = _paraphrases(evidence, settings), []
    rewordings = _rewordings(evidence, paraphrases)
    for wording, paraphrase, rewording in zip(evidence.wordings, paraphrases, rewordings, strict=True):
        near = wording.near_copy if wording.near_copy and wording.near_copy.score >= LEAST_EDIT else None
        if wording.copy:
            links.append([wording.copy])
        elif near and near.score >= settings.edit_similarity:
            links.append([near])
        elif rewording < settings.rewording and wording.quoted >= _LEAST_QUOTED and len(wording.fragments) > bool(near):
            links.append(list(wording.fragments))
        elif near:
            links.append([near if link[:4] == near[:4] else link for link in paraphrase] or [near])
        else:
            links.append(paraphrase)
    return links


def _paraphrases(evidence: Evidence, settings: CascadeSettings) -> list[list[Link]]:
    """The source sentences that each statement would be credited to, if it were reworded."""
    shortlists, prose = evidence.shortlists, evidence.chart.prose
    # By chance, some sentence of a chart of N shares terms worth log N with any statement. A source must beat that.
    chance = math.log(1 + shortlists.distinct) / shortlists.totals.clip(1e-9)
    first = (settings.significance * chance).clip(settings.overlap, max(_HIGHEST_BAR, settings.overlap))
    further = settings.further_overlap * np.sqrt(_USUAL_WEIGHT / shortlists.totals.clip(1e-9))
    paraphrases = []
    for statement, wording in enumerate(evidence.wordings):
        bars, similarity = (first[statement], further[statement]), evidence.similarities[statement]
        places = [] if wording.copy else shortlists.cover(statement, prose.notes, *bars).tolist()
        if not places and similarity.max() >= settings.encoder_similarity:
            places = [int(similarity.argmax())]
        tokens = prose.tokens_of(evidence.chart.first_statement + statement)
        scored = (
            (shortlists.candidates[statement, at], max(shortlists.overlap[statement, at], similarity[at]))
            for at in places
        )
        paraphrases.append(
            sorted(Link(*tokens, *prose.tokens_of(source), score, PARAPHRASED) for source, score in scored)
        )
    return paraphrases


def _rewordings(evidence: Evidence, paraphrases: list[list[Link]]) -> np.ndarray:
    """How far each statement is from a string of quotations, mixed with its neighbours': writers keep to a habit."""
    prose, first, own = evidence.chart.prose, evidence.chart.first_statement, np.zeros(len(paraphrases))
    for statement, (wording, paraphrase) in enumerate(zip(evidence.wordings, paraphrases, strict=True)):
        drawn_on = {prose.note_of(link.source_start) for link in paraphrase} | wording.surely_quoted
        splices = max(len(drawn_on & {prose.note_of(link.source_start) for link in wording.fragments}) - 1, 0)
        own[statement] = max(len(wording.fragments), 1) + _PER_NEW_WORD * wording.new_words + _PER_SPLICE * splices
    sums = np.stack([own, np.ones(len(own))]) * np.diff(prose.bounds[first:]).clip(max=_FULL_VOICE)  # [2, statements]
    together = np.diff(prose.notes[first:]) == 0
    nearby = sums.copy()
    nearby[:, 1:] += sums[:, :-1] * together
    nearby[:, :-1] += sums[:, 1:] * together
    return own + _HABIT * (nearby[0] / nearby[1] - own)


def join(prose: Prose, statements: list[list[Link]]) -> list[Link]:
    """Join links that follow one another on both sides. A passage's kind is that of its least literal part."""

    def unbroken(token: int) -> bool:
        before, after = prose.sentence_of[token - 1 : token + 1].tolist()
        return prose.notes[before] == prose.notes[after] and prose.headings[before] == prose.headings[after]

    # A sentence with several sources would be credited whole to the one that its neighbour happens to follow.
    shared = {link for links in statements if len(links) > 1 for link in links if link.kind == PARAPHRASED}
    passages: list[Link] = []
    for link in chain.from_iterable(statements):
        last = passages[-1] if passages else None
        adjacent = last is not None and (last.end, last.source_end) == (link.start, link.source_start)
        if last and adjacent and not shared & {last, link} and unbroken(link.start) and unbroken(link.source_start):
            score = last.score + (link.score - last.score) * (link.end - link.start) / (link.end - last.start)
            passages[-1] = Link(
                last.start, link.end, last.source_start, link.source_end, score, max(last.kind, link.kind)
            )
        else:
            passages.append(link)
    return passages
