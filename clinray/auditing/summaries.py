"""`summaries.parquet`, a row for each summary with the most harmful first, and the text on both sides of each flag."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from clinray.auditing.drafts import NO_GROUP
from clinray.auditing.findings import REASONS
from clinray.auditing.scores import HARM
from clinray.provenance.chart import UNDATED, Chart
from clinray.provenance.evaluation.paper_tables import Note
from clinray.provenance.links import KINDS

_KEYS = ["admission_id", "summary_note_id"]
_COUNTS = ["sources", "sentences", "flagged", *REASONS]
_HARM = {"harm": pa.float64()}
AUDITED = pa.schema(dict.fromkeys(_KEYS, pa.string()) | dict.fromkeys([*_COUNTS, "omissions"], pa.int64()) | _HARM)
SUMMARIES = pa.schema(
    dict.fromkeys(_KEYS, pa.string()) | dict.fromkeys([*_COUNTS, "words", *KINDS], pa.int64()) | _HARM
)
EXCERPTS = pa.schema(dict.fromkeys(["summary_text", "source_text", "source_category"], pa.string()))
_OMISSION = 0.5  # about how often a listed omission is a real one


def audited_row(chart: Chart, summary: int, flags: list[dict], omissions: Sequence[dict] = ()) -> dict:
    """A summary's flags by reason, and its expected harm: each flag's chance of being right times its severity."""
    reasons, times = Counter(flag["reason"] for flag in flags), chart.times[: chart.sources]
    harm = sum(flag["score"] * HARM[flag["severity"]] for flag in flags)
    return {
        "admission_id": chart.admission_id,
        "summary_note_id": chart.note_ids[summary],
        "sources": int(((times <= chart.times[summary]) | (times == UNDATED)).sum()),
        "sentences": len(chart.prose.sentences_in(summary)),
        "flagged": len({flag["summary_start"] for flag in flags}),
        **{reason: reasons[reason] for reason in REASONS},
        "omissions": len(omissions),
        "harm": harm + sum(_OMISSION * HARM[omission["severity"]] for omission in omissions),
    }


def summary_rows(chart: Chart, notes: dict[str, Note], links: list[dict], flags: list[dict]) -> pa.Table:
    """Each summary's flags, and its words by the most literal kind of link that covers them."""
    rows, own = [], defaultdict[str, tuple[list, list]](lambda: ([], []))
    for side, found in enumerate((links, flags)):
        for row in found:
            own[row["summary_note_id"]][side].append(row)
    for index in chart.summaries:
        summary, (linked, flagged) = notes[chart.note_ids[index]], own[chart.note_ids[index]]
        kinds = np.full(len(summary.tokens), len(KINDS))
        for link in linked:
            covered = kinds[summary.between(link["summary_start"], link["summary_end"])]
            np.minimum(covered, KINDS.index(link["kind"]), out=covered)
        words = dict(zip(KINDS, np.bincount(kinds, minlength=len(KINDS)).tolist(), strict=False))
        rows.append(audited_row(chart, index, flagged) | {"words": len(kinds)} | words)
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
    """With `rank`, 1 for the greatest expected harm, and `group`."""
    counts = summaries.column_names[len(_KEYS) :]
    if drafts is None:
        summaries = summaries.append_column("group", pa.repeat(NO_GROUP, len(summaries)))
    else:
        summaries = summaries.join(
            drafts.select(["admission_id", "note_id", "group"]), _KEYS, ["admission_id", "note_id"]
        )
    order = [("harm", "descending"), *((key, "ascending") for key in _KEYS)]
    summaries = summaries.sort_by(order).append_column("rank", pa.array(np.arange(1, len(summaries) + 1)))
    return summaries.select(["rank", *_KEYS, "group", *counts])
