"""What no note or admission is: too large, or encoded. Such data is surely not what it claims to be."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError

NOTE_CHARACTERS = 1_000_000
ADMISSION_NOTES = 20_000  # MIMIC-III's largest has 1,233
ADMISSION_CHARACTERS = 100_000_000

_BASE64 = re.compile(r"[A-Za-z0-9+/]{40,}")
_MAY_BE_ENCODED = rf"\{{\\rtf|^%PDF-|{_BASE64.pattern}"
_MUCH_BASE64 = 200  # characters; a signature or a link has fewer


def check_notes(notes: pa.Table, file: str, records: np.ndarray | None, later: np.ndarray | None = None) -> pa.Table:
    """Refuse an outsize or encoded note, naming its number among `records`. Returns what `check_admissions` needs.

    Those marked in `later` are yet to become plain text, and are checked then.
    """
    lengths, now = pc.utf8_length(notes["text"]), True if later is None else ~later

    def named(row: int) -> str:
        return f"a note of {file}" if records is None else f"record {records[row]} of {file}"

    if len(outsize := np.flatnonzero((lengths.to_numpy() > NOTE_CHARACTERS) & now)):
        raise InputError(
            f"{named(outsize[0])} has over {NOTE_CHARACTERS:,} characters, the most for a note; "
            "split it, or look for a quote that is never closed"
        )
    for row in np.flatnonzero(
        np.asarray(pc.match_substring_regex(notes["text"], _MAY_BE_ENCODED).fill_null(False)) & now
    ).tolist():
        if kind := _encoding(notes["text"][row].as_py()):
            raise InputError(f"{named(row)} holds {kind}, whose codes would be read as words; export plain text")
    sizes = pa.table({"admission_id": notes["admission_id"], "length": lengths}).group_by("admission_id")
    return sizes.aggregate([("length", "count"), ("length", "sum")]).rename_columns(["admission_id", "notes", "length"])


def _encoding(text: str) -> str | None:
    if "{\\rtf" in text:
        return "RTF within other text"
    if text.startswith("%PDF-"):
        return "a PDF"
    runs = (run for run in _BASE64.findall(text) if all(re.search(kind, run) for kind in ("[a-z]", "[A-Z]", r"\d")))
    return "base64" if sum(map(len, runs)) >= min(_MUCH_BASE64, len(text) / 2) else None


def check_admissions(lengths: pa.Table, count_notes: bool = True) -> None:
    totals = lengths.group_by("admission_id").aggregate([("notes", "sum"), ("length", "sum")])
    limits = {"characters": (totals["length_sum"], ADMISSION_CHARACTERS)}
    if count_notes:
        limits["notes"] = (totals["notes_sum"], ADMISSION_NOTES)
    for unit, (amounts, limit) in limits.items():
        if (most := pc.max(amounts).as_py() or 0) > limit:
            raise InputError(
                f"an admission has {most:,} {unit}, and {limit:,} is the most; check the admission_id column"
            )
