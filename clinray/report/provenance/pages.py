"""The admissions that the reader holds. A report has room for a sample and the first in rank."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.provenance.chart import by_admission
from clinray.records.hashes import hashes_of
from clinray.text.segment.sections import Headings
from clinray.text.segment.sentences import Prose, read_prose

_SAMPLE, _MOST = 20, 500  # admissions
_CHARACTERS = 10_000_000  # of notes in a report
_WHOLE_CHART = 400_000  # characters; a longer admission's page holds only the notes that its summaries cite
_SPANS = ("summary_start", "summary_end", "source_note_id", "source_start", "source_end")
_WORDS = ("summary_words_start", "summary_words_end", "source_words_start", "source_words_end")


def wanted_pages(summaries: pa.Table, requested: bool) -> dict[str, float]:
    """Admissions in order of priority, each with the size up to which its page holds the whole chart.

    `summaries` are ranked. If they were `requested` by name, every one gets a page, with all its notes.
    """
    ranking = summaries["admission_id"].unique().to_pylist()
    if requested:
        return dict.fromkeys(ranking, math.inf)
    sample = [ranking[at] for at in np.argsort(hashes_of(ranking))[:_SAMPLE]]
    whole = [*ranking[:1], *sample, *ranking[:_SAMPLE]]
    return {admission: _WHOLE_CHART * (admission in whole) for admission in [*whole, *ranking[:_MOST]]}


def make_pages(
    notes: pa.Table, tables: dict[str, pa.Table], summaries: pa.Table, wanted: Mapping[str, float], headings: Headings
) -> list[dict[str, Any]]:
    """The pages for some ranked `summaries`, from their notes and whichever results the job has."""
    is_wanted = pc.field("admission_id").isin(summaries["admission_id"].unique())
    tables = tables | {"notes": pa.concat_tables([notes, tables["event_notes"]]), "summaries": summaries}
    own = {name: by_admission(table.filter(is_wanted)) for name, table in tables.items()}

    def rows(admission: str) -> dict[str, list[dict]]:
        return {name: found[admission].to_pylist() if admission in found else [] for name, found in own.items()}

    return [_page(admission, rows(admission), wanted[admission], headings) for admission in own["summaries"]]


def fitting(sizes: Mapping[str, int]) -> list[str]:
    """The admissions that a report has room for, from their pages' characters in order of priority."""
    kept, room = list[str](), _CHARACTERS
    for admission, size in sizes.items():
        if size <= room or not kept:
            kept.append(admission)
            room -= size
    return kept


def _page(admission: str, rows: dict[str, list[dict]], room: float, headings: Headings) -> dict[str, Any]:
    summaries, notes = rows["summaries"], rows["notes"]
    cited = {row["source_note_id"] for name in ("matches", "flags", "omissions") for row in rows.get(name, [])}
    cited |= {summary["summary_note_id"] for summary in summaries}
    small = sum(len(note["text"] or "") for note in notes) <= room
    kept = [note for note in notes if small or note["note_id"] in cited]
    page = {
        note["note_id"]: note_data(note) for note in sorted(kept, key=lambda note: (not note["time"], note["time"]))
    }
    for copy in rows.get("copies", []):
        if copy["note_id"] in page:
            page[copy["note_id"]]["copies"].append([copy[name] for name in ("start", "end", "kind", *_SPANS[2:])])
    return {
        "admission": admission,
        "omitted": len(notes) - len(kept),
        "notes": list(page.values()),
        "summaries": [_summary(row, page[row["summary_note_id"]]["text"], rows, headings) for row in summaries],
    }


def note_data(note: dict[str, Any]) -> dict[str, Any]:
    """A note as `notes.js` shows it. Its `copies` are rows of start, end, kind, and the source's id, start and end."""
    time = note["time"].isoformat(" ", "minutes") if note["time"] else None
    return {"id": note["note_id"], "category": note["category"], "time": time, "text": note["text"] or "", "copies": []}


def _summary(row: dict[str, Any], text: str, rows: dict[str, list[dict]], headings: Headings) -> dict[str, Any]:
    links, flags, omissions = (
        [each for each in rows.get(name, []) if each["summary_note_id"] == row["summary_note_id"]]
        for name in ("matches", "flags", "omissions")
    )
    flags = [flag | {"score": round(flag["score"], 2)} for flag in flags]
    return {
        "id": row["summary_note_id"],
        "rank": row["rank"],
        "group": row["group"],
        "flagged": row["flagged"],
        "links": [[*(link[name] for name in _SPANS), link["kind"], round(link["score"], 2)] for link in links],
        "flags": [[flag[name] for name in (*_SPANS, "reason", "severity", "score", *_WORDS)] for flag in flags],
        "omissions": [[omission[name] for name in (*_SPANS[2:], "kind", "severity")] for omission in omissions],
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
