"""What MIMIC-III and MIMIC-IV have in common: ICU stays within admissions, diagnoses, lab results and prescriptions."""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from datetime import timedelta
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import look_up, with_column, without
from clinray.records.files import values
from clinray.records.files.storage import Location
from clinray.records.files.tables import KEY, Columns, Reader, filled
from clinray.records.measurements import Measured
from clinray.records.placing import admission_at, during
from clinray.records.schema import CONTRADICTED, EVENTS, LEFT_OUT, reasons
from clinray.records.sources.diagnoses import CONDITIONS, chronic_conditions
from clinray.records.sources.source import Source
from clinray.records.vitals import BENCHMARK_VARIABLES, CREATININE, is_measured, measurements

_BASELINE = timedelta(days=7)  # how far KDIGO looks back
_EMERGENCY = timedelta(days=1)  # Results from the emergency department have no admission yet.


def later(first: pa.ChunkedArray, second: pa.ChunkedArray) -> pa.ChunkedArray:
    """Something can be read once it has been both charted and stored."""
    return pc.max_element_wise(first, second)


class Mimic(Source):
    hindsight = CONDITIONS

    def __init__(self, folder: Location, reader: Reader, stay_columns: Columns, patient_columns: Columns) -> None:
        super().__init__(folder, reader)
        time = reader.time
        icu = {"subject_id": KEY, "hadm_id": KEY, "intime": filled(time), "outtime": time}
        icu |= dict.fromkeys(["first_careunit", "last_careunit"], values.strings)
        self._icu = self._open("ICUSTAYS", {**icu, **stay_columns})
        admission = {"subject_id": KEY, "hadm_id": KEY, "admittime": time, "dischtime": time, "deathtime": time}
        self._admissions = self._open("ADMISSIONS", admission, {"hospital_expire_flag": values.truths})
        self._patients = self._open("PATIENTS", {"subject_id": KEY, "gender": values.strings, **patient_columns})

    @abstractmethod
    def _age(self, patients: pa.Table, when: pa.ChunkedArray) -> pa.ChunkedArray: ...

    @abstractmethod
    def _died(self, admissions: pa.Table, patients: pa.Table) -> pa.ChunkedArray: ...

    def _icu_stays(self, icu: pa.Table, ids: pa.ChunkedArray, transferred: pa.ChunkedArray) -> pa.Table:
        admissions = look_up(icu["hadm_id"], self._admissions.read(), "hadm_id")
        stays = {"stay_id": ids, "end": icu["outtime"], "transferred": transferred}
        return pa.table(stays | self._about(icu, admissions, icu["intime"]))

    def admissions(self) -> pa.Table:
        admissions = self._admissions.read()
        stays = {"stay_id": admissions["hadm_id"], "end": admissions["dischtime"]}
        return self._completed(pa.table(stays | self._about(admissions, admissions, admissions["admittime"])))

    def owners(self) -> pa.Table:
        return self._spans(timedelta())

    def _spans(self, before: timedelta) -> pa.Table:
        rows = self._admissions.read()
        ids = {"admission_id": rows["hadm_id"], "patient_id": rows["subject_id"]}
        return pa.table(ids | {"start": pc.subtract(rows["admittime"], before), "end": rows["dischtime"]})

    def _about(self, ids: pa.Table, admissions: pa.Table, start: pa.ChunkedArray) -> dict[str, pa.ChunkedArray]:
        """The columns that follow from the patient and the admission."""
        patients = look_up(ids["subject_id"], self._patients.read(), "subject_id")
        died, discharged = self._died(admissions, patients), admissions["dischtime"]
        recorded = pc.or_kleene(admissions["deathtime"].is_valid(), admissions["hospital_expire_flag"])
        why = {
            "Patient is not in PATIENTS": patients["subject_id"].is_null(),
            "Admission is not in ADMISSIONS": admissions["hadm_id"].is_null(),
            "Admission is another patient's": pc.not_equal(admissions["subject_id"], ids["subject_id"]),
        }
        stays = {
            "admission_id": ids["hadm_id"],
            "patient_id": ids["subject_id"],
            "start": start,
            "death_time": pc.coalesce(admissions["deathtime"], pc.if_else(died, discharged, None)),
            "age": self._age(patients, start),
            "label": pc.if_else(pc.or_(died, discharged.is_valid()), died.cast(pa.int64()), None),
            "sex": patients["gender"],
            LEFT_OUT: reasons(len(ids), why | {CONTRADICTED: pc.and_not(recorded, died)}),
        }
        if self._find("DIAGNOSES_ICD"):
            optional = {"icd9_code": values.strings, "icd_code": values.strings, "icd_version": values.ids}
            coded = self._open("DIAGNOSES_ICD", {"hadm_id": KEY}, optional).read()
            codes = pc.coalesce(coded["icd_code"], coded["icd9_code"])
            is_icd10 = pc.equal(coded["icd_version"], "10").fill_null(False)
            stays |= chronic_conditions(ids["hadm_id"], coded["hadm_id"], codes, is_icd10)
        return stays

    def _event_tables(self, variables: Collection[str] | None) -> list[str]:
        if variables is None:
            wanted = ["LABEVENTS", "PRESCRIPTIONS"] if self._find("D_LABITEMS") else ["PRESCRIPTIONS"]
        else:
            wanted = ["LABEVENTS"] if set(variables) == {CREATININE} else ["LABEVENTS", "CHARTEVENTS"]
        return [name for name in wanted if self._find(name)]

    def event_files(self, variables: Collection[str] | None = None) -> list[Location]:
        return [where for name in self._event_tables(variables) if (where := self._find(name))]

    def events(self, variables: Collection[str] | None = None) -> Iterator[pa.Table]:
        for name in self._event_tables(variables):
            if name == "PRESCRIPTIONS":
                yield from self._prescriptions()
            elif variables is None:
                yield from self._lab_results(by_fluid=False)
            else:
                yield from self._named_results(name, variables)

    def measurements(self) -> list[Measured]:
        """Every lab test, and of the chart's thousands of items the benchmark's vital signs."""
        found = []
        if (labs := self._find("LABEVENTS")) and (items := self._find("D_LABITEMS")):
            found.append(Measured([labs, items], "admission_id", partial(self._lab_results, by_fluid=True)))
        elif labs:
            raise InputError(f"{self.folder} has no D_LABITEMS, which names the tests in LABEVENTS; add it")
        if chart := self._find("CHARTEVENTS"):
            found.append(
                Measured([chart], "admission_id", partial(self._named_results, "CHARTEVENTS", BENCHMARK_VARIABLES))
            )
        return found

    def _named_results(self, table: str, variables: Collection[str]) -> Iterator[pa.Table]:
        spans = self._spans(_BASELINE if set(variables) == {CREATININE} else _EMERGENCY)
        for block in self._results(table):
            block = self._of_patients_admissions(block.filter(is_measured(block["itemid"], variables)), spans)
            self._count("Results that are not a number", len(block) - len(found := measurements(block, variables)))
            yield found

    def _lab_results(self, by_fluid: bool) -> Iterator[pa.Table]:
        """`by_fluid` tells glucose in urine from glucose in blood."""
        items = self._open("D_LABITEMS", {"itemid": KEY, "label": values.strings}, {"fluid": values.strings}).read()
        if by_fluid:
            fluid = pc.utf8_lower(items["fluid"])
            named = pc.binary_join_element_wise(
                items["label"], pc.if_else(pc.equal(fluid, "blood"), None, fluid), " in "
            )
            items = with_column(items, "label", pc.coalesce(named, items["label"]))
        spans = self._spans(_EMERGENCY)
        for block in self._results("LABEVENTS"):
            admissions = pc.coalesce(block["hadm_id"], admission_at(block["subject_id"], block["charttime"], spans))
            names = look_up(block["itemid"], items, "itemid")["label"]
            # MIMIC-IV masks some values, and keeps their numbers.
            masked = pc.match_substring_regex(block["value"], "^_+$").fill_null(True)
            value = pc.if_else(masked, block["valuenum"].cast(pa.string()), block["value"])
            events = pa.table([admissions, block["time"], names, value, block["valueuom"]], names=EVENTS.names)
            yield self._whole(events, "Results of no admission, time or known test")

    def _of_patients_admissions(self, results: pa.Table, spans: pa.Table) -> pa.Table:
        """A row for a result's own admission, and for any other in whose span it lies, as in mimic-code's KDIGO."""
        own = pa.table({"row": np.arange(len(results)), "admission_id": results["hadm_id"]}).drop_null()
        pairs = pa.concat_tables([own, during(results["subject_id"], results["charttime"], spans)])
        pairs = pairs.group_by(["row", "admission_id"], use_threads=False).aggregate([])
        self._count("Results of no admission", len(results) - len(pairs["row"].unique()))
        return with_column(results.take(pairs["row"]), "hadm_id", pairs["admission_id"])

    def _whole(self, events: pa.Table, otherwise: str) -> pa.Table:
        kept = events.filter(
            pc.field("admission_id").is_valid() & pc.field("time").is_valid() & pc.field("variable").is_valid()
        )
        self._count(otherwise, len(events) - len(kept))
        return kept

    def _count(self, reason: str, rows: int) -> None:
        self.reader.left_out[reason] += rows

    def _results(self, name: str) -> Iterator[pa.Table]:
        time = self.reader.readable_time
        required = {"hadm_id": values.ids, "itemid": KEY, "charttime": time, "value": values.strings}
        optional = {"storetime": time, "valuenum": values.numbers, "valueuom": values.strings, "error": values.truths}
        for block in self._open(name, required, optional | {"subject_id": values.ids}).blocks():
            kept = without(block, block["error"])
            self._count("Results marked as errors", len(block) - len(kept))
            yield kept.append_column("time", later(kept["charttime"], kept["storetime"]))

    def _prescriptions(self) -> Iterator[pa.Table]:
        required = {"hadm_id": values.ids, **dict.fromkeys(["drug", "dose_val_rx", "dose_unit_rx"], values.strings)}
        optional = dict.fromkeys(["starttime", "startdate"], self.reader.time)
        for block in self._open("PRESCRIPTIONS", required, optional).blocks():
            time = pc.coalesce(block["starttime"], block["startdate"])
            events = pa.table(
                [block["hadm_id"], time, block["drug"], block["dose_val_rx"], block["dose_unit_rx"]], names=EVENTS.names
            )
            yield self._whole(events, "Prescriptions of no admission, time or drug")
