"""Scores as text, and the tables of them that jobs print last."""

from typing import Any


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
    names, models = dict(list(metrics["scores"].items())[:3]), metrics["models"]
    (main, first), *others = names.items()
    rows = [
        [
            "model",
            f"{first} ({metrics['level'] * 100:g}% interval)",
            *(name for _, name in others),
            f"{first} minus tfidf",
        ]
    ]
    for model, scores in models.items():
        difference = with_interval(scores["minus_tfidf"][main], "+.3f") if "minus_tfidf" in scores else ""
        rows.append([model, *(with_interval(scores[name]) for name in names), difference])
    lines, (lead, scores) = (
        aligned(rows if any(row[-1] for row in rows[1:]) else [row[:-1] for row in rows]),
        next(iter(models.items())),
    )
    if (compared := metrics.get("compared")) and compared["models"]:
        own, theirs = compared["models"][lead], with_interval(compared["alone"][main])
        minus, added = (with_interval(own[name][main], "+.3f") for name in ("minus_comparator", "added"))
        lines += [
            "",
            f"On the {compared['stays']:,} {counted(metrics)} that have {compared['name']}, its {first} is {theirs}",
        ]
        lines.append(f"{lead} differs from it by {minus}, and adds {added} to it")
    if rule := metrics.get("threshold_rule"):
        sensitivity, specificity = (with_interval(scores[name]) for name in ("sensitivity", "specificity"))
        lines += ["", f"For {rule}, {lead} has a sensitivity of {sensitivity} and a specificity of {specificity}"]
    return lines


def counted(metrics: dict[str, Any]) -> str:
    """What the counts of `stays` are of."""
    return "predictions" if any("at_hours" in own for own in metrics["models"].values()) else "stays"
