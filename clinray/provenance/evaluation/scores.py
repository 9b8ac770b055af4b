"""How well predicted links agree with gold ones, over whole admissions and with no hint of the right note."""

from collections import defaultdict

import numpy as np
import pyarrow as pa

_SPANS = ("summary_start", "summary_end", "source_start", "source_end")


def link_scores(predicted: pa.Table, gold: pa.Table) -> dict[str, float]:
    """Link precision, recall and F1 of two `matches` tables.

    Two links between the same two notes agree by the geometric mean of their character Dice overlaps on each side.
    Links are paired one to one for the highest total agreement T; precision is T / predicted, and recall T / gold.
    """
    from scipy.optimize import linear_sum_assignment

    keys = ("admission_id", "summary_note_id", "source_note_id")
    ours, theirs = _grouped(predicted, keys, _SPANS), _grouped(gold, keys, _SPANS)
    total = 0.0
    for pair in sorted(ours.keys() & theirs.keys()):
        a, b = ours[pair][:, None], theirs[pair][None]  # [predicted, 1, 4] and [1, gold, 4]
        shared = np.minimum(a[..., 1::2], b[..., 1::2]) - np.maximum(a[..., ::2], b[..., ::2])
        lengths = a[..., 1::2] - a[..., ::2] + b[..., 1::2] - b[..., ::2]
        agreement = np.sqrt((2 * shared.clip(0) / lengths.clip(1)).prod(-1))
        total += agreement[linear_sum_assignment(agreement, maximize=True)].sum()
    return precision_recall("link", total, len(predicted), len(gold))


def character_scores(predicted: pa.Table, gold: pa.Table) -> dict[str, float]:
    """Precision, recall and F1 of the linked characters on each side, which don't depend on how links are cut."""
    scores: dict[str, float] = {}
    for side in ("summary", "source"):
        keys, columns = ("admission_id", f"{side}_note_id"), (f"{side}_start", f"{side}_end")
        ours, theirs = _grouped(predicted, keys, columns), _grouped(gold, keys, columns)
        either = sum(
            covered(np.concatenate([spans[note] for spans in (ours, theirs) if note in spans]))
            for note in ours.keys() | theirs.keys()
        )
        found, wanted = sum(map(covered, ours.values())), sum(map(covered, theirs.values()))
        scores |= precision_recall(f"{side}_character", found + wanted - either, found, wanted)
    return scores


def precision_recall(name: str, agreed: float, predicted: int, gold: int) -> dict[str, float]:
    return {
        f"{name}_precision": float(agreed / max(predicted, 1)),
        f"{name}_recall": float(agreed / max(gold, 1)),
        f"{name}_f1": float(2 * agreed / max(predicted + gold, 1)),
    }


def covered(spans: np.ndarray) -> int:
    """How many places lie in at least one of the spans, int[n, 2].

    >>> covered(np.array([[4, 9], [0, 5], [1, 2], [20, 21]]))
    10
    """
    starts, ends = spans[np.argsort(spans[:, 0])].T
    reached = np.maximum.accumulate(np.concatenate([[0], ends]))[:-1]
    return int((ends - np.maximum(starts, reached)).clip(0).sum())


def _grouped(links: pa.Table, keys: tuple[str, ...], columns: tuple[str, ...]) -> dict[tuple, np.ndarray]:
    values = np.column_stack([links[name].to_numpy() for name in columns])
    rows = defaultdict(list)
    for row, key in enumerate(zip(*(links[name].to_pylist() for name in keys), strict=True)):
        rows[key].append(row)
    return {key: values[group] for key, group in rows.items()}
