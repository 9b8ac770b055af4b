"""The default method. No one scale suits all text, so each summary sentence takes the first of these that fits:

1. It stands word for word in a source: `copied`, from the earliest note that has it.
2. Most of its tokens line up with one source sentence: `edited`.
3. A learned scorer takes it for a string of quotations: each is `copied`.
4. Another gives each sentence on its shortlist the chance that it is a source: `paraphrased`, from each likely one.

No link goes to a source that says the opposite. Copies that are adjacent on both sides are then joined into passages,
which is how physicians mark them.
"""

from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np
from scipy.special import expit, logit

from clinray.errors import InputError
from clinray.provenance.cascade import features, meaning, quoting
from clinray.provenance.cascade.scorers import Scorers, log_odds, shipped
from clinray.provenance.cascade.shortlist import shortlist
from clinray.provenance.cascade.wording import Wording, compare_wording, find_copied
from clinray.provenance.chart import Chart
from clinray.provenance.links import COPIED, LEAST_EDIT, PARAPHRASED, Link
from clinray.provenance.settings import CascadeSettings
from clinray.text.segment.layout import COMMA
from clinray.text.segment.sentences import Prose
from clinray.text.vectors.encoders import Embeddings

_LEAST_QUOTED = 0.4  # of the content words of a string of quotations


@dataclass(frozen=True)
class Evidence:
    """All that is known of a chart's summary sentences, its statements, before any setting is applied."""

    chart: Chart
    wordings: list[Wording]
    quoting: np.ndarray  # float64[statements, quoting.FEATURES]
    candidates: np.ndarray  # int64[statements, shortlist]
    described: features.Described
    similarities: np.ndarray | None  # float64[statements, shortlist], NaN where the encoder was not asked


def prepare(chart: Chart, embeddings: Embeddings | None) -> Evidence:
    copied = find_copied(chart)
    shortlists = shortlist(chart, copied.open)
    described, wordings = features.describe(chart, shortlists), compare_wording(chart, copied, shortlists)
    evidence = Evidence(
        chart, wordings, quoting.describe_quoting(chart, wordings), shortlists.candidates, described, None
    )
    if embeddings is None:
        return evidence
    alike = meaning.similarities(chart, shortlists.candidates, source_odds(evidence, shipped()), embeddings)
    return replace(evidence, similarities=alike)


def link(evidence: Evidence, settings: CascadeSettings, scorers: Scorers | None = None) -> list[Link]:
    if unknown := settings.weights.keys() - shipped().source.keys():
        raise InputError(f"weights has {min(unknown)}, which the scorer does not know; run tune again")
    scorers = scorers or replace(shipped(), source=settings.weights or shipped().source)
    quotes = expit(log_odds(scorers.quoting, quoting.FEATURES, evidence.quoting)) >= settings.quoting
    whole = whole_links(evidence, settings, scorers)
    chosen = [
        list(wording.fragments) if quoted and may_quote(wording, settings) else links
        for wording, links, quoted in zip(evidence.wordings, whole, quotes.tolist(), strict=True)
    ]
    return join(evidence.chart.prose, chosen)


def may_quote(wording: Wording, settings: CascadeSettings) -> bool:
    near = wording.near_copy.score if wording.near_copy else 0
    return (
        near < settings.edit_similarity
        and wording.quoted >= _LEAST_QUOTED
        and len(wording.fragments) > (near >= LEAST_EDIT)
    )


def source_odds(evidence: Evidence, scorers: Scorers) -> np.ndarray:
    """The log-odds that each candidate is a source, float64[statements, shortlist]."""
    sourced = expit(log_odds(scorers.sourced, features.FEATURES, evidence.described.features[:, :1]))
    odds = logit(
        (sourced * expit(log_odds(scorers.source, features.FEATURES, evidence.described.features))).clip(1e-9, 1 - 1e-9)
    )
    if evidence.similarities is not None:
        revised = log_odds(scorers.meaning, meaning.FEATURES, meaning.describe_meaning(odds, evidence.similarities))
        odds = np.where(np.isnan(evidence.similarities), odds, revised)
    return np.where((evidence.candidates >= 0) & ~evidence.described.opposed, odds, -np.inf)


