"""The eICU Collaborative Research Database, as published.

Its text is pick-list paths. One note is the rows of one table at one time, and the table is its category. Times are
minutes from admission to the unit, so each unit stay is its own admission, and all of them start at `ORIGIN`.
`carePlanEOL`, the APACHE tables and the `*discharge*` columns reveal the outcome, and are never read as notes.
"""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import ClassVar

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import counts_of, look_up
from clinray.records.files import values
from clinray.records.files.storage import Location
from clinray.records.files.tables import KEY, Part, Reader, Table, find_table
from clinray.records.measurements import Measured
from clinray.records.pieces import join_lines
from clinray.records.schema import CONTRADICTED, EVENTS, LEFT_OUT, NOT_THE_ONLY_STAY, TIME, reasons
from clinray.records.sources.diagnoses import CONDITIONS, chronic_conditions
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
_VITAL_SIGNS = {
    "vitalPeriodic": "temperature sao2 heartrate respiration cvp etco2 systemicsystolic systemicdiastolic systemicmean "
    "pasystolic padiastolic pamean st1 st2 st3 icp",
    "vitalAperiodic": "noninvasivesystolic noninvasivediastolic noninvasivemean paop cardiacoutput cardiacinput svr "
    "svri pvr pvri",
}
_PAST_HISTORY = {"hypertension": "/Hypertension Requiring Treatment/", "diabetes": "Insulin Dependent Diabetes/"}


def _time(minutes: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.add(pa.scalar(ORIGIN, TIME), pc.multiply(minutes, 60_000_000).cast(pa.duration("us")))


def _lab_results(labs: Table) -> Iterator[pa.Table]:
    """A value can be read from when it was last revised, and not from when its sample was drawn."""
    for rows in labs.blocks():
        time = _time(pc.max_element_wise(rows["labresultoffset"], rows["labresultrevisedoffset"]))
        value = pc.coalesce(rows["labresult"].cast(pa.string()), rows["labresulttext"])
        yield pa.table([rows[_STAY], time, rows["labname"], value, rows["labmeasurenamesystem"]], names=EVENTS.names)


def _vital_signs(vitals: Table) -> Iterator[pa.Table]:
    for rows in vitals.blocks():
        for sign in rows.column_names[2:]:
            own = rows.select([_STAY, "observationoffset", sign]).drop_null()
            yield pa.table([own[0], _time(own[1]), pa.repeat(sign, len(own)), own[2]], names=EVENTS.names[:4])


class Eicu(Source):
    name = "eICU"
    pieces_share_ids, has_dates, hindsight = True, False, CONDITIONS
    known_after: ClassVar[dict[str, float]] = {"apache": 24}

    @staticmethod
    def recognises(folder: Location) -> bool:
        return find_table(folder, "patient") is not None

    def __init__(self, folder: Location, reader: Reader) -> None:
        super().__init__(folder, reader)
        self.join_pieces = join_lines
        required = {_STAY: KEY, "uniquepid": KEY, "age": values.numbers, "hospitaldischargestatus": values.strings}
        required |= dict.fromkeys(["unitdischargeoffset", "hospitaldischargeoffset"], values.integers)
        optional = dict.fromkeys(["gender", "unitstaytype", "unitdischargestatus"], values.strings)
        optional |= {
            "patienthealthsystemstayid": values.ids,
            "unitvisitnumber": values.integers,
            "hospitalid": values.ids,
        }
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
            **({"hospital": units["hospitalid"]} if self._patients.has("hospitalid") else {}),
            LEFT_OUT: reasons(len(units), left_out | {CONTRADICTED: pc.and_not(in_unit, in_hospital)}),
        }
        return pa.table(stays | self._conditions(units[_STAY]) | self._apache(units[_STAY]))

    def _apache(self, stays: pa.ChunkedArray) -> dict[str, pa.ChunkedArray]:
        """APACHE IVa's risk of death in hospital, from the first 24 hours. It is -1 where none was worked out."""
        if not self._find("apachePatientResult"):
            return {}
        columns = {_STAY: KEY, "apacheversion": values.strings, "predictedhospitalmortality": values.numbers}
        rows = self._open("apachePatientResult", columns).read()
        rows = rows.filter((pc.field("apacheversion") == "IVa") & (pc.field("predictedhospitalmortality") >= 0))
        return {"apache": look_up(stays, rows, _STAY)["predictedhospitalmortality"]}

    def measurements(self) -> list[Measured]:
        found = []
        if where := self._find("lab"):
            required = {
                _STAY: KEY,
                "labresultoffset": values.integers,
                "labname": values.strings,
                "labresult": values.numbers,
            }
            optional = dict.fromkeys(["labresulttext", "labmeasurenamesystem"], values.strings)
            labs = self.reader.open(where, required, optional | {"labresultrevisedoffset": values.integers})
            found.append(Measured([where], "admission_id", partial(_lab_results, labs)))
        for name, signs in _VITAL_SIGNS.items():
            if where := self._find(name):
                required = {_STAY: KEY, "observationoffset": values.integers}
                vitals = self.reader.open(where, required, dict.fromkeys(signs.split(), values.numbers))
                found.append(Measured([where], "admission_id", partial(_vital_signs, vitals)))
        return found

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
