"""The largest note and admission that clinray takes. Past them, the data is surely not what it claims to be."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError

NOTE_CHARACTERS = 1_000_000
ADMISSION_NOTES = 20_000  # MIMIC-III's largest has 1,233
ADMISSION_CHARACTERS = 100_000_000


def check_notes(notes: pa.Table, file: str, records: np.ndarray) -> pa.Table:
    """Refuse an outsize note, naming its number among `records`. Returns what `check_admissions` needs."""
    lengths = pc.utf8_length(notes["text"])
    if len(outsize := np.flatnonzero(lengths.to_numpy() > NOTE_CHARACTERS)):
        raise InputError(
            f"record {records[outsize[0]]} of {file} has over {NOTE_CHARACTERS:,} characters, the most for a note; "
            "split it, or look for a quote that is never closed"
        )
    return pa.table({"admission_id": notes["admission_id"], "length": lengths})


def check_admissions(lengths: pa.Table, count_notes: bool = True) -> None:
    totals = lengths.group_by("admission_id").aggregate([("length", "count"), ("length", "sum")])
    limits = {"characters": (totals["length_sum"], ADMISSION_CHARACTERS)}
    if count_notes:
        limits["notes"] = (totals["length_count"], ADMISSION_NOTES)
    for unit, (amounts, limit) in limits.items():
        if (most := pc.max(amounts).as_py() or 0) > limit:
            raise InputError(
                f"an admission has {most:,} {unit}, and {limit:,} is the most; check the admission_id column"
            )
