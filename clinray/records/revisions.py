"""Versions of a note. Each is a row of its own, and `replaces` holds the ids of those that it took the place of."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.columns import with_column, without
from clinray.records.files import values
from clinray.records.files.tables import Reader
from clinray.records.schema import REPLACES

_MARK = "\x1f"  # in an id, between the note's own and its revision
REPLACED, UNTIMED = "Replaced by a later version", "A later version with no later time"


def revision_cells(reader: Reader, cells: pa.Array) -> pa.Array:
    """A revision is a number, or the time at which it was saved."""
    written = values.ids(cells)
    if pc.all(pc.match_substring_regex(written, r"^\d{1,7}(\.\d{1,6})?$"), min_count=0).as_py():
        return pa.StructArray.from_arrays([written, reader.time(pa.nulls(len(cells)))], ["name", "time"])
    times = reader.ending_time(cells)
    names = pc.strftime(reader.time(cells).cast(pa.timestamp("s"), safe=False), "%Y%m%d%H%M%S")
    return pa.StructArray.from_arrays([names, times], ["name", "time"])


def with_revision_ids(rows: pa.Table) -> pa.Table:
    """With its `revision` in each row's id, so that each has its own, and no earlier than that was saved."""
    name, saved = (pc.struct_field(rows["revision"], part) for part in ("name", "time"))
    rows = with_column(rows, "note_id", pc.binary_join_element_wise(rows["note_id"], name.fill_null("0"), _MARK))
    return with_column(rows, "time", pc.max_element_wise(rows["time"], saved))


def linked_revisions(notes: pa.Table) -> pa.Table:
    """The inverse, for whole admissions. Where a note has several revisions, they are known as `id@revision`."""
    parts = pc.split_pattern(notes["note_id"], _MARK, max_splits=1, reverse=True)
    own, revision = pc.list_element(parts, 0), pc.list_element(parts, 1)
    numbers = pc.extract_regex(revision, r"(?P<major>\d+)\.?(?P<minor>\d*)")  # 1.10 follows 1.9.
    keys = {"own": own} | {name: pc.utf8_lpad(pc.struct_field(numbers, name), 14, "0") for name in ("major", "minor")}
    order = pc.sort_indices(pa.table(keys), [(name, "ascending") for name in keys])
    notes, own = notes.take(order), own.take(order)
    follows = np.append(False, np.asarray(pc.equal(own[1:], own[:-1]), bool))[: len(notes)]
    ids = pc.if_else(pa.array(follows | np.roll(follows, -1)), pc.replace_substring(notes["note_id"], _MARK, "@"), own)
    return with_column(
        with_column(notes, "note_id", ids), REPLACES, ids.take(pa.array(np.arange(len(ids)) - 1, mask=~follows))
    )


def _replacements(notes: pa.Table, owners: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows with the same owner: a version, and one that it replaces."""
    lists = pc.split_pattern(notes[REPLACES].combine_chunks(), "\n")
    newer, keys = lists.value_parent_indices(), pc.binary_join_element_wise(owners, notes["note_id"], "\n")
    older = pc.index_in(pc.binary_join_element_wise(owners.take(newer), lists.flatten(), "\n"), keys)
    return newer.filter(older.is_valid()).to_numpy(), older.drop_null().to_numpy()


def latest_versions(notes: pa.Table) -> pa.Table:
    return without(notes, np.isin(np.arange(len(notes)), _replacements(notes, notes["admission_id"])[1]))


def not_standing(placed: pa.Table) -> dict[str, pa.Array]:
    """By reason, which of the notes that stays could read were not the version that stood at their prediction time.

    A version that has only its original's time may have been written at any time after it, so the original stands.
    """
    newer, older = _replacements(placed, placed["stay_id"])
    rows, times = np.arange(len(placed)), placed["time"]
    is_later = pc.greater(times.take(newer), times.take(older)).fill_null(False)
    stands = np.asarray(pc.or_(is_later, placed["prediction_time"].take(newer).is_null()), bool)
    earlier = np.isin(rows, older[stands])
    for _ in range(len(newer) if not stands.all() else 0):  # What an untimed version replaced goes when it does.
        if (grown := earlier | np.isin(rows, older[earlier[newer]])).sum() == earlier.sum():
            break
        earlier = grown
    return {REPLACED: pa.array(earlier), UNTIMED: pa.array(np.isin(rows, newer[~stands]))}
