"""Categories in messages and in pages that are passed on. One that few patients have may hold a name."""

from collections import Counter
from collections.abc import Iterable, Mapping

import pyarrow as pa
import pyarrow.compute as pc

OTHERS = "(others)"
_FEWEST_PATIENTS, _LONGEST, _MOST = 5, 40, 15


def tally_categories(categories: pa.ChunkedArray, patients: pa.ChunkedArray) -> pa.Table:
    """Each category's `notes`, and enough of its `patients` to tell that it is not rare. Tallies can be pooled."""
    rows = pa.table({"category": categories, "patient": patients}).group_by("category", use_threads=False)
    tally = rows.aggregate([([], "count_all"), ("patient", "distinct")])
    some = pc.list_slice(tally["patient_distinct"], 0, _FEWEST_PATIENTS)
    return pa.table({"category": tally["category"], "notes": tally["count_all"], "patients": some})


def safe_counts(tallies: Iterable[pa.Table], most: int | None = _MOST) -> dict[str, int]:
    """The notes of the commonest categories that are safe to name, and then those of all others.

    >>> categories = pa.chunked_array([["ECG"] * 5 + ["Meeting about J. Doe"] * 6])
    >>> safe_counts([tally_categories(categories, pa.chunked_array([list("abcde") + ["a"] * 6]))])
    {'ECG': 5, '(others)': 6}
    """
    notes, patients = Counter[str](), dict[str, set[str]]()
    for row in (row for tally in tallies for row in tally.to_pylist()):
        notes[row["category"]] += row["notes"]
        patients.setdefault(row["category"], set()).update(row["patients"])
    safe = [name for name in notes if len(patients[name]) >= _FEWEST_PATIENTS and len(name) <= _LONGEST]
    named = {name: notes[name] for name in sorted(safe, key=lambda name: (-notes[name], name))[:most]}
    others = notes.total() - sum(named.values())
    return named | ({OTHERS: others} if others else {})


def listing(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())
