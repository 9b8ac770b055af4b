"""`metrics.json`, from the tables of all the shards."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.auditing.findings import REASONS
from clinray.provenance.evaluation.paper_tables import paper_tables
from clinray.provenance.evaluation.scores import precision_recall
from clinray.provenance.evaluation.top_match import COLUMNS
from clinray.provenance.links import KINDS

_RESAMPLES = 1000


def flag_counts(summaries: pa.Table, seed: int) -> dict[str, Any]:
    """The part that `audit` has too."""
    return {
        "admissions": pc.count_distinct(summaries["admission_id"]).as_py(),
        "summaries": len(summaries),
        "summaries_without_sources": _total(pc.equal(summaries["sources"], 0)),
        "sentences": _total(summaries["sentences"]),
        "flagged_sentences": _total(summaries["flagged"]),
        "flags": {reason: _total(summaries[reason]) for reason in REASONS},
        "groups": compare_groups(summaries, seed),
    }


def for_tracking(metrics: dict[str, Any]) -> dict[str, Any]:
    """Categories and groups are the user's own words, so they stay out of MLflow."""
    return {
        name: for_tracking(value) if isinstance(value, dict) else value
        for name, value in metrics.items()
        if name not in ("tables", "copies", "groups", "left_out")
    }


def _total(column: pa.ChunkedArray) -> int:
    return pc.sum(column, min_count=0).as_py()


def measure(summaries: pa.Table, tallies: Iterable[pa.Table], seed: int) -> dict[str, Any]:
    sums: dict[str, Any] = defaultdict(lambda: defaultdict(lambda: defaultdict(dict)))
    for tally in tallies:
        for links, table, group, name, value in zip(*tally.to_pydict().values(), strict=True):
            row = sums[links][table][group]
            row[name] = row.get(name, 0) + value
    predicted, agreement = sums["predicted"], sums["gold"].pop("agreement", {})
    shares = {kind: _total(summaries[kind]) / max(_total(summaries["words"]), 1) for kind in KINDS}
    metrics = flag_counts(summaries, seed) | {
        "links": int(predicted["corpus"]["all"].get("matches", 0)),
        "share_of_words": shares | {"no_source": max(1 - sum(shares.values()), 0)},
        "copies": {
            f"by_{name}": {
                group: _copy_shares(row) for group, row in predicted[f"copies_by_{name}"].items() if row["words"]
            }
            for name in ("category", "day")
        },
        "tables": {links: paper_tables(sums[links]) for links in ("predicted", "gold") if sums[links]["corpus"]["all"]},
    }
    if sums["gold"]["links"]["all"].get("found"):
        scored = int(agreement["link"]["gold"]) if agreement else 0
        metrics["gold"] = {"links_in_data": int(sums["gold"]["links"]["all"]["found"]), "links_scored": scored}
    for name, row in agreement.items():
        metrics |= precision_recall(name, **row)
    if agreement:
        metrics["top_match"] = {
            side: {name: row[name] / row["spans"] for name in COLUMNS} for side, row in predicted["top_match"].items()
        }
    return metrics


def _copy_shares(row: dict[str, float]) -> dict[str, float]:
    return {
        "words": int(row["words"]),
        "copied": row["copied"] / row["words"],
        "template": row["template"] / row["words"],
    }


def compare_groups(summaries: pa.Table, seed: int) -> dict[str, dict[str, Any]]:
    """Each group's share of sentences that are flagged, and its difference from the lowest group's.

    The 95% intervals come from resampling whole admissions, so groups that drafted the same admissions are paired.
    """
    summaries = summaries.sort_by([("admission_id", "ascending"), ("group", "ascending")])
    admissions, groups = (summaries[name].combine_chunks().dictionary_encode() for name in ("admission_id", "group"))
    size, places = len(admissions.dictionary), (admissions.indices.to_numpy(), groups.indices.to_numpy())
    if not size:
        return {}
    counts = np.zeros((size, len(groups.dictionary), 2))  # flagged and all sentences
    np.add.at(counts, places, np.column_stack([summaries[name].to_numpy() for name in ("flagged", "sentences")]))
    random = np.random.default_rng(seed)
    weights = (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(_RESAMPLES))
    drawn = np.stack([np.tensordot(weight, counts, 1) for weight in weights])  # [resamples, groups, 2]
    rates = np.divide(drawn[..., 0], drawn[..., 1], out=np.full(drawn.shape[:2], np.nan), where=drawn[..., 1] > 0)
    shares = counts[..., 0].sum(0) / counts[..., 1].sum(0).clip(1)
    order, spread = np.argsort(shares, kind="stable"), (counts[..., 1] > 0).sum(0) > 1

    def estimate(value: float, draws: np.ndarray, resampled: bool) -> dict[str, float | None]:
        draws = draws[~np.isnan(draws)]
        low, high = np.percentile(draws, [2.5, 97.5]).tolist() if resampled and len(draws) else (None, None)
        return {"value": float(value), "low": low, "high": high}

    return {
        groups.dictionary[group].as_py(): {
            "summaries": int((places[1] == group).sum()),
            "sentences": int(counts[:, group, 1].sum()),
            "flagged": estimate(shares[group], rates[:, group], spread[group]),
            "difference": estimate(
                shares[group] - shares[order[0]],
                rates[:, group] - rates[:, order[0]],
                spread[group] and spread[order[0]],
            ),
            "flags": {reason: int(summaries[reason].to_numpy()[places[1] == group].sum()) for reason in REASONS},
        }
        for group in order.tolist()
    }
