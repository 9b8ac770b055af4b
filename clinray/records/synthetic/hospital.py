"""Synthetic patients, written as MIMIC-III's files with MIMIC-III's quirks."""

from collections import Counter, defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from random import Random
from typing import Any

import pyarrow as pa
import pyarrow.csv as pacsv

from clinray.records.files.storage import Location
from clinray.records.schema import MATCHES, SUMMARY
from clinray.records.sources.source import SYNTHETIC_MARKER
from clinray.records.synthetic.charts import Chart, Note
from clinray.records.synthetic.facts import facts_of
from clinray.records.synthetic.illness import Course, Patient
from clinray.records.synthetic.language import Blanks, content
from clinray.records.synthetic.summaries import Summary, summarise

_HEADERS = {
    "PATIENTS": "ROW_ID SUBJECT_ID GENDER DOB DOD",
    "ADMISSIONS": "ROW_ID SUBJECT_ID HADM_ID ADMITTIME DISCHTIME DEATHTIME HOSPITAL_EXPIRE_FLAG",
    "ICUSTAYS": "ROW_ID SUBJECT_ID HADM_ID ICUSTAY_ID FIRST_CAREUNIT LAST_CAREUNIT FIRST_WARDID LAST_WARDID INTIME OUTTIME",  # noqa: E501
    "DIAGNOSES_ICD": "ROW_ID SUBJECT_ID HADM_ID ICD9_CODE",
    "D_LABITEMS": "ROW_ID ITEMID LABEL",
    "LABEVENTS": "ROW_ID SUBJECT_ID HADM_ID ITEMID CHARTTIME VALUE VALUENUM VALUEUOM",
    "PRESCRIPTIONS": "ROW_ID SUBJECT_ID HADM_ID STARTDATE ENDDATE DRUG DOSE_VAL_RX DOSE_UNIT_RX",
    "NOTEEVENTS": "ROW_ID SUBJECT_ID HADM_ID CHARTDATE CHARTTIME STORETIME CATEGORY DESCRIPTION CGID ISERROR TEXT",
    "matches": " ".join(MATCHES.names),
    "drafts": "admission_id note_id group text",
    "errors": "admission_id summary_note_id summary_start summary_end kind",
    "omissions": "admission_id summary_note_id source_note_id source_start source_end kind",
}
_DATE_ONLY = (SUMMARY, "ECG", "Echo")
_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)


def write_hospital(folder: Location, patients: int, seed: int) -> None:
    """MIMIC-III itself has 46,520 patients."""
    hospital = _Hospital(Random(seed))
    for lab in content("measures")["labs"].values():
        hospital.add("D_LABITEMS", lab["item"], lab["label"])
    with ExitStack() as stack:
        files = {name: stack.enter_context((folder / f"{name}.csv").writer()) for name in _HEADERS}
        for name, file in files.items():
            file.write(_HEADERS[name].replace(" ", ",").encode() + b"\n")
        for patient in range(1, patients + 1):
            hospital.add_patient(patient)
            if patient % 200 == 0 or patient == patients:
                while hospital.rows:
                    name, rows = hospital.rows.popitem()
                    columns = {str(n): _column(cells) for n, cells in enumerate(zip(*rows, strict=True))}
                    pacsv.write_csv(pa.table(columns), files[name], pacsv.WriteOptions(include_header=False))
    (folder / SYNTHETIC_MARKER).write_json({"synthetic": True, "patients": patients, "seed": seed})


def _column(cells: tuple[Any, ...]) -> pa.Array:
    column = pa.array(cells)
    return column.cast(pa.timestamp("s"), safe=False) if pa.types.is_timestamp(column.type) else column


