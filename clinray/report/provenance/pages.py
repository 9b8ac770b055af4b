"""Each admission as the reader shows it. The report holds a sample and the first in rank, and the shelf the rest."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.provenance.chart import by_admission
from clinray.records.hashes import hashes_of
from clinray.report.shelf import shelved
from clinray.text.segment.sections import Headings
from clinray.text.segment.sentences import Prose, read_prose

CHARTS = "charts"  # the shelf's folder
_SAMPLE, _MOST = 20, 500  # admissions
_CHARACTERS = 10_000_000  # of pages in a report
_SPANS = ("summary_start", "summary_end", "source_note_id", "source_start", "source_end")
_WORDS = ("summary_words_start", "summary_words_end", "source_words_start", "source_words_end")


@dataclass(frozen=True)
class Pages:
    inline: list[dict[str, Any]]
    index: list[dict[str, Any]]  # of every summary, by rank, with its `page` among those or its `file` on the shelf
    secret: str  # What the browser stores is encrypted with it. It is the same for any report of these summaries.

    @classmethod
    def of(cls, inline: list[dict[str, Any]], files: Mapping[str, int], entries: list[dict[str, Any]]) -> "Pages":
        places = {page["admission"]: number for number, page in enumerate(inline)}
        secret = _digest(sorted(entry.pop("digest") for entry in entries))
        index = [
            entry | {"page": places.get(entry["admission"]), "file": files.get(entry["admission"])} for entry in entries
        ]
        return cls(inline, sorted(index, key=lambda entry: entry["rank"]), secret)


def make_pages(
    notes: pa.Table, tables: dict[str, pa.Table], summaries: pa.Table, headings: Headings
) -> tuple[pa.Table, list[dict[str, Any]]]:
    """For some ranked `summaries`: their admissions' pages as a shelf takes them, and their entries in the index."""
    is_wanted = pc.field("admission_id").isin(summaries["admission_id"].unique())
    tables = tables | {"notes": pa.concat_tables([notes, tables["event_notes"]]), "summaries": summaries}
    own = {name: by_admission(table.filter(is_wanted)) for name, table in tables.items()}
    pages, entries = [], []
    for admission in own["summaries"]:
        rows: dict[str, list[dict]] = {
            name: found[admission].to_pylist() if admission in found else [] for name, found in own.items()
        }
        pages.append(shelved({admission: (page := _page(admission, rows, headings))}))
        entries += [_entry(page, *pair) for pair in zip(rows["summaries"], page["summaries"], strict=True)]
    return pa.concat_tables(pages), entries


def fitting(summaries: pa.Table, sizes: Mapping[str, int]) -> set[str]:
    """The admissions that the report itself has room for. `summaries` are ranked, and `sizes` those of the pages."""
    ranking = summaries["admission_id"].unique().to_pylist()
    sample = [ranking[at] for at in np.argsort(hashes_of(ranking))[:_SAMPLE]]
    kept, room = set[str](), _CHARACTERS
    for admission in dict.fromkeys([*ranking[:1], *sample, *ranking[:_MOST]]):
        if sizes[admission] <= room or not kept:
            kept.add(admission)
            room -= sizes[admission]
    return kept


def _page(admission: str, rows: dict[str, list[dict]], headings: Headings) -> dict[str, Any]:
    notes = sorted(rows["notes"], key=lambda note: (not note["time"], note["time"]))
    page = {note["note_id"]: note_data(note) for note in notes}
    for copy in rows.get("copies", []):
        if copy["note_id"] in page:
            page[copy["note_id"]]["copies"].append([copy[name] for name in ("start", "end", "kind", *_SPANS[2:])])
    summaries = [_summary(row, page[row["summary_note_id"]]["text"], rows, headings) for row in rows["summaries"]]
    return {"admission": admission, "notes": list(page.values()), "summaries": summaries}


def _entry(page: dict[str, Any], row: dict[str, Any], summary: dict[str, Any]) -> dict[str, Any]:
    findings = [(*flag[5:7],) for flag in summary["flags"]] + [(*omission[3:],) for omission in summary["omissions"]]
    text = next(note["text"] for note in page["notes"] if note["id"] == summary["id"])
    return {name: row[name] for name in ("rank", "group", "flagged")} | {
        "admission": page["admission"],
        "id": summary["id"],
        "omissions": len(summary["omissions"]),
        "toJudge": len(findings) + len(summary["links"]),
        "findings": sorted(set(findings)),
        "digest": _digest([page["admission"], summary["id"], text, "omissions" in row]),
    }


def _digest(parts: list[Any]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def note_data(note: dict[str, Any]) -> dict[str, Any]:
    """A note as `notes.js` shows it. Its `copies` are rows of start, end, kind, and the source's id, start and end."""
    time = note["time"].isoformat(" ", "minutes") if note["time"] else None
    return {"id": note["note_id"], "category": note["category"], "time": time, "text": note["text"] or "", "copies": []}


def _summary(row: dict[str, Any], text: str, rows: dict[str, list[dict]], headings: Headings) -> dict[str, Any]:
    links, flags, omissions, drugs = (
        [each for each in rows.get(name, []) if each["summary_note_id"] == row["summary_note_id"]]
        for name in ("matches", "flags", "omissions", "medications")
    )
    flags = [flag | {"score": round(flag["score"], 2)} for flag in flags]
    return {
        "id": row["summary_note_id"],
        "links": [[*(link[name] for name in _SPANS), link["kind"], round(link["score"], 2)] for link in links],
        "flags": [[flag[name] for name in (*_SPANS, "reason", "severity", "score", *_WORDS)] for flag in flags],
        "omissions": [[omission[name] for name in (*_SPANS[2:], "kind", "severity")] for omission in omissions],
        "medications": [[drug[name] for name in ("drug", "in_chart", *_SPANS)] for drug in drugs],
        "unsourced": _unsourced(read_prose([text], headings), links) if "matches" in rows else [],
    }


def _unsourced(prose: Prose, links: list[dict]) -> list[list[int]]:
    """The characters that say something and have no link. Headings and joining words are neither sourced nor not."""
    bare = np.ones(len(prose.layout), bool)
    for link in links:
        bare[(prose.tokens.starts < link["summary_end"]) & (prose.tokens.ends > link["summary_start"])] = False
    cuts = np.union1d(np.flatnonzero(np.diff(bare)) + 1, prose.bounds)
    content = np.concatenate([[0], np.cumsum(prose.content & bare)])
    said = content[cuts[1:]] > content[cuts[:-1]]
    return np.column_stack(prose.span(cuts[:-1][said], cuts[1:][said])).tolist()
