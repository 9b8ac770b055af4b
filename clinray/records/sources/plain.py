"""A folder of plain tables."""

import re
from collections.abc import Collection, Iterator
from datetime import timedelta
from fnmatch import fnmatchcase

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import look_up, with_column
from clinray.records.files import values
from clinray.records.files.formats import format_of
from clinray.records.files.storage import Location
from clinray.records.files.tables import KEY, Columns, Part, Reader, Table, filled, find_table
from clinray.records.pieces import join_numbered, numbered
from clinray.records.schema import STAYS
from clinray.records.sources.source import Source

_LONGEST_AFTER_A_STAY = timedelta(days=180)


def stay_columns(reader: Reader) -> Columns:
    return {
        **dict.fromkeys(["admission_id", "patient_id"], values.ids),
        **dict.fromkeys(["start", "end", "prediction_time", "death_time"], reader.time),
        "age": values.numbers,
        "transferred": values.truths,
        "split": values.splits,
    }


def note_columns(reader: Reader) -> Columns:
    return {"category": values.strings, "time": reader.readable_time, "patient_id": values.ids}


def with_own_types(stays: pa.Table) -> pa.Table:
    """Type the label and the subgroups, which takes their whole columns."""
    for name in stays.column_names:
        if name not in STAYS.names:
            convert = values.labels if name == "label" else values.subgroups
            stays = with_column(stays, name, convert(stays[name].combine_chunks()))
    return stays


def _refuse_later_deaths(stays: pa.Table) -> None:
    """A stay in a unit can end well before a death in hospital, but not by half a year."""
    dead = stays.filter(pc.field("death_time").is_valid())
    late = pc.greater(dead["death_time"], pc.add(pc.coalesce(dead["end"], dead["start"]), _LONGEST_AFTER_A_STAY))
    if count := pc.sum(late).as_py():
        raise InputError(
            f"{count:,} stays have a death_time over {_LONGEST_AFTER_A_STAY.days} days after their end, so it is not "
            "only of deaths in hospital; add a label column, or leave death_time empty for those who were discharged"
        )


class PlainTables(Source):
    name = "plain tables"

    @staticmethod
    def recognises(folder: Location) -> bool:
        return any(find_table(folder, name) for name in ("notes", "stays"))

    def __init__(self, folder: Location, reader: Reader) -> None:
        super().__init__(folder, reader)
        required = {"note_id": KEY, "admission_id": values.ids, "text": values.texts}
        notes, stays = self._files_of("notes"), self._files_of("stays")
        if not notes:
            raise InputError(f"{folder} has no notes table; add notes.csv, or name yours with --table notes=FILE")
        self.files += [*notes, *stays]
        self._note_table = self._table(notes, required, {**note_columns(reader), "piece": values.integers})
        if any("piece" in part.positions for part in self._note_table.parts):
            self._note_table = self._table(notes, {**required, "piece": filled(values.integers)}, note_columns(reader))
            self.join_pieces = join_numbered
        else:
            self.if_note_ids_repeat += ", or if they are pieces of one note, add --column piece=NAME for their order"
        self.note_parts = self._note_table.parts
        self._stay_table = self._table(stays, {"stay_id": KEY}, stay_columns(reader), rest=True) if stays else None
        self.has_users_labels = bool(self._stay_table and self._stay_table.has("label"))
        if reader.options.column:  # Some may be columns of the events, which are read only later.
            self._table(self.event_files(), {}, {"variable": values.strings})

    def _files_of(self, name: str) -> list[Location]:
        """The files, or folders of parts, that make a table."""
        children, patterns = self.folder.children(), self.reader.options.files_of(name)
        for pattern in patterns:
            if not any(fnmatchcase(child.name, pattern) for child in children):
                raise InputError(f"{self.folder} has no file {pattern}; check --table")
        if patterns:
            return [child for child in children if any(fnmatchcase(child.name, pattern) for pattern in patterns)]
        for child in children:
            if format_of(child) and re.match(rf"(?i){name}[\W_]*\d", child.name):
                raise InputError(f"{child.name} would not be read; move it away, or add --table '{name}={name}*'")
        return [where] if (where := self._find(name)) else []

    def _table(self, files: list[Location], required: Columns, optional: Columns, rest: bool = False) -> Table:
        return Table([part for file in files for part in self.reader.open(file, required, optional, rest=rest).parts])

    def _notes(self, part: Part) -> Iterator[pa.Table]:
        for block in part.blocks():
            if self.join_pieces:
                block = numbered(block)
            yield block if self.prepared else self.reader.clock.with_dates_restored(block)

    def _stays(self) -> pa.Table:
        if self._stay_table:
            stays = with_own_types(self._stay_table.read())
            if self._stay_table.has("death_time") and not self._stay_table.has("label"):
                _refuse_later_deaths(stays)
                stays = stays.append_column("label", stays["death_time"].is_valid().cast(pa.int64()))
        else:
            admissions = self._note_table.only("admission_id").read()["admission_id"].drop_null().unique()
            stays = pa.table({"stay_id": admissions, "admission_id": admissions})
        if self._stay_table and self._stay_table.has("patient_id"):
            return stays
        patients = pc.coalesce(stays["admission_id"], stays["stay_id"])
        if not self.reader.options.no_patient_returns:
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
        return self._files_of("events")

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
