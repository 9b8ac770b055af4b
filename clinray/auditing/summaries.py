"""`summaries.parquet`, a row for each summary with the most flagged first, and the text on both sides of each flag."""

from collections import Counter

import numpy as np
import pyarrow as pa

from clinray.auditing.differences import REASONS
from clinray.auditing.drafts import NO_GROUP
from clinray.provenance.chart import Chart
from clinray.provenance.evaluation.paper_tables import Note
from clinray.provenance.links import KINDS

_KEYS = ["admission_id", "summary_note_id"]
SUMMARIES = pa.schema(
    dict.fromkeys(_KEYS, pa.string())
    | dict.fromkeys(["sources", "sentences", "flagged", *REASONS, "words", *KINDS], pa.int64())
)
EXCERPTS = pa.schema(dict.fromkeys(["summary_text", "source_text", "source_category"], pa.string()))


def summary_rows(charts: list[Chart], notes: dict[str, Note], links: list[dict], flags: list[dict]) -> pa.Table:
    """Each summary's flags by reason, and its words by the most literal kind of link that covers them."""
    rows = []
    for chart in charts:
        for index in chart.summaries:
            summary = notes[note_id := chart.note_ids[index]]
            own = [flag for flag in flags if flag["summary_note_id"] == note_id]
            kinds, reasons = np.full(len(summary.tokens), len(KINDS)), Counter(flag["reason"] for flag in own)
            for link in links:
                if link["summary_note_id"] == note_id:
                    covered = kinds[summary.between(link["summary_start"], link["summary_end"])]
                    np.minimum(covered, KINDS.index(link["kind"]), out=covered)
            row = (
                *(chart.admission_id, note_id, chart.sources, len(chart.prose.sentences_in(index))),
                *(len({flag["summary_start"] for flag in own}), *(reasons[reason] for reason in REASONS)),
                *(len(kinds), *np.bincount(kinds, minlength=len(KINDS))[: len(KINDS)].tolist()),
            )
            rows.append(dict(zip(SUMMARIES.names, row, strict=True)))
    return pa.Table.from_pylist(rows, SUMMARIES)


def excerpts(notes: dict[str, Note], flags: list[dict]) -> pa.Table:
    """Row for row with `flags`."""

    def text(flag: dict, side: str) -> str:
        return " ".join(notes[flag[f"{side}_note_id"]].text[flag[f"{side}_start"] : flag[f"{side}_end"]].split())

    rows = [{"summary_text": text(flag, "summary")} for flag in flags]
    for row, flag in zip(rows, flags, strict=True):
        if flag["source_note_id"] is not None:
            row |= {"source_text": text(flag, "source"), "source_category": notes[flag["source_note_id"]].category}
    return pa.Table.from_pylist(rows, EXCERPTS)


def ranked(summaries: pa.Table, drafts: pa.Table | None) -> pa.Table:
    """With `rank` and `group`. A line that differs from the chart outranks any number that only lack a source."""
    if drafts is None:
        summaries = summaries.append_column("group", pa.repeat(NO_GROUP, len(summaries)))
    else:
        summaries = summaries.join(
            drafts.select(["admission_id", "note_id", "group"]), _KEYS, ["admission_id", "note_id"]
        )
    differing = sum(summaries[reason].to_numpy() for reason in REASONS if reason != "unsupported")
    order = [("differing", "descending"), ("flagged", "descending"), *((key, "ascending") for key in _KEYS)]
    summaries = summaries.append_column("differing", pa.array(differing)).sort_by(order)
    summaries = summaries.append_column("rank", pa.array(np.arange(1, len(summaries) + 1)))
    return summaries.select(["rank", *_KEYS, "group", *SUMMARIES.names[len(_KEYS) :]])
