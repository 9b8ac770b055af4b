"""A folder of plain tables, or a single file of notes with their labels."""

from collections.abc import Collection, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records import values
from clinray.records.columns import look_up, with_column
from clinray.records.schema import STAYS
from clinray.records.source import Source
from clinray.records.storage import Location
from clinray.records.tables import KEY, Columns, Part, Reader, filled, find_table

_NOTE_COLUMNS = ("note_id", "text", "category", "time")


def _stay_columns(reader: Reader) -> Columns:
    return {
        **dict.fromkeys(["admission_id", "patient_id"], values.ids),
        **dict.fromkeys(["start", "end", "prediction_time", "death_time"], reader.time),
        "age": values.numbers,
        "transferred": values.truths,
        "split": values.splits,
    }


def _note_columns(reader: Reader) -> Columns:
    return {"category": values.strings, "time": reader.readable_time, "patient_id": values.ids}


def _with_own_types(stays: pa.Table) -> pa.Table:
    """Type the label and the subgroups, which takes their whole columns."""
    for name in stays.column_names:
        if name not in STAYS.names:
            convert = values.labels if name == "label" else values.subgroups
            stays = with_column(stays, name, convert(stays[name].combine_chunks()))
    return stays


class PlainTables(Source):
    name = "plain tables"

    @staticmethod
    def recognises(folder: Location) -> bool:
        return any(find_table(folder, name) for name in ("notes", "stays"))

    def __init__(self, folder: Location, reader: Reader) -> None:
        super().__init__(folder, reader)
        required = {"note_id": KEY, "admission_id": values.ids, "text": values.texts}
        self._note_table = self._open("notes", required, _note_columns(reader))
        self.note_parts = self._note_table.parts
        self._stay_table = (
            self._open("stays", {"stay_id": KEY}, _stay_columns(reader), rest=True) if self._find("stays") else None
        )
        self.has_users_labels = bool(self._stay_table and self._stay_table.has("label"))

    def _notes(self, part: Part) -> Iterator[pa.Table]:
        return part.blocks() if self.prepared else map(self.reader.clock.with_dates_restored, part.blocks())

    def _stays(self) -> pa.Table:
        if self._stay_table:
            stays = _with_own_types(self._stay_table.read())
            if self._stay_table.has("death_time") and not self._stay_table.has("label"):
                stays = stays.append_column("label", stays["death_time"].is_valid().cast(pa.int64()))
        else:
            admissions = self._note_table.only("admission_id").read()["admission_id"].drop_null().unique()
            stays = pa.table({"stay_id": admissions, "admission_id": admissions})
        if self._stay_table and self._stay_table.has("patient_id"):
            return stays
        patients = pc.coalesce(stays["admission_id"], stays["stay_id"])
        if ("patient_id", "admission_id") not in self.reader.reading.columns:
            patients = look_up(patients, self._patients_in_notes(), "admission_id")["patient_id"]
        return with_column(stays, "patient_id", patients)

    def _patients_in_notes(self) -> pa.Table:
        if not self._note_table.has("patient_id"):
            return pa.table(dict.fromkeys(["admission_id", "patient_id"], pa.nulls(0, pa.string())))
        pairs = self._note_table.only("admission_id", "patient_id").read().drop_null()
        pairs = pairs.group_by(["admission_id", "patient_id"]).aggregate([])
        if len(pairs["admission_id"].unique()) < len(pairs):
            raise InputError("notes gives one admission_id to several patients; each admission needs its own id")
        return pairs

    def event_files(self, variables: Collection[str] | None = None) -> list[Location]:
        return [where] if (where := self._find("events")) else []

    def events(self, variables: Collection[str] | None = None) -> Iterator[pa.Table]:
        required = {"admission_id": values.ids, "time": filled(self.reader.readable_time)}
        required |= {"variable": filled(values.strings), "value": values.strings}
        spelled = {variable.casefold(): variable for variable in variables or ()}
        for where in self.event_files():
            for block in self.reader.open(where, required, {"unit": values.strings}).blocks():
                if variables is not None:
                    names = block["variable"].combine_chunks()
                    names = values.map_distinct(names, lambda name: spelled.get(name.casefold()), pa.string())
                    block = with_column(block, "variable", names).filter(names.is_valid())
                yield block


class SingleFile(Source):
    """Each row is a note, and a stay and patient of its own unless it has an `admission_id`."""

    name = "a single file"
    records_deaths = False
    has_users_labels = True

    @staticmethod
    def recognises(folder: Location) -> bool:
        return not folder.is_folder() or folder.name.lower().endswith(".parquet")

    def __init__(self, folder: Location, reader: Reader) -> None:
        super().__init__(folder, reader)
        self.files.append(folder)
        optional = {"note_id": values.ids, "stay_id": values.ids, **_note_columns(reader), **_stay_columns(reader)}
        self._table = reader.open(folder, {"text": values.texts}, optional, rest=True)
        self.note_parts = self._table.parts

    def _identified(self, rows: pa.Table, part: Part, first: int) -> pa.Table:
        """Rows without a `note_id` are numbered from 1."""
        numbers = pa.array(np.arange(first, first + len(rows)) + 1).cast(pa.string())
        if len(self.note_parts) > 1:
            numbers = pc.binary_join_element_wise(str(self.note_parts.index(part)), numbers, "-")
        columns = dict(zip(rows.column_names, rows.columns, strict=True))
        columns["note_id"] = pc.coalesce(rows["note_id"], numbers)
        grouped_by = next((name for name in ("admission_id", "stay_id") if self._table.has(name)), None)
        if grouped_by is None:
            columns["admission_id"] = columns["note_id"]
            if not self._table.has("patient_id"):
                columns["patient_id"] = columns["note_id"]
        else:
            columns["admission_id"] = rows[grouped_by]
        if ("patient_id", "admission_id") in self.reader.reading.columns:
            columns["patient_id"] = columns["admission_id"]
        columns["stay_id"] = pc.coalesce(rows["stay_id"], columns["admission_id"])
        return pa.table(columns)

    def _notes(self, part: Part) -> Iterator[pa.Table]:
        first = 0
        for block in part.blocks():
            yield self._identified(self.reader.clock.with_dates_restored(block), part, first)
            first += len(block)

    def _stays(self) -> pa.Table:
        blocks = [block.drop_columns(_NOTE_COLUMNS) for part in self.note_parts for block in self._notes(part)]
        if not blocks:
            raise InputError(f"{self.folder.name} has a header but no notes")
        rows = _with_own_types(pa.concat_tables(blocks)).filter(pc.field("stay_id").is_valid())
        others = [name for name in rows.column_names if name != "stay_id"]
        counted = rows.group_by("stay_id", use_threads=False).aggregate(
            [(name, how) for name in others for how in ("first", "count_distinct")]
        )
        stays = {"stay_id": counted["stay_id"]}
        for name in others:
            if (pc.max(counted[f"{name}_count_distinct"]).as_py() or 0) <= 1:
                stays[name] = counted[f"{name}_first"]
            elif name == "label" or name in STAYS.names:
                raise InputError(f"{self.folder.name} gives one stay several values of {name}; its rows must agree")
        return pa.table(stays)
