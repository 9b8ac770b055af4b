"""`report.html`: the reader, the flags, the flow of text, and the paper's tables."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from clinray.auditing.findings import MESSAGES, REASONS, UNSUPPORTED
from clinray.provenance.evaluation.top_match import COLUMNS
from clinray.report.page import render
from clinray.report.provenance.closing import caveats
from clinray.report.provenance.figures import copies_figure, flow_figure, groups_figure
from clinray.report.provenance.pages import Pages

_LISTED_SUMMARIES = 500


def write_report(
    file: Path,
    metrics: Mapping[str, Any],
    summaries: pa.Table,
    review: list[dict[str, Any]],
    pages: Pages,
    *,
    source: str,
    encoder: str,
    audited: bool,
) -> None:
    """`summaries` come ranked, and `review` is the first flags in that order."""
    page = render(
        "provenance.html",
        title="Where the summaries came from",
        source=source,
        encoder=Path(encoder).name,
        audited=audited,
        linked=True,
        caveats=caveats(metrics),
        top_match_columns=list(COLUMNS.values()),
        flows={links: flow_figure(tables["flow"]) for links, tables in metrics["tables"].items()},
        copies_figures=[copies_figure(metrics["copies"][f"by_{name}"], name == "day") for name in ("category", "day")],
        **reviewing(metrics, summaries, review, pages),
    )
    file.write_text(page, encoding="utf-8")


def reviewing(
    metrics: Mapping[str, Any], summaries: pa.Table, review: list[dict[str, Any]], pages: Pages
) -> dict[str, Any]:
    """What `reviewing.html` needs."""
    return {
        "synthetic": metrics["synthetic"],
        "scripts": ("notes.js", "shelf.js", "verdicts.js", "lists.js", "reader.js"),
        "metrics": metrics,
        "messages": MESSAGES,
        "unsupported": UNSUPPORTED,
        "differing": _differing(metrics["flags"]),
        "pages": pages.inline,
        "index": pages.index,
        "secret": pages.secret,
        "summaries": [row | {"differing": _differing(row)} for row in summaries[:_LISTED_SUMMARIES].to_pylist()],
        "review": review,
        "groups_figure": groups_figure(metrics["groups"]),
    }


def _differing(flags: Mapping[str, Any]) -> int:
    return sum(flags[reason] for reason in REASONS if reason != UNSUPPORTED)
