"""A folder of plain tables."""

from collections import Counter
from collections.abc import Collection, Iterator
from datetime import timedelta
from functools import cached_property, partial

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import has_any, look_up, with_column
from clinray.records.files import values
from clinray.records.files.storage import Location
from clinray.records.files.tables import KEY, Columns, Convert, Part, Reader, Table, filled, find_table
from clinray.records.measurements import Measured, of_variables, plain_measurements
from clinray.records.midnights import unstamped
from clinray.records.pieces import join_numbered, numbered
from clinray.records.placeholders import without_placeholders
from clinray.records.placing import died_by
from clinray.records.revisions import linked_revisions, revision_cells, with_revision_ids
from clinray.records.schema import REPLACES, STAYS
from clinray.records.sources.diagnoses import CONDITIONS
from clinray.records.sources.export import Export
from clinray.records.sources.source import Source
from clinray.records.spellings import spelled_alike, spelled_as

_LONGEST_ON_A_WARD = timedelta(days=90)  # after a stay in a unit


def stay_columns(reader: Reader) -> Columns:
    return {
        **dict.fromkeys(["admission_id", "patient_id"], values.ids),
        **dict.fromkeys(["start", "prediction_time", "death_time"], reader.time),
        "end": reader.ending_time,
        "age": values.numbers,
        "transferred": values.truths,
        "split": values.splits,
    }


def note_columns(reader: Reader) -> Columns:
    return {"category": values.strings, "time": reader.stamp, "patient_id": values.ids}


def with_own_types(stays: pa.Table, reader: Reader) -> pa.Table:
    """Type the label and the subgroups, which takes their whole columns."""
    for name in stays.column_names:
        if name not in STAYS.names:
            typed = reader.labels(stays[name]) if name == "label" else values.subgroups(stays[name].combine_chunks())
            stays = with_column(stays, name, typed)
    return stays


def _died_in_hospital(stays: pa.Table, reader: Reader) -> pa.ChunkedArray:
    """A death some days after a stay's end was on a ward if the stay was in a unit, and at home if it was the whole
    admission. Only the user knows which. A stay that alone has no end may still end either way."""
    deaths, told = stays["death_time"], reader.options.later_deaths
    later = pc.invert(died_by(deaths, stays["end"])).fill_null(False)
    much_later = pc.greater(deaths, pc.add(pc.coalesce(stays["end"], stays["start"]), _LONGEST_ON_A_WARD))
    unplaced = pc.and_(much_later, stays["end"].is_null())
    under_way = pc.and_(pc.and_(deaths.is_null(), stays["end"].is_null()), has_any(stays, "end"))
    if told == "in-hospital":
        return pc.if_else(under_way, None, deaths.is_valid())
    if count := pc.sum(unplaced).as_py():
        raise InputError(
            f"{count:,} stays have no end, and a death_time over {_LONGEST_ON_A_WARD.days} days after their start; add "
            "their end or a label column, or if every death was in hospital, --later-deaths in-hospital"
        )
    if not told and (count := pc.sum(pc.and_not(later, much_later)).as_py()):
        raise InputError(
            f"{count:,} stays have a death_time some days after their end, which may or may not be in hospital; "
            "add a label column, or --later-deaths in-hospital or after-discharge"
        )
    if count := pc.sum(later).as_py():
        reader.left_out["Deaths after discharge, which are not deaths in hospital"] = count
    return pc.if_else(under_way, None, pc.and_not(deaths.is_valid(), later))


def _whole_notes(are_cut: bool, are_revised: bool, rows: pa.Table) -> pa.Table:
    notes = join_numbered(rows) if are_cut else rows
    return linked_revisions(notes) if are_revised else notes


