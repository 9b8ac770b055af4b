"""The eICU Collaborative Research Database, as published.

Its text is pick-list paths. One note is the rows of one table at one time, and the table is its category. Times are
minutes from admission to the unit, so each unit stay is its own admission, and all of them start at `ORIGIN`.
`carePlanEOL`, the APACHE tables and the `*discharge*` columns reveal the outcome, and are never read as notes.
"""

from collections.abc import Iterator
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.files import values
from clinray.records.files.storage import Location
from clinray.records.files.tables import KEY, Part, Reader, find_table
from clinray.records.pieces import join_lines
from clinray.records.schema import TIME
from clinray.records.sources.diagnoses import chronic_conditions
from clinray.records.sources.source import Source

ORIGIN = datetime(2000, 1, 1, 0, 0, 1)  # so that no note falls on midnight, which could be taken for a date
_STAY = "patientunitstayid"

# Each table's offsets, of which the latest counts, and the columns that make a line of text.
_TABLES = {
    "admissionDx": (["admitdxenteredoffset"], ["admitdxpath"]),
    "carePlanGeneral": (["cplitemoffset"], ["cplgroup", "cplitemvalue"]),
    "diagnosis": (["diagnosisoffset"], ["diagnosisstring"]),
    "medication": (["drugorderoffset", "drugstartoffset"], ["drugname", "dosage", "routeadmin", "frequency"]),
    "note": (["noteoffset", "noteenteredoffset"], ["notepath", "notetext"]),
    "nurseAssessment": (["nurseassessoffset", "nurseassessentryoffset"], ["cellattributepath", "cellattributevalue"]),
    "nurseCare": (["nursecareoffset", "nursecareentryoffset"], ["cellattributepath", "cellattributevalue"]),
    "pastHistory": (["pasthistoryoffset", "pasthistoryenteredoffset"], ["pasthistorypath"]),
    "physicalExam": (["physicalexamoffset"], ["physicalexampath", "physicalexamtext"]),
    "treatment": (["treatmentoffset"], ["treatmentstring"]),
}


def _time(minutes: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.add(pa.scalar(ORIGIN, TIME), pc.multiply(minutes, 60_000_000).cast(pa.duration("us")))


class Eicu(Source):
    name = "eICU"
    pieces_share_ids = True

    @staticmethod
    def recognises(folder: Location) -> bool:
        return find_table(folder, "patient") is not None

    def __init__(self, folder: Location, reader: Reader) -> None:
        super().__init__(folder, reader)
        self.join_pieces = join_lines
        required = {_STAY: KEY, "uniquepid": KEY, "age": values.numbers, "hospitaldischargestatus": values.strings}
        required |= dict.fromkeys(["unitdischargeoffset", "hospitaldischargeoffset"], values.integers)
        self._patients = self._open("patient", required, {"gender": values.strings})
        self._categories: dict[str, str] = {}
        self.note_parts = []
        for table, (offsets, lines) in _TABLES.items():
            if self._find(table):
                columns = {
                    _STAY: KEY,
                    **dict.fromkeys(offsets, values.integers),
                    **dict.fromkeys(lines, values.strings),
                }
                parts = self._open(table, columns).parts
                self.note_parts += parts
                self._categories |= {part.file.path: table for part in parts}
        if not self.note_parts:
            raise InputError(f"{folder} has none of eICU's tables of text; add note, diagnosis, treatment or others")

    def _stays(self) -> pa.Table:
        units = self._patients.read()
        died = pc.index_in(pc.utf8_lower(units["hospitaldischargestatus"]), pa.array(["alive", "expired"]))
        stays = {
            "stay_id": units[_STAY],
            "patient_id": units["uniquepid"],
            "start": pa.repeat(pa.scalar(ORIGIN, TIME), len(units)),
            "end": _time(units["unitdischargeoffset"]),
            "death_time": pc.if_else(pc.equal(died, 1), _time(units["hospitaldischargeoffset"]), None),
            "age": units["age"],
            "label": died.cast(pa.int64()),
            "sex": units["gender"],
        }
        if self._find("diagnosis"):
            coded = self._open("diagnosis", {_STAY: KEY}, {"icd9code": values.strings}).read()
            lists = pc.split_pattern(coded["icd9code"], ", ").combine_chunks()  # such as "401.9, I10"
            codes, rows = lists.flatten(), lists.value_parent_indices()
            is_icd10 = pc.match_substring_regex(codes, r"^[A-Z]\d\d(\.|$)")
            stays |= chronic_conditions(units[_STAY], coded[_STAY].take(rows), codes, is_icd10)
        return pa.table(stays)

    def _notes(self, part: Part) -> Iterator[pa.Table]:
        table = self._categories[part.file.path]
        offsets, lines = _TABLES[table]
        for rows in part.blocks():
            minutes = pc.max_element_wise(*(rows[column] for column in offsets))
            text = pc.binary_join_element_wise(*(rows[column] for column in lines), " ", null_handling="replace")
            when = minutes.cast(pa.string()).fill_null("untimed")
            notes = {
                "note_id": pc.binary_join_element_wise(rows[_STAY], table, when, ":"),
                "admission_id": rows[_STAY],
                "category": pa.repeat(table, len(rows)),
                "time": _time(minutes),
                "text": pc.utf8_trim_whitespace(text),
            }
            yield pa.table(notes)