def whole_links(evidence: Evidence, settings: CascadeSettings, scorers: Scorers) -> list[list[Link]]:
    """Each statement's links, if it is not taken as fragments."""
    chances, links = expit(source_odds(evidence, scorers)), []
    if evidence.similarities is not None:  # Shared words can't speak for a sentence that has been wholly reworded.
        alike = np.nan_to_num(evidence.similarities)
        unlinked = chances.max(1, keepdims=True) < settings.threshold
        same = unlinked & (alike >= settings.encoder_similarity) & (alike == alike.max(1, keepdims=True))
        chances[same] = settings.threshold
    for statement, wording in enumerate(evidence.wordings):
        if wording.copy:
            links.append([wording.copy])
            continue
        own, near = chances[statement], wording.near_copy
        if (
            near
            and near.score >= LEAST_EDIT
            and own[wording.nearest] >= (settings.threshold if near.score < 1 else 1e-9)
        ):
            edit = near._replace(score=near.score if near.score == 1 else own[wording.nearest])
            others = (
                [] if near.score >= settings.edit_similarity else np.flatnonzero(own >= settings.threshold).tolist()
            )
            links.append(
                sorted([edit, *_paraphrases(evidence, statement, own, [at for at in others if at != wording.nearest])])
            )
        else:
            links.append(_paraphrases(evidence, statement, own, np.flatnonzero(own >= settings.threshold).tolist()))
    return links


def _paraphrases(evidence: Evidence, statement: int, chances: np.ndarray, places: list[int]) -> list[Link]:
    """Where a sentence fuses several notes, each link has only the clauses that bear on it.

    On the summary's side that needs each clause, or else each stretch between commas, to have a source of its own.
    """
    chart, sources = evidence.chart, evidence.candidates[statement, places].tolist()
    ours = [chart.prose.tokens_of(chart.first_statement + statement)] * len(places)
    theirs = list(map(chart.prose.tokens_of, sources))
    if len({chart.prose.notes[source] for source in sources}) > 1:
        words = evidence.described.words[statement, places].tolist()
        theirs = [_clauses(chart, *each[2:]) for each in words]
        narrowings = ([_clauses(chart, each[0], each[1], at_commas) for each in words] for at_commas in (False, True))
        ours = next(filter(_are_apart, narrowings), ours)
    return sorted(
        Link(*own, *other, chances[at], PARAPHRASED) for own, other, at in zip(ours, theirs, places, strict=True)
    )


def _are_apart(spans: list[tuple[int, int]]) -> bool:
    return all(before[1] <= after[0] for before, after in pairwise(sorted(spans)))


def _clauses(chart: Chart, first: int, last: int, at_commas: bool = False) -> tuple[int, int]:
    """The written tokens of the clauses from that of one plain token to that of another."""
    reading, (start, end) = chart.reading, chart.prose.tokens_of(chart.reading.prose.sentence_of[first])
    plain = reading.clauses[[reading.clause_of[first], reading.clause_of[last] + 1]]
    if at_commas:
        cuts = plain[0] + 1 + np.flatnonzero(reading.prose.layout[slice(*plain)] & COMMA)
        plain = np.array([cuts[cuts <= first].max(initial=plain[0]), cuts[cuts > last].min(initial=plain[1])])
    starts = chart.prose.tokens.starts[start:end]
    opening, closing = reading.prose.tokens.starts[plain[0]], reading.prose.tokens.ends[plain[1] - 1]
    return start + int(starts.searchsorted(opening, "right")) - 1, start + int(starts.searchsorted(closing))


def join(prose: Prose, statements: list[list[Link]]) -> list[Link]:
    """Join what was pasted as one passage, with any edited sentence in it. Its kind is its least literal part."""

    def unbroken(token: int) -> bool:
        before, after = prose.sentence_of[token - 1 : token + 1].tolist()
        return prose.notes[before] == prose.notes[after] and prose.headings[before] == prose.headings[after]

    passages, before = list[Link](), PARAPHRASED
    for link in chain.from_iterable(statements):
        last = passages[-1] if passages else None
        adjacent = last is not None and (last.end, last.source_end) == (link.start, link.source_start)
        pasted = last is not None and PARAPHRASED not in (last.kind, link.kind) and COPIED in (before, link.kind)
        before = link.kind
        if last and adjacent and pasted and unbroken(link.start) and unbroken(link.source_start):
            score = last.score + (link.score - last.score) * (link.end - link.start) / (link.end - last.start)
            passages[-1] = Link(
                last.start, link.end, last.source_start, link.source_end, score, max(last.kind, link.kind)
            )
        else:
            passages.append(link)
    return passages
