"""Fit the scorer of sources to known links."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa

from clinray.provenance.cascade.features import FEATURES
from clinray.provenance.cascade.linking import Evidence
from clinray.provenance.cascade.scorers import fit, shipped

_SHARED = 0.3  # of the shorter of a sentence and a link's source, for the one to count as the other
_PULL = 30  # towards the shipped weights, so that a few dozen links can only nudge them

Known = Mapping[tuple[str, str], list[dict]]  # by admission and summary


def by_summary(gold: pa.Table) -> Known:
    rows = defaultdict(list)
    for row in gold.to_pylist():
        rows[row["admission_id"], row["summary_note_id"]].append(row)
    return dict(rows)


def links_of(evidence: Evidence, statement: int, known: Known) -> list[dict] | None:
    """The known links that overlap a statement, or None if nobody judged it.

    A review, whose rows say whether each was `accepted`, has judged only the sentences that it touches.
    """
    prose, sentence = evidence.chart.prose, evidence.chart.first_statement + statement
    rows = known.get((evidence.chart.admission_id, evidence.chart.note_ids[prose.notes[sentence]]), [])
    own = [
        row
        for row in rows
        if row["summary_start"] < prose.ends[sentence] and prose.starts[sentence] < row["summary_end"]
    ]
    if not own and (not rows or rows[0].get("accepted") is not None):
        return None
    return own


def labels(evidence: Evidence, known: Known) -> np.ndarray:
    """Whether each candidate is a source, float64[statements, shortlist]; NaN where that is not known.

    In a review, nothing is known of a candidate that the reviewer was never shown.
    """
    chart, found = evidence.chart, np.full(evidence.candidates.shape, np.nan)
    for statement, candidates in enumerate(evidence.candidates.tolist()):
        if (rows := links_of(evidence, statement, known)) is None:
            continue
        for at, source in enumerate(candidates):
            if source >= 0:
                note, start, end = (
                    chart.note_ids[chart.prose.notes[source]],
                    chart.prose.starts[source],
                    chart.prose.ends[source],
                )
                verdicts = [
                    row.get("accepted") is not False
                    for row in rows
                    if row["source_note_id"] == note and _covers(row, start, end)
                ]
                if verdicts or all(row.get("accepted") is None for row in rows):
                    found[statement, at] = any(verdicts)
    return found


def _covers(row: dict, start: int, end: int) -> bool:
    shared = min(row["source_end"], end) - max(row["source_start"], start)
    return shared > _SHARED * min(end - start, row["source_end"] - row["source_start"])


def examples(charts: Iterable[Evidence], gold: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The features of every judged candidate, float32[examples, FEATURES], and whether it is a source."""
    known, inputs, outcomes = by_summary(gold), [np.empty((0, len(FEATURES)), np.float32)], [np.empty(0)]
    for evidence in charts:
        found = labels(evidence, known)
        inputs.append(evidence.described.features[~np.isnan(found)])
        outcomes.append(found[~np.isnan(found)])
    return np.concatenate(inputs), np.concatenate(outcomes)


def refit(charts: Iterable[Evidence], gold: pa.Table) -> dict[str, float]:
    """The `weights` setting for these links. It is empty, and so the shipped weights, if they teach nothing."""
    features, right = examples(charts, gold)
    return fit(FEATURES, features, right, start=shipped().source, pull=_PULL) if len(right) else {}
