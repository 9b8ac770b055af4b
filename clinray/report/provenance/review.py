"""The list of flags for a reviewer: worst summary first, each line beside what the chart says."""

import csv
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from clinray.auditing.drafts import NO_GROUP
from clinray.auditing.findings import MESSAGES
from clinray.report.spreadsheet import inert

_COLUMNS = (
    *("admission_id", "summary_note_id", "group", "reason", "finding", "summary_text", "source_text"),
    *("source_category", "source_note_id", "summary_start", "summary_end", "source_start", "source_end"),
    *("severity", "score", "summary_words", "source_words"),
)
# `line` is the row of flags.csv, less its rank. Each side's `parts` are the text before, of and after the words.
_REVIEW = pa.schema(
    dict.fromkeys(["admission_id", "summary_note_id", "reason", "severity", "line"], pa.string())
    | {"score": pa.float64(), "summary_start": pa.int64()}
    | dict.fromkeys(["summary_parts", "source_parts"], pa.list_(pa.string()))
)
_SPACE = re.compile(r"\s+")


def summary_keys(table: pa.Table, column: str = "summary_note_id") -> pa.Array:
    """A draft's id need only be its own within its admission."""
    return pc.binary_join_element_wise(table["admission_id"], table[column], "\0").combine_chunks()


def review_list(flags: pa.Table, sources: list[pa.Table], drafts: pa.Table | None) -> pa.Table:
    """Row for row with `flags`. `sources` are the notes that they may cite."""
    categories, groups = _by_note(sources, "category"), _by_note([] if drafts is None else [drafts], "group")
    rows = flags.to_pylist()
    for row in rows:
        row["group"] = groups.get((row["admission_id"], row["summary_note_id"]), NO_GROUP)
        row["source_category"] = categories.get((row["admission_id"], row["source_note_id"]))
        row |= {"finding": MESSAGES[row["reason"]], "score": round(row["score"], 3)}
        for side in ("summary", "source"):
            if row[f"{side}_text"] is not None:
                parts = _parts(row, side)
                row |= {f"{side}_parts": parts, f"{side}_words": parts[1], f"{side}_text": "".join(parts).strip()}
        row["line"] = _line(map(row.get, _COLUMNS))
    return pa.Table.from_pylist(rows, _REVIEW)


def write_review(ranked: Iterable[pa.Table], file: Path) -> None:
    """From tables of `rank` and `line`."""
    with file.open("w", encoding="utf-8-sig", newline="") as stream:  # Excel takes it for UTF-8 only with the mark.
        stream.write(_line(["rank", *_COLUMNS]))
        for rows in ranked:
            stream.writelines(
                pc.binary_join_element_wise(rows["rank"].cast(pa.string()), rows["line"], ",").to_pylist()
            )


def _by_note(tables: list[pa.Table], column: str) -> dict[tuple[str, str], str]:
    rows = (row for table in tables for row in table.select(["admission_id", "note_id", column]).to_pylist())
    return {(row["admission_id"], row["note_id"]): row[column] for row in rows}


def _parts(flag: dict[str, Any], side: str) -> list[str]:
    text = flag[f"{side}_text"]
    start, end = (max(flag[f"{side}_words_{edge}"] - flag[f"{side}_start"], 0) for edge in ("start", "end"))
    return [_SPACE.sub(" ", part) for part in (text[:start], text[start:end], text[end:])]


def _line(cells: Iterable[Any]) -> str:
    csv.writer(line := io.StringIO()).writerow(map(inert, cells))
    return line.getvalue()
