"""Drafted summaries, which take the place of the chart's own."""

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.files import values
from clinray.records.files.storage import Location
from clinray.records.files.tables import KEY, Reader, refuse_repeats
from clinray.records.limits import check_notes
from clinray.records.markup.plain_text import with_plain_text
from clinray.records.schema import NOTES, SUMMARY, conform, is_summary

NO_GROUP = "All"
_ID_COLUMNS = ("note_id", "summary_id", "summary_note_id", "draft_id", "id")


def read_drafts(where: Location, reader: Reader) -> tuple[pa.Table, pa.Table]:
    """The drafts as `notes`, with their `group`; and those that were not plain text.

    One without an id is named after its row.
    """
    optional = dict.fromkeys(_ID_COLUMNS, values.ids) | {"group": values.strings, "time": reader.readable_time}
    rows = reader.open(where, {"admission_id": KEY, "text": values.texts}, optional).read()
    if not len(rows):
        raise InputError(f"{where.name} has a header but no drafts; check --summaries")
    numbers = range(1, len(rows) + 1)
    ids = pc.coalesce(*(rows[name] for name in _ID_COLUMNS), pa.array([f"draft-{number}" for number in numbers]))
    refuse_repeats(
        pc.binary_join_element_wise(rows["admission_id"], ids, "\0"), "draft's id in one admission", where.name
    )
    drafts = rows.select(["admission_id", "time", "text"]).append_column("note_id", ids)
    drafts = conform(drafts.append_column("category", pa.repeat(SUMMARY, len(rows))), NOTES)
    drafts, converted = with_plain_text(drafts)
    check_notes(drafts, where.name, pa.array(numbers).to_numpy())
    unnamed = NO_GROUP if rows["group"].null_count == len(rows) else "No group"
    return drafts.append_column("group", rows["group"].fill_null(unnamed)), converted


def with_drafts(notes: pa.Table, drafts: pa.Table) -> pa.Table:
    """The notes of the admissions that have drafts, less their own summaries, and then those drafts."""
    own = drafts.filter(pc.is_in(drafts["admission_id"], notes["admission_id"].unique()))
    chart = notes.filter(
        pc.and_not(pc.is_in(notes["admission_id"], own["admission_id"].unique()), is_summary(notes["category"]))
    )
    return pa.concat_tables([chart, own.select(NOTES.names)])
