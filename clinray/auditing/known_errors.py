"""Flags and omissions, scored against errors that someone has marked.

A sentence of three or more words is wrong if a marked error overlaps it, and flagged if a flag does. All else is right.
"""

from collections import defaultdict

import numpy as np
import pyarrow as pa

from clinray.text.segment.sections import headings
from clinray.text.segment.sentences import read_prose

_KEYS = ("admission_id", "summary_note_id")
_FEWEST_WORDS = 3
SENTENCES = pa.schema(
    dict.fromkeys(_KEYS, pa.string())
    | dict.fromkeys(["summary_start", "summary_end"], pa.int64())
    | {"wrong": pa.bool_(), "score": pa.float64()}
)


def judged_sentences(drafts: pa.Table, errors: pa.Table, flags: pa.Table) -> pa.Table:
    """Each sentence of the `drafts`, which are notes: whether it is wrong, and its flags' highest score, or 0."""
    marked, flagged, rows = _by_summary(errors), _by_summary(flags), []
    prose = read_prose(drafts["text"].fill_null("").to_pylist(), headings())
    keys = list(zip(drafts["admission_id"].to_pylist(), drafts["note_id"].to_pylist(), strict=True))
    for at, (note, start, end) in enumerate(
        zip(prose.notes.tolist(), prose.starts.tolist(), prose.ends.tolist(), strict=True)
    ):
        if len(prose.sentence(at).split()) >= _FEWEST_WORDS:
            wrong, hits = (
                [row for row in rows_[keys[note]] if _overlaps(row, "summary", start, end)]
                for rows_ in (marked, flagged)
            )
            rows.append(
                (*keys[note], start, end, bool(wrong), max((row.get("score", 1.0) for row in hits), default=0.0))
            )
    return pa.Table.from_pylist([dict(zip(SENTENCES.names, row, strict=True)) for row in rows], SENTENCES)


def flag_scores(sentences: pa.Table, threshold: float) -> dict[str, float | None]:
    """Recall is the share of wrong sentences flagged, and false alarms the share of right ones. None without any."""
    wrong, scores = np.asarray(sentences["wrong"]), np.asarray(sentences["score"])
    flagged = (scores >= threshold) & (scores > 0)
    recall, alarms, precision = (
        float(hits.mean()) if len(hits) else None for hits in (flagged[wrong], flagged[~wrong], wrong[flagged])
    )
    balanced = None if recall is None or alarms is None else (recall + 1 - alarms) / 2
    counts = {"sentences": len(wrong), "wrong": int(wrong.sum())}
    return counts | {"recall": recall, "false_alarms": alarms, "precision": precision, "balanced_accuracy": balanced}


def best_threshold(sentences: pa.Table) -> float | None:
    """The one with the highest balanced accuracy, or None unless there are both wrong and right sentences."""
    wrong, scores = np.asarray(sentences["wrong"]), np.asarray(sentences["score"])
    if wrong.all() or not wrong.any() or not scores.any():
        return None
    candidates = np.unique(scores[scores > 0])[::-1]
    missed, passed = (np.sort(own).searchsorted(candidates) / len(own) for own in (scores[wrong], scores[~wrong]))
    return float(candidates[np.argmax(passed - missed)])


def omission_scores(known: pa.Table, found: pa.Table) -> dict[str, int]:
    """A known omission is found if one is listed for its draft that cites some of the same text."""

    def matched(rows: pa.Table, others: pa.Table) -> int:
        listed = _by_summary(others)
        return sum(
            any(
                other["source_note_id"] == row["source_note_id"]
                and _overlaps(other, "source", row["source_start"], row["source_end"])
                for other in listed[row["admission_id"], row["summary_note_id"]]
            )
            for row in rows.to_pylist()
        )

    return {"known": len(known), "found": matched(known, found), "others": len(found) - matched(found, known)}


def _by_summary(table: pa.Table) -> dict[tuple[str, str], list[dict]]:
    rows = defaultdict(list)
    for row in table.to_pylist():
        rows[row["admission_id"], row["summary_note_id"]].append(row)
    return rows


def _overlaps(row: dict, side: str, start: int, end: int) -> bool:
    return row[f"{side}_start"] < end and start < row[f"{side}_end"]
