"""The report of `audit`, and its last lines. Those hold only counts: no id, category or group."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from clinray.auditing.checkers import NO_CHECKER
from clinray.auditing.findings import UNSUPPORTED
from clinray.report.page import render
from clinray.report.provenance.closing import caveats, tallied
from clinray.report.provenance.pages import Pages
from clinray.report.provenance.whole import reviewing
from clinray.report.terminal import with_interval

REFIT = "refit.yaml"


def write_audit_report(
    file: Path,
    metrics: Mapping[str, Any],
    summaries: pa.Table,
    review: list[dict[str, Any]],
    omissions: list[dict[str, Any]],
    pages: Pages,
    *,
    source: str,
) -> None:
    """`summaries` come ranked, and `review` and `omissions` are the first rows in that order."""
    name, model = metrics["checker"]["name"], metrics["checker"].get("model")
    page = render(
        "audit.html",
        title="What the summaries get wrong or leave out",
        source=source,
        checker="the rules alone" if name == NO_CHECKER else model or Path(name).name,
        caveats=_caveats(metrics),
        omissions=omissions,
        audited=True,
        linked=False,
        **reviewing(metrics, summaries, review, pages),
    )
    file.write_text(page, encoding="utf-8")


def audit_lines(metrics: Mapping[str, Any]) -> list[str]:
    flags, gold = metrics["flags"], metrics.get("gold", {})
    lines = [
        f"Summaries: {metrics['summaries']:,}, with {metrics['flagged_sentences']:,} of {metrics['sentences']:,} "
        f"sentences flagged from a score of {metrics['threshold']:.3g}",
        f"Flags:     {sum(flags.values()) - flags[UNSUPPORTED]:,} contradict the chart and {flags[UNSUPPORTED]:,} are "
        f"not found in it (severity: {tallied(metrics['severities'])})",
        f"Omissions: {tallied(metrics['omissions'])}",
    ]
    if "flags" in gold:
        lines.append(f"Gold:      {_rates(gold['flags'])}")
        lines.append(f"Refit:     {_refit(gold['refit'])}")
    if review := gold.get("review"):
        lines += _review_lines(review)
    if omitted := gold.get("omissions"):
        found, known, others = (omitted[name] for name in ("found", "known", "others"))
        lines.append(f"Known:     {found:,} of {known:,} omissions found, and {others:,} others listed")
    return lines + (["", *left_out] if (left_out := _caveats(metrics)) else [])


def _review_lines(review: Mapping[str, Any]) -> list[str]:
    flags, agreement, overall = review["flags"], review["agreement"], review["all"]
    lines = [f"Reviewed:  {overall['summaries']:,} summaries done, and {flags['judged']:,} flags judged"]
    if overall["summaries"]:
        errors, omissions = (with_interval(overall[name], ".2f") for name in ("errors", "omissions"))
        lines.append(f"Confirmed: {errors} errors and {omissions} omissions per summary")
    if flags["judged"]:
        lines.append(f"Precision: {with_interval(flags['precision'], '.2f')} of the judged flags are errors")
    if agreement["judged"]:
        share, kappa = (with_interval(agreement[name], ".2f") for name in ("share", "kappa"))
        lines.append(f"Agreement: {share}, and kappa {kappa}, on {agreement['judged']:,} findings that several judged")
    return lines


def _rates(scores: Mapping[str, Any]) -> str:
    recall, alarms = ("none" if scores[name] is None else f"{scores[name]:.0%}" for name in ("recall", "false_alarms"))
    wrong, right = scores["wrong"], scores["sentences"] - scores["wrong"]
    return f"flags {recall} of {wrong:,} wrong sentences and {alarms} of {right:,} right ones"


def _refit(refit: Mapping[str, Any] | None) -> str:
    if refit is None:
        return "none, since that needs wrong sentences, right ones and some flags"
    scores = f"out of fold, {_rates(refit['out_of_fold'])}" if refit["out_of_fold"] else "one admission cannot test it"
    return f"a threshold of {refit['threshold']:.3g}, which {REFIT} holds for --config; {scores}"


def _caveats(metrics: Mapping[str, Any]) -> list[str]:
    checker, gold = metrics["checker"], metrics.get("gold", {})
    omitted = gold.get("omissions", {"given": 0, "known": 0})
    counts = {
        f"Of the checker's {checker['questions']:,} answers, left to the rules ({fault.lower()})": count
        for fault, count in checker["unusable"].items()
    }
    outside = gold.get("errors", 0) - gold.get("errors_scored", 0)
    counts["Known errors outside the audited summaries, and not scored"] = outside
    counts["Summaries with no known error, and so scored as wholly right"] = gold.get("summaries_without_errors", 0)
    counts["Known omissions of other summaries, and not scored"] = omitted["given"] - omitted["known"]
    return caveats(metrics, counts)
