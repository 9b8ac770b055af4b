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
from clinray.records.columns import counts_of
from clinray.records.files import values
from clinray.records.files.storage import Location
from clinray.records.files.tables import KEY, Part, Reader, find_table
from clinray.records.pieces import join_lines
from clinray.records.schema import CONTRADICTED, LEFT_OUT, NOT_THE_ONLY_STAY, TIME, reasons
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
# The form of the physical examination has these totals at 0 until someone fills them in.
_UNFILLED = r"/(Dialysis Net|Intake Total|Output Total|Total Net) [+-]?0$"
_PAST_HISTORY = {"hypertension": "/Hypertension Requiring Treatment/", "diabetes": "Insulin Dependent Diabetes/"}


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
        optional = dict.fromkeys(["gender", "unitstaytype", "unitdischargestatus"], values.strings)
        optional |= {"patienthealthsystemstayid": values.ids, "unitvisitnumber": values.integers}
        self._patients = self._open("patient", required, optional)
        self._categories: dict[str, str] = {}
        self.note_parts = []
        for table, (offsets, lines) in _TABLES.items():
            if self._find(table):
                columns = {
                    _STAY: KEY,
                    **dict.fromkeys(offsets, values.integers),
                    **dict.fromkeys(lines, values.strings),
                }
                parts = self._open(table, columns, {"drugordercancelled": values.truths}).parts
                self.note_parts += parts
                self._categories |= {part.file.path: table for part in parts}
        if not self.note_parts:
            raise InputError(f"{folder} has none of eICU's tables of text; add note, diagnosis, treatment or others")

    def _stays(self) -> pa.Table:
        units = self._patients.read()
        in_unit, in_hospital = (
            pc.index_in(pc.utf8_lower(units[f"{place}dischargestatus"]), pa.array(["alive", "expired"])).cast(
                pa.bool_()
            )
            for place in ("unit", "hospital")
        )
        died = pc.coalesce(in_hospital, pc.if_else(in_unit, True, None))
        # A unit's bed is sometimes closed only after the patient has left the hospital.
        left_unit = pc.min_element_wise(units["unitdischargeoffset"], units["hospitaldischargeoffset"])
        death = pc.if_else(in_unit.fill_null(False), left_unit, units["hospitaldischargeoffset"])
        kind, admissions = pc.utf8_lower(units["unitstaytype"]), units["patienthealthsystemstayid"]
        shared = pa.array([name for name, count in counts_of(admissions).items() if name and count > 1], pa.string())
        # In a sample of eICU, the admission's other stays may be missing.
        later = pc.or_kleene(pc.equal(kind, "readmit"), pc.greater(units["unitvisitnumber"], 1))
        left_out = {NOT_THE_ONLY_STAY: pc.or_kleene(pc.is_in(admissions, shared), later)}
        stays = {
            "stay_id": units[_STAY],
            "patient_id": units["uniquepid"],
            "start": pa.repeat(pa.scalar(ORIGIN, TIME), len(units)),
            "end": _time(left_unit),
            "death_time": pc.if_else(died, _time(death), None),
            "age": units["age"],
            "transferred": pc.equal(kind, "transfer"),
            "label": died.cast(pa.int64()),
            "sex": units["gender"],
            LEFT_OUT: reasons(len(units), left_out | {CONTRADICTED: pc.and_not(in_unit, in_hospital)}),
        }
        return pa.table(stays | self._conditions(units[_STAY]))

    def _conditions(self, stays: pa.ChunkedArray) -> dict[str, pa.ChunkedArray]:
        """Chronic conditions are mostly ticked in the past history, and coded only if they are treated in the unit."""
        found = {}
        if self._find("diagnosis"):
            coded = self._open("diagnosis", {_STAY: KEY}, {"icd9code": values.strings}).read()
            lists = pc.split_pattern(coded["icd9code"], ", ").combine_chunks()  # such as "401.9, I10"
            codes, rows = lists.flatten(), lists.value_parent_indices()
            is_icd10 = pc.match_substring_regex(codes, r"^[A-Z]\d\d(\.|$)")
            found = chronic_conditions(stays, coded[_STAY].take(rows), codes, is_icd10)
        if self._find("pastHistory"):
            history = self._open("pastHistory", {_STAY: KEY, "pasthistorypath": values.strings}).read()
            for name, path in _PAST_HISTORY.items():
                ticked = history[_STAY].filter(pc.match_substring(history["pasthistorypath"], path, ignore_case=True))
                found[name] = pc.or_(pc.is_in(stays, ticked.combine_chunks()), found.get(name, False))
        return found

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
            unfilled = pc.match_substring_regex(notes["text"], _UNFILLED)
            notes[LEFT_OUT] = reasons(
                len(rows), {"Cancelled order": rows["drugordercancelled"], "A form's unfilled line": unfilled}
            )
            yield pa.table(notes)
