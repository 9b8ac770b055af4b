"""What every source offers: its files, read as the plain tables. A source knows its format and nothing of tasks."""

import csv
import io
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import Any, ClassVar

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import look_up, with_column
from clinray.records.files import values
from clinray.records.files.storage import Location
from clinray.records.files.tables import (
    KEY,
    NO_COLUMNS,
    Columns,
    Part,
    Reader,
    Table,
    filled,
    find_table,
    refuse_repeats,
)
from clinray.records.measurements import Measured
from clinray.records.schema import LEFT_OUT, MATCHES, STAMPED_NOTES, STAYS, conform

SYNTHETIC_MARKER = "synthetic.json"
COHORT_FILE, COHORT_FORMAT = "cohort.json", 1


class Source(ABC):
    """Building a source checks its headers. It can then be sent to other processes, which read its notes."""

    name: ClassVar[str]
    note_parts: list[Part]
    join_pieces: Callable[[pa.Table], pa.Table] | None = None  # makes whole notes, where a row is only part of one
    pieces_share_ids = False
    cuts_notes = False  # whether a note may be cut anywhere, so that only the whole shows if it is plain text
    has_revisions = False  # whether `join_pieces` tells which notes replace others
    numbers_rows = False  # whether a note's id may come from its place in a file, which must then be read whole
    if_note_ids_repeat = "each needs its own"
    records_deaths = True  # False if the data is not laid out for a study of mortality
    has_dates = True  # False if one stay's times cannot be held against another's
    has_users_labels = False  # otherwise `label` is death in hospital
    counts_deaths = True  # False once the task is known to be about something else
    hindsight: tuple[str, ...] = ()  # further columns of stays that were filled in only afterwards
    known_after: ClassVar[dict[str, float]] = {}  # and those that are known only from some hour on
    has_stays = True  # False if nothing in the data begins or ends
    names_patients = True  # False if their ids are only the numbers of rows
    if_no_notes = "has a header but no notes; check --data"

    def __init__(self, folder: Location, reader: Reader) -> None:
        self.folder, self.reader = folder, reader
        self.files: list[Location] = []  # all that has been opened, for the data's fingerprint

    @staticmethod
    @abstractmethod
    def recognises(folder: Location) -> bool: ...

    @abstractmethod
    def _stays(self) -> pa.Table:
        """Any columns of the `stays` table. `label` is death in hospital, unless the user has supplied it.

        `LEFT_OUT` says why a stay has no place in a study of hospital outcomes.
        """

    @abstractmethod
    def _notes(self, part: Part) -> Iterator[pa.Table]:
        """Any columns of the `notes` table, and perhaps `midnight` and `LEFT_OUT`."""

    def events(self, variables: Collection[str] | None = None) -> Iterator[pa.Table]:
        """Blocks of the `events` table: the named variables, or else lab results and medications."""
        return iter(())

    def event_files(self, variables: Collection[str] | None = None) -> list[Location]:
        """The files that `events` would read. Empty if the source has no events."""
        return []

    def measurements(self) -> list[Measured]:
        """Its tables of labs and vital signs, as inputs to a model, with their headers checked."""
        return []

    def stays(self) -> pa.Table:
        """The `stays` table: its fixed columns, then `label` if there is one, then subgroups."""
        return self._completed(self._stays())

    def admissions(self) -> pa.Table:
        """Like `stays`, with one row for each admission, named after it. By default, that of its first stay,
        which ends when the last does."""
        stays = self.stays().sort_by([("start", "ascending"), ("stay_id", "ascending")])
        first = look_up(stays["admission_id"].unique(), stays, "admission_id")
        ends = stays.group_by("admission_id").aggregate([("end", "max", pc.ScalarAggregateOptions(skip_nulls=False))])
        first = with_column(first, "end", look_up(first["admission_id"], ends, "admission_id")["end_max"])
        return with_column(first, "stay_id", first["admission_id"])

    def _completed(self, stays: pa.Table) -> pa.Table:
        refuse_repeats(stays["stay_id"], "stay_id", f"{self.name}'s table of stays")
        for column in set(STAYS.names) - set(stays.column_names):
            stays = stays.append_column(column, pa.nulls(len(stays), STAYS.field(column).type))
        columns = dict(zip(stays.column_names, stays.columns, strict=True))
        columns["admission_id"] = pc.coalesce(stays["admission_id"], stays["stay_id"])
        if self.benchmark_split:
            columns["split"] = self._benchmark_split(stays["patient_id"])
        return pa.table({field.name: columns.pop(field.name).cast(field.type) for field in STAYS} | columns)

    def notes(self, part: Part) -> Iterator[pa.Table]:
        """Blocks of the `notes` table from one of `note_parts`, with the columns `midnight` and `LEFT_OUT`."""
        for block in self._notes(part):
            notes = conform(block, STAMPED_NOTES.append(pa.field(LEFT_OUT, pa.string())))
            yield with_column(notes, "category", self.reader.our_categories(notes["category"].combine_chunks()))

    def owners(self) -> pa.Table | None:
        """Each `admission_id` with its `patient_id`, where a table other than the notes tells."""
        return None

    def left_out(self) -> Counter[str]:
        """The files, columns and values that this process has passed over so far, by reason."""
        return +self.reader.left_out

    def label_files(self) -> Location | None:
        """Labels that belong to this format, to be read as `--labels` would be."""
        return None

    def matches(self) -> pa.Table | None:
        """The folder's known links, if it has any."""
        where = find_table(self.folder, "matches")
        if where:
            self.files.append(where)
        return where and read_matches(where, self.reader)

    @cached_property
    def prepared(self) -> dict[str, Any] | None:
        """The cohort's description, if `prepare` wrote this folder."""
        file = self.folder / COHORT_FILE
        if not self.folder.is_folder() or not file.exists():
            return None
        self.files.append(file)
        try:
            cohort = file.read_json()
            if cohort["format"] == COHORT_FORMAT:
                return cohort
        except (ValueError, KeyError, TypeError):
            pass
        raise InputError(f"{file} is damaged, or from a newer clinray; prepare the data again")

    @property
    def synthetic(self) -> bool:
        if self.prepared:
            return self.prepared["synthetic"]
        return self.folder.is_folder() and (self.folder / SYNTHETIC_MARKER).exists()

    @cached_property
    def benchmark_split(self) -> dict[str, Location]:
        """The MIMIC-III benchmark's lists of test and validation patients, where they lie in the folder."""
        lists = {"val": find_table(self.folder, "valset"), "test": find_table(self.folder, "testset")}
        if lists["val"] and not lists["test"]:
            raise InputError(f"{self.folder} has valset.csv but no testset.csv; add it, or remove both")
        return {split: file for split, file in lists.items() if file}

    def _benchmark_split(self, patients: pa.ChunkedArray) -> pa.ChunkedArray:
        split = pa.repeat("train", len(patients))
        for name, file in self.benchmark_split.items():
            self.files.append(file)
            with io.TextIOWrapper(file.open(), encoding="utf-8-sig", errors="replace") as lines:
                flagged = [row[0].strip() for row in csv.reader(lines) if len(row) == 2 and row[1].strip() == "1"]
            if not flagged:
                raise InputError(f"{file.name} flags nobody; each of its rows should read subject_id,0 or subject_id,1")
            split = pc.if_else(pc.is_in(patients, pa.array(flagged)), name, split)
        return split

    def _find(self, name: str) -> Location | None:
        return find_table(self.folder, name)

    def _open(self, name: str, required: Columns, optional: Columns = NO_COLUMNS, *, rest: bool = False) -> Table:
        where = self._find(name)
        if where is None:
            raise InputError(f"{self.folder} has no {name} table, which {self.name} data needs; add {name}.csv")
        self.files.append(where)
        return self.reader.open(where, required, optional, rest=rest)


def read_matches(where: Location, reader: Reader) -> pa.Table:
    """A `matches` table. A review's has a column more, which says whether each link was `accepted`."""
    columns = {field.name: KEY if field.type == pa.string() else filled(values.integers) for field in MATCHES}
    rows = reader.open(where, columns, {"accepted": values.truths}, is_users=True).read()
    if rows["accepted"].null_count == len(rows):
        return rows.drop_columns("accepted")
    return rows.set_column(rows.column_names.index("accepted"), "accepted", rows["accepted"].fill_null(True))
