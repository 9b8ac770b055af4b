"""The list of flags for a reviewer: worst summary first, each line beside what the chart says."""

import csv
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.auditing.findings import MESSAGES
from clinray.report.spreadsheet import inert

_COLUMNS = (
    *("rank", "admission_id", "summary_note_id", "group", "reason", "finding", "summary_text", "source_text"),
    *("source_category", "source_note_id", "summary_start", "summary_end", "source_start", "source_end"),
)


def review_list(flags: pa.Table, excerpts: pa.Table, summaries: pa.Table) -> pa.Table:
    flags = flags.drop_columns(["summary_text", "source_text"])  # The excerpts have them on one line.
    for name in excerpts.column_names:
        flags = flags.append_column(name, excerpts[name])
    findings = pa.array(MESSAGES.values()).take(pc.index_in(flags["reason"], pa.array(MESSAGES)))
    flags = flags.append_column("finding", findings).append_column("row", pa.array(np.arange(len(flags))))
    keys = ["admission_id", "summary_note_id"]
    joined = flags.join(summaries.select([*keys, "rank", "group"]), keys)
    return joined.sort_by([("rank", "ascending"), ("row", "ascending")]).select(_COLUMNS)


def write_review(review: pa.Table, file: Path) -> None:
    with file.open("w", encoding="utf-8-sig", newline="") as stream:  # Excel takes it for UTF-8 only with the mark.
        writer = csv.writer(stream)
        writer.writerow(review.column_names)
        for batch in review.to_batches(10_000):
            writer.writerows(zip(*(map(inert, column.to_pylist()) for column in batch.columns), strict=True))
