"""Scores as text, and the tables of them that jobs print last."""

from typing import Any

SCORE_NAMES = {"auroc": "AUROC", "auprc": "AUPRC", "f1": "F1", "brier": "Brier"}


def with_interval(estimate: dict[str, float | None], style: str = ".3f") -> str:
    """
    >>> with_interval({"value": 0.75, "low": 0.7, "high": 0.8})
    '0.750 (0.700 to 0.800)'
    """
    value, low, high = estimate["value"], estimate.get("low"), estimate.get("high")
    if value is None:
        return "undefined"
    return f"{value:{style}}" + ("" if low is None else f" ({low:{style}} to {high:{style}})")


def aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def score_lines(metrics: dict[str, Any]) -> list[str]:
    """Every model's scores, from the content of metrics.json."""
    models, macro = metrics["models"], "macro " if len(metrics["classes"]) > 2 else ""
    interval = f"({metrics['level'] * 100:g}% interval)"
    rows = [["model", f"{macro}AUROC {interval}", f"{macro}AUPRC", f"{macro}F1", "AUROC minus tfidf"]]
    for model, scores in models.items():
        difference = with_interval(scores["minus_tfidf"]["auroc"], "+.3f") if "minus_tfidf" in scores else ""
        rows.append([model, *(with_interval(scores[name]) for name in ("auroc", "auprc", "f1")), difference])
    return aligned(rows if any(row[-1] for row in rows[1:]) else [row[:-1] for row in rows])
