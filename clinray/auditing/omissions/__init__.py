"""What a summary should have carried from the chart. One kind to a file, each a function of the chart and the draft."""

import re
from collections.abc import Callable, Iterator

import pyarrow as pa

from clinray.auditing.findings import Span, tokens_of
from clinray.auditing.flags import cite
from clinray.auditing.omissions import directives, follow_up, medications, pending, problems
from clinray.auditing.omissions.draft import Draft
from clinray.auditing.record.history import History
from clinray.auditing.scores import HIGH, MEDIUM

OMISSIONS = pa.schema(
    dict.fromkeys(["admission_id", "summary_note_id", "kind", "source_note_id"], pa.string())
    | dict.fromkeys(["source_start", "source_end"], pa.int64())
    | dict.fromkeys(["source_text", "severity"], pa.string())
)

# Each kind's severity, and what finds the chart's sentences of that kind that a draft leaves out.
KINDS: dict[str, tuple[str, Callable[[History, Draft], Iterator[Span]]]] = {
    "allergy": (HIGH, directives.missing_allergies),
    "code status": (HIGH, directives.missing_code_status),
    "medication": (HIGH, medications.missing),
    "pending": (MEDIUM, pending.missing),
    "follow-up": (MEDIUM, follow_up.missing),
    "diagnosis": (MEDIUM, problems.missing_diagnoses),
    "procedure": (MEDIUM, problems.missing_procedures),
}

_ADDENDUM, _HEAD = re.compile(r"(?im)^\W*(?:discharge (?:summary )?)?addendum\b"), 600  # characters


def omission_rows(history: History, summary: int) -> list[dict]:
    """A sentence of the chart is cited once, under the first kind that needs it. An addendum need not be whole."""
    record, rows = history.record, dict[int, dict]()
    if summary != record.chart.summaries[0] and _ADDENDUM.search(record.prose.texts[summary][:_HEAD]):
        return []
    draft, ids = (
        Draft(record, summary),
        {"admission_id": record.chart.admission_id, "summary_note_id": record.chart.note_ids[summary]},
    )
    for kind, (severity, missing) in KINDS.items():
        for words in map(tokens_of, missing(history, draft)):
            source = cite(record, "source", words)
            rows.setdefault(record.prose.sentence_of[words[-1]], ids | source | {"kind": kind, "severity": severity})
    return list(rows.values())
