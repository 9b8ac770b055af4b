"""The files of verdicts that the review page saves: one, or a folder with one for each reviewer."""

from collections import defaultdict
from typing import Any

import pyarrow as pa

from clinray.auditing.reviews import DONE, ERRORS, ITEMS, Judged, Review, Verdict
from clinray.errors import InputError
from clinray.records.files import values
from clinray.records.files.storage import Location
from clinray.records.files.tables import KEY, Convert, Reader

_IDS = dict.fromkeys(["admission_id", "summary_note_id"], KEY)
_OTHERS: dict[str, Convert] = dict.fromkeys(["item", "reason", "severity", "reviewer"], values.strings)
_OTHERS |= dict.fromkeys(["summary_start", "summary_end", "source_start", "source_end"], values.integers)
_OTHERS |= {"source_note_id": values.ids, "accepted": values.truths}


def read_review(reader: Reader, where: Location) -> Review | None:
    """None if it is only a list of errors. A reviewer who gave no name is known by the file's."""
    parts = reader.open(where, _IDS, _OTHERS).parts
    if not any("item" in part.positions for part in parts):
        return None
    verdicts = defaultdict[Judged, dict[str, Verdict]](dict)
    for part in parts:
        for number, row in enumerate((row for block in part.blocks() for row in block.to_pylist()), 1):
            side = "summary" if row["item"] in ERRORS else "source"
            span: list[Any] = (
                [row[f"{side}_{name}"] for name in ("note_id", "start", "end")] if row["item"] != DONE else ["", 0, 1]
            )
            if row["item"] not in ITEMS or None in (*span, row["accepted"]) or not 0 <= span[1] < span[2]:
                raise InputError(f"{part.file.name} row {number} is no verdict as the review page saves them")
            summary, verdict = (row["admission_id"], row["summary_note_id"]), Verdict(row["accepted"], row["severity"])
            given = verdicts[Judged(summary, row["item"], span[0], span[1], span[2], row["reason"] or "")]
            if given.setdefault(row["reviewer"] or part.file.path, verdict) != verdict:
                raise InputError(
                    f"{part.file.name} row {number} differs from another verdict of the same reviewer; "
                    "keep only each reviewer's last file"
                )
    return Review(dict(verdicts))


def as_known(review: Review, items: tuple[str, ...], side: str) -> pa.Table:
    """What was confirmed in the summaries that are done, as a list of known errors or omissions has it."""
    rows = [
        {"admission_id": each.summary[0], "summary_note_id": each.summary[1]}
        | {f"{side}_note_id": each.note, f"{side}_start": each.start, f"{side}_end": each.end}
        for each in review.confirmed(items)
        if each.summary in review.done
    ]
    columns = dict.fromkeys([*_IDS, f"{side}_note_id"], pa.string())
    return pa.Table.from_pylist(rows, pa.schema(columns | dict.fromkeys([f"{side}_start", f"{side}_end"], pa.int64())))
