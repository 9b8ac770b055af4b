"""Synthetic patients, written as MIMIC-III's files with MIMIC-III's quirks."""

from collections import Counter, defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from math import exp
from random import Random
from typing import Any

import pyarrow as pa
import pyarrow.csv as pacsv

from clinray.records.files.storage import Location
from clinray.records.schema import MATCHES, SUMMARY
from clinray.records.sources.source import SYNTHETIC_MARKER
from clinray.records.synthetic.charts import Author, Note
from clinray.records.synthetic.language import sentences

_HEADERS = {
    "PATIENTS": "ROW_ID SUBJECT_ID GENDER DOB DOD",
    "ADMISSIONS": "ROW_ID SUBJECT_ID HADM_ID ADMITTIME DISCHTIME DEATHTIME HOSPITAL_EXPIRE_FLAG",
    "ICUSTAYS": "ROW_ID SUBJECT_ID HADM_ID ICUSTAY_ID FIRST_CAREUNIT LAST_CAREUNIT FIRST_WARDID LAST_WARDID INTIME OUTTIME",  # noqa: E501
    "DIAGNOSES_ICD": "ROW_ID SUBJECT_ID HADM_ID ICD9_CODE",
    "D_LABITEMS": "ROW_ID ITEMID LABEL",
    "LABEVENTS": "ROW_ID SUBJECT_ID HADM_ID ITEMID CHARTTIME VALUE VALUENUM VALUEUOM",
    "NOTEEVENTS": "ROW_ID SUBJECT_ID HADM_ID CHARTDATE CHARTTIME STORETIME CATEGORY DESCRIPTION CGID ISERROR TEXT",
    "matches": " ".join(MATCHES.names),
}
_DATE_ONLY = (SUMMARY, "ECG", "Echo")
_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)


def write_hospital(folder: Location, patients: int, seed: int) -> None:
    """MIMIC-III itself has 46,520 patients."""
    hospital = _Hospital(Random(seed), Author(Random(seed + 1), sentences(seed)))
    hospital.add("D_LABITEMS", 50912, "Creatinine")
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
    author: Author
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
        while True:
            discharged, died = self._add_admission(patient, admitted, age)
            if died or not age or random.random() > 0.275:
                break
            admitted = discharged + _DAY * random.lognormvariate(4.5, 1.3)
        death = discharged if died else discharged + _DAY * random.uniform(2, 900) if random.random() < 0.25 else None
        midnights = [time and datetime(time.year, time.month, time.day) for time in (born, death)]
        self.add("PATIENTS", patient, random.choice("FM"), *midnights)

    def _add_admission(self, patient: int, admitted: datetime, age: float) -> tuple[datetime, bool]:
        random, admission = self.random, 100_001 + self.counts["ADMISSIONS"]
        severity = random.gauss(0, 1)
        died = age > 0 and random.random() < 1 / (1 + exp(2.5 - 1.3 * severity))
        start = end = admitted + _HOUR * random.expovariate(1 / 4)
        for stay in range(2 if random.random() < 0.045 else 1):
            entered = end + _DAY * stay
            end = entered + _DAY * min(120, random.lognormvariate(0.73 + 0.15 * severity, 1.05))
            units = ["MICU", "SICU" if random.random() < 0.09 else "MICU"]
            wards = [52 if unit == "MICU" else 57 for unit in units]
            self.add("ICUSTAYS", patient, admission, 200_001 + self.counts["ICUSTAYS"], *units, *wards, entered, end)
        discharged = end if died else end + _DAY * random.expovariate(1 / 4)
        self.add("ADMISSIONS", patient, admission, admitted, discharged, discharged if died else None, int(died))
        for code, share in {"4019": 0.45, "25000": 0.25, "0389": 0.1}.items():
            if random.random() < share:
                self.add("DIAGNOSES_ICD", patient, admission, code)
        self._add_creatinine(patient, admission, start, discharged, severity)

        pace = random.lognormvariate(-0.15, 0.5) * 7.8  # notes a day in the ICU; far fewer on the ward
        times = [start + (end - start) * random.random() for _ in range(1 + int(pace * ((end - start) / _DAY)))]
        times += [end + (discharged - end) * random.random() for _ in range((discharged - end) // (3 * _DAY))]
        notes = self.author.chart(sorted(times), severity)
        ids = {id(note): self._add_note(patient, admission, note) for note in notes}
        summary = self.author.summary([note for note in notes if note.time < discharged - 2 * _HOUR], discharged, died)
        summary_id = self._add_note(patient, admission, summary)
        self.rows["matches"] += [
            (admission, summary_id, link.start, link.end, ids[id(link.source)], link.source_start, link.source_end)
            for link in summary.links
        ]
        if random.random() < 0.07:
            self._add_note(patient, admission, self.author.addendum(discharged))
        for outpatient in self.author.chart([admitted - 100 * _DAY] * random.randint(0, 7), 0):
            self._add_note(patient, admission if random.random() < 0.01 else None, outpatient)
        return discharged, died

    def _add_creatinine(self, patient: int, admission: int, start: datetime, end: datetime, severity: float) -> None:
        level, injured = self.random.uniform(0.6, 1.3), self.random.random() < 1 / (1 + exp(1 - severity))
        onset = self.random.randint(1, 7)
        for draw in range(min(10, 1 + (end - start) // (12 * _HOUR))):
            value = round(level + self.random.uniform(-0.1, 0.1) + 0.6 * (injured and draw >= onset), 1)
            self.add("LABEVENTS", patient, admission, 50912, start + _HOUR * (1 + 12 * draw), value, value, "mg/dL")

    def _add_note(self, patient: int, admission: int | None, note: Note) -> int:
        charted = None if note.category in _DATE_ONLY else note.time
        stored = charted + _HOUR * self.random.uniform(0, 2) if charted and note.category != "Radiology" else None
        description, retracted = "Addendum" if note.is_addendum else "Report", 1 if note.retracted else None
        cells = (note.time.date(), charted, stored, note.category, description, None, retracted, note.text)
        return self.add("NOTEEVENTS", patient, admission, *cells)
