"""`report.html`: the reader, the flags, the flow of text, and the paper's tables."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from clinray.auditing.findings import MESSAGES
from clinray.provenance.evaluation.top_match import COLUMNS
from clinray.report.page import render
from clinray.report.provenance.closing import caveats
from clinray.report.provenance.figures import copies_figure, flow_figure, groups_figure

_LISTED_SUMMARIES, _LISTED_FLAGS = 500, 1000


def write_report(
    file: Path,
    metrics: Mapping[str, Any],
    summaries: pa.Table,
    review: pa.Table,
    pages: list[dict[str, Any]],
    *,
    source: str,
    encoder: str,
    audited: bool,
) -> None:
    """`summaries` and `review` come ranked."""
    shown = [
        summary | {"page": n, "admission": page["admission"]}
        for n, page in enumerate(pages)
        for summary in page["summaries"]
    ]
    page = render(
        "provenance.html",
        title="Where the summaries came from",
        synthetic=metrics["synthetic"],
        scripts=("notes.js", "reader.js"),
        source=source,
        encoder=Path(encoder).name,
        audited=audited,
        metrics=metrics,
        caveats=caveats(metrics),
        messages=MESSAGES,
        top_match_columns=list(COLUMNS.values()),
        pages=pages,
        shown=sorted(shown, key=lambda summary: summary["rank"]),
        readable={summary["rank"] for summary in shown},
        summaries=summaries[:_LISTED_SUMMARIES].to_pylist(),
        review=review[:_LISTED_FLAGS].to_pylist(),
        flag_count=len(review),
        flows={links: flow_figure(tables["flow"]) for links, tables in metrics["tables"].items()},
        groups_figure=groups_figure(metrics["groups"]),
        copies_figures=[copies_figure(metrics["copies"][f"by_{name}"], name == "day") for name in ("category", "day")],
    )
    file.write_text(page, encoding="utf-8")