@dataclass
class _Hospital:
    random: Random
    rows: dict[str, list[tuple[Any, ...]]] = field(default_factory=lambda: defaultdict(list))
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, table: str, *cells: Any) -> int:
        self.counts[table] += 1
        self.rows[table].append((self.counts[table], *cells))
        return self.counts[table]

    def add_patient(self, patient: int) -> None:
        random = self.random
        admitted = datetime(2100, 1, 1) + _DAY * random.uniform(0, 36_500)
        age = 0 if random.random() < 0.15 else max(16, random.gauss(65, 16))
        born = admitted - _DAY * 365.25 * (300 if age > 89 else age)
        person = Patient.drawn(random, age)
        while True:
            discharged, died = self._add_admission(patient, admitted, person)
            if died or not age or random.random() > 0.275:
                break
            admitted = discharged + _DAY * random.lognormvariate(4.5, 1.3)
        death = discharged if died else discharged + _DAY * random.uniform(2, 900) if random.random() < 0.25 else None
        midnights = [time and datetime(time.year, time.month, time.day) for time in (born, death)]
        self.add("PATIENTS", patient, person.sex, *midnights)

    def _add_admission(self, patient: int, admitted: datetime, person: Patient) -> tuple[datetime, bool]:
        random, admission = self.random, 100_001 + self.counts["ADMISSIONS"]
        course = Course.begun(Random(random.getrandbits(64)), person)
        severity, died = course.severity, course.died
        start = end = admitted + _HOUR * random.expovariate(1 / 4)
        for stay in range(2 if random.random() < 0.045 else 1):
            entered = end + _DAY * stay
            end = entered + _DAY * min(120, random.lognormvariate(0.73 + 0.15 * severity, 1.05))
            units = ["MICU", "SICU" if random.random() < 0.09 else "MICU"]
            wards = [52 if unit == "MICU" else 57 for unit in units]
            self.add("ICUSTAYS", patient, admission, 200_001 + self.counts["ICUSTAYS"], *units, *wards, entered, end)
        discharged = end if died else end + _DAY * random.expovariate(1 / 4)
        self.add("ADMISSIONS", patient, admission, admitted, discharged, discharged if died else None, int(died))
        course.unfold(start, end, discharged)
        self._add_events(patient, admission, course, discharged)

        pace = random.lognormvariate(-0.15, 0.5) * 7.4  # notes a day in the ICU; far fewer on the ward
        times = [start + (end - start) * random.random() for _ in range(int(pace * ((end - start) / _DAY)))]
        times += [end + (discharged - end) * random.random() for _ in range((discharged - end) // (3 * _DAY))]
        first = start + min(_HOUR / 2, (end - start) / 2)
        self._add_chart(
            patient, admission, course, sorted([first, *(t for t in times if t > first)]), admitted, discharged
        )
        return discharged, died

    def _add_events(self, patient: int, admission: int, course: Course, discharged: datetime) -> None:
        for problem in [*(problem for _, problem in course.onsets), *course.patient.conditions]:
            self.add("DIAGNOSES_ICD", patient, admission, problem["code"])
        for shift in course.shifts:
            for name, lab in content("measures")["labs"].items():
                value = shift.labs[name]
                self.add("LABEVENTS", patient, admission, lab["item"], shift.time, value, float(value), lab["unit"])
        for order in course.orders:
            if order.stop != order.start:
                dose = (f"{order.dose:g}", content("drugs")[order.drug]["unit"])
                self.add("PRESCRIPTIONS", patient, admission, order.start, order.stop or discharged, order.drug, *dose)

    def _add_chart(
        self, patient: int, admission: int, course: Course, times: list[datetime], admitted: datetime, end: datetime
    ) -> None:
        random = course.random
        blanks = Blanks(random, course.patient.particulars)
        blanks |= {name: blanks[name] for name in content("words")["of the admission"]}
        blanks |= {"indication": course.problem["name"], "admitted": admitted.date(), "discharged": end.date()}
        chart = Chart(random, course, blanks, facts_of(course, blanks, end))
        ids = {note: self._add_note(patient, admission, note, end) for note in chart.notes(times, end)}

        summary = summarise(chart, errors=int(random.random() < 0.5), omissions=int(random.random() < 0.3))
        summary_id = self._add_note(patient, admission, Note(SUMMARY, end, summary.text), end)
        self.rows["matches"] += [
            (admission, summary_id, link.start, link.end, ids[link.note], link.source_start, link.source_end)
            for link in summary.links()
        ]
        self._add_faults(admission, str(summary_id), summary, ids)
        careless = random.random() < 0.5
        draft = summarise(chart, errors=3 if careless else 0, omissions=int(careless))
        self.rows["drafts"].append((admission, f"draft-{admission}", "careless" if careless else "careful", draft.text))
        self._add_faults(admission, f"draft-{admission}", draft, ids)

        if random.random() < 0.07:
            text = blanks.fill(content("summary")["addendum"])
            self._add_note(patient, admission, Note(SUMMARY, end + _DAY, text, is_addendum=True), end)
        for _ in range(random.randint(0, 7) if course.patient.age else 0):
            outpatient = chart.outpatient(admitted - 100 * _DAY)
            self._add_note(patient, admission if random.random() < 0.01 else None, outpatient, end)

    def _add_faults(self, admission: int, note_id: str, summary: Summary, ids: dict[Note, int]) -> None:
        for span in summary.spans:
            if span.line.error:
                self.rows["errors"].append((admission, note_id, span.start, span.end, span.line.error))
        for kind, source in summary.omissions:
            self.rows["omissions"].append((admission, note_id, ids[source.note], source.start, source.end, kind))

    def _add_note(self, patient: int, admission: int | None, note: Note, discharged: datetime) -> int:
        charted = None if note.category in _DATE_ONLY else note.time
        stored = charted + _HOUR * self.random.uniform(0, 2) if charted and note.category != "Radiology" else None
        stored = stored and min(stored, discharged)  # The summary may draw on every note.
        description, retracted = "Addendum" if note.is_addendum else "Report", 1 if note.retracted else None
        cells = (note.time.date(), charted, stored, note.category, description, None, retracted, note.text)
        return self.add("NOTEEVENTS", patient, admission, *cells)