class PlainTables(Source):
    name = "plain tables"

    @staticmethod
    def recognises(folder: Location) -> bool:
        return any(find_table(folder, name) for name in ("notes", "stays"))

    def __init__(self, folder: Location, reader: Reader) -> None:
        super().__init__(folder, reader)
        required = {"note_id": KEY, "admission_id": values.ids, "text": values.texts}
        self._export = Export(folder, reader.options)
        notes, stays = self._export.files_of("notes"), self._export.files_of("stays")
        if not notes:
            raise InputError(f"{folder} has no notes table; add notes.csv, or name yours with --table notes=FILE")
        self.files += [*notes, *stays]
        optional: dict[str, Convert] = {
            **note_columns(reader),
            "revision": partial(revision_cells, reader),
            REPLACES: values.ids,
        }
        self._note_table = self._table(notes, required, optional | {"piece": values.integers})
        self.cuts_notes, self.has_revisions = (
            any(name in part.positions for part in self._note_table.parts) for name in ("piece", "revision")
        )
        if self.cuts_notes:
            self.if_note_ids_repeat = "it has the same piece twice, as two revisions of a note would"
            self._note_table = self._table(notes, {**required, "piece": filled(values.integers)}, optional)
        else:
            self.if_note_ids_repeat += ", or if they are pieces of one note, add --column piece=NAME for their order"
        self.if_note_ids_repeat += (
            "; for revisions, add --column revision=NAME, their number or when each was saved"
            * (not self.has_revisions)
        )
        if self.cuts_notes or self.has_revisions:
            self.join_pieces = partial(_whole_notes, self.cuts_notes, self.has_revisions)
        self.note_parts = self._note_table.parts
        columns = {**stay_columns(reader), **({"end": reader.time} if self.prepared else {})}
        self._stay_table = self._table(stays, {"stay_id": KEY}, columns, rest=True) if stays else None
        self.names_patients = not self.prepared or self.prepared.get(
            "names_patients", "file" not in self.prepared["source"]
        )
        self.hindsight = tuple(self.prepared.get("hindsight", CONDITIONS) if self.prepared else ())
        self.has_users_labels = bool(self._stay_table and self._stay_table.has("label"))
        if reader.own.column:  # Some may be columns of the events, which are read only later.
            for file in self.event_files():
                reader.open(file, {}, {"variable": values.strings})

    def _table(self, files: list[Location], required: Columns, optional: Columns, rest: bool = False) -> Table:
        return Table(
            [
                part
                for file in files
                for part in self.reader.open(file, required, optional, rest=rest, is_users=True).parts
            ]
        )

    @cached_property
    def _admission_ids(self) -> pa.ChunkedArray | None:
        stays = self._stay_table.only("stay_id", "admission_id").read() if self._stay_table else None
        return None if stays is None else pc.coalesce(stays["admission_id"], stays["stay_id"])

    def _as_in_stays(self, rows: pa.Table) -> pa.Table:
        """One table may have been through a spreadsheet, and another not."""
        if self._admission_ids is None or self.prepared:
            return rows
        return with_column(rows, "admission_id", spelled_as(rows["admission_id"], self._admission_ids))

    def _notes(self, part: Part) -> Iterator[pa.Table]:
        for block in part.blocks():
            block = with_revision_ids(unstamped(block)) if self.has_revisions else unstamped(block)
            yield self._as_in_stays(numbered(block) if self.cuts_notes else block).drop_columns(
                ["midnight"] if self.prepared else []
            )

    def _stays(self) -> pa.Table:
        if self._stay_table:
            stays = without_placeholders(with_own_types(self._stay_table.read(), self.reader), self.reader.left_out)
            if has_any(stays, "death_time") and not self._stay_table.has("label") and self.counts_deaths:
                stays = stays.append_column("label", _died_in_hospital(stays, self.reader).cast(pa.int64()))
        else:
            admissions = self._note_table.only("admission_id").read()["admission_id"].drop_null().unique()
            stays = pa.table({"stay_id": admissions, "admission_id": admissions})
        if self._stay_table and self._stay_table.has("patient_id"):
            return stays
        patients = pc.coalesce(stays["admission_id"], stays["stay_id"])
        if not self.reader.options.no_patient_returns:
            patients = look_up(patients, self._patients_in_notes(), "admission_id")["patient_id"]
        return with_column(stays, "patient_id", patients)

    def owners(self) -> pa.Table | None:
        if not (self._stay_table and self._stay_table.has("patient_id")) or self.reader.options.no_patient_returns:
            return None
        stays = self._stay_table.only("stay_id", "admission_id", "patient_id").read()
        return with_column(stays, "admission_id", pc.coalesce(stays["admission_id"], stays["stay_id"]))

    def left_out(self) -> Counter[str]:
        return super().left_out() + self._export.unread(
            {file.path for file in self.files} | self.reader.opened | set(self.reader.attached)
        )

    def _patients_in_notes(self) -> pa.Table:
        if not self._note_table.has("patient_id"):
            return pa.table(dict.fromkeys(["admission_id", "patient_id"], pa.nulls(0, pa.string())))
        pairs = self._note_table.only("admission_id", "patient_id").read().drop_null()
        pairs = with_column(self._as_in_stays(pairs), "patient_id", spelled_alike(pairs["patient_id"]))
        pairs = pairs.group_by(["admission_id", "patient_id"]).aggregate([])
        if len(pairs["admission_id"].unique()) < len(pairs):
            raise InputError("notes gives one admission_id to several patients; each admission needs its own id")
        return pairs

    def measurements(self) -> list[Measured]:
        return [plain_measurements(self.reader, where, bool(self.prepared)) for where in self.event_files()]

    def event_files(self, variables: Collection[str] | None = None) -> list[Location]:
        return self._export.files_of("events")

    def events(self, variables: Collection[str] | None = None) -> Iterator[pa.Table]:
        required = {"admission_id": values.ids, "time": filled(self.reader.readable_time)}
        required |= {"variable": filled(values.strings), "value": values.strings}
        for where in self.event_files():
            for block in self.reader.open(where, required, {"unit": values.strings}, is_users=True).blocks():
                yield self._as_in_stays(block if variables is None else of_variables(block, variables, self.reader))
