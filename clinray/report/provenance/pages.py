"""The admissions that the reader holds. A report has room for a sample and the most flagged; others come on request."""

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


class Pages:
    def __init__(self, summaries: pa.Table, requested: bool) -> None:
        """`summaries` are ranked. If they were `requested` by name, every one gets a page, with all its notes."""
        ranking = summaries["admission_id"].unique().to_pylist()
        self._sample = ranking if requested else [ranking[at] for at in np.argsort(hashes_of(ranking))[:_SAMPLE]]
        self.wanted = list(dict.fromkeys([*ranking[:1], *self._sample, *ranking[:_MOST]]))  # in order of priority
        self._summaries = by_admission(summaries.filter(pc.field("admission_id").isin(self.wanted)))
        self._requested, self._pages = requested, dict[str, dict[str, Any]]()

    def add(self, notes: pa.Table, tables: dict[str, pa.Table], headings: Headings) -> None:
        """Make the pages of one shard, from its notes and results."""
        wanted = pc.field("admission_id").isin(self.wanted)
        notes = pa.concat_tables([notes, tables["event_notes"]])
        own = {name: by_admission(table.filter(wanted)) for name, table in (tables | {"notes": notes}).items()}
        for admission in own["notes"]:
            rows: dict[str, list[dict]] = {
                name: found[admission].to_pylist() if admission in found else [] for name, found in own.items()
            }
            self._pages[admission] = self._page(admission, rows, headings)

    def _page(self, admission: str, rows: dict[str, list[dict]], headings: Headings) -> dict[str, Any]:
        summaries, notes = self._summaries[admission].to_pylist(), rows["notes"]
        cited = {row[f"{side}_note_id"] for row in rows["matches"] + rows["flags"] for side in ("summary", "source")}
        cited |= {summary["summary_note_id"] for summary in summaries}
        small = admission in self._sample and sum(len(note["text"] or "") for note in notes) <= _WHOLE_CHART
        kept = [note for note in notes if self._requested or small or note["note_id"] in cited]
        page = {
            note["note_id"]: note_data(note) for note in sorted(kept, key=lambda note: (not note["time"], note["time"]))
        }
        for copy in rows["copies"]:
            if copy["note_id"] in page:
                page[copy["note_id"]]["copies"].append([copy[name] for name in ("start", "end", "kind", *_SPANS[2:])])
        return {
            "admission": admission,
            "omitted": len(notes) - len(kept),
            "notes": list(page.values()),
            "summaries": [_summary(row, page[row["summary_note_id"]]["text"], rows, headings) for row in summaries],
        }

    def finished(self) -> list[dict[str, Any]]:
        kept, room = list[dict[str, Any]](), _CHARACTERS
        for page in map(self._pages.__getitem__, self.wanted):
            size = sum(len(note["text"]) for note in page["notes"])
            if size <= room or self._requested or not kept:
                kept.append(page)
                room -= size
        return kept


def note_data(note: dict[str, Any]) -> dict[str, Any]:
    """A note as `notes.js` shows it. Its `copies` are rows of start, end, kind, and the source's id, start and end."""
    time = note["time"].isoformat(" ", "minutes") if note["time"] else None
    return {"id": note["note_id"], "category": note["category"], "time": time, "text": note["text"] or "", "copies": []}


def _summary(row: dict[str, Any], text: str, rows: dict[str, list[dict]], headings: Headings) -> dict[str, Any]:
    links, flags = (
        [r for r in rows[name] if r["summary_note_id"] == row["summary_note_id"]] for name in ("matches", "flags")
    )
    return {
        "id": row["summary_note_id"],
        "rank": row["rank"],
        "group": row["group"],
        "flagged": row["flagged"],
        "links": [[*(link[name] for name in _SPANS), link["kind"], round(link["score"], 2)] for link in links],
        "flags": [[flag[name] for name in (*_SPANS, "reason", *_WORDS)] for flag in flags],
        "unsourced": _unsourced(read_prose([text], headings), links),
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
