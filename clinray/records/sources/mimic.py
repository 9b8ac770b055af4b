"""What MIMIC-III and MIMIC-IV have in common: ICU stays within admissions, diagnoses, lab results and prescriptions."""

from abc import abstractmethod
from collections.abc import Collection, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.columns import look_up
from clinray.records.files import values
from clinray.records.files.storage import Location
from clinray.records.files.tables import KEY, Columns, Reader, filled
from clinray.records.schema import EVENTS
from clinray.records.sources.diagnoses import chronic_conditions
from clinray.records.sources.source import Source
from clinray.records.vitals import CREATININE, measurements


def later(first: pa.ChunkedArray, second: pa.ChunkedArray) -> pa.ChunkedArray:
    """Something can be read once it has been both charted and stored."""
    return pc.max_element_wise(first, second)


class Mimic(Source):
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

    def _about(self, ids: pa.Table, admissions: pa.Table, start: pa.ChunkedArray) -> dict[str, pa.ChunkedArray]:
        """The columns that follow from the patient and the admission."""
        patients = look_up(ids["subject_id"], self._patients.read(), "subject_id")
        died, discharged = self._died(admissions, patients), admissions["dischtime"]
        stays = {
            "admission_id": ids["hadm_id"],
            "patient_id": ids["subject_id"],
            "start": start,
            "death_time": pc.coalesce(admissions["deathtime"], pc.if_else(died, discharged, None)),
            "age": self._age(patients, start),
            "label": pc.if_else(pc.or_(died, discharged.is_valid()), died.cast(pa.int64()), None),
            "sex": patients["gender"],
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
                items = self._open("D_LABITEMS", {"itemid": KEY, "label": values.strings}).read()
                for block in self._results(name):
                    names = look_up(block["itemid"], items, "itemid")["label"]
                    events = [block["hadm_id"], block["time"], names, block["value"], block["valueuom"]]
                    yield pa.table(events, names=EVENTS.names).filter(pc.field("variable").is_valid())
            else:
                yield from (measurements(block, variables) for block in self._results(name))

    def _results(self, name: str) -> Iterator[pa.Table]:
        time = self.reader.readable_time
        required = {"hadm_id": values.ids, "itemid": KEY, "charttime": time, "value": values.strings}
        optional = {"storetime": time, "valuenum": values.numbers, "valueuom": values.strings, "error": values.truths}
        for block in self._open(name, required, optional).blocks():
            block = block.append_column("time", later(block["charttime"], block["storetime"]))
            yield block.filter(pc.and_not(block["hadm_id"].is_valid(), block["error"].fill_null(False)))

    def _prescriptions(self) -> Iterator[pa.Table]:
        required = {"hadm_id": values.ids, **dict.fromkeys(["drug", "dose_val_rx", "dose_unit_rx"], values.strings)}
        optional = dict.fromkeys(["starttime", "startdate"], self.reader.time)
        for block in self._open("PRESCRIPTIONS", required, optional).blocks():
            time = pc.coalesce(block["starttime"], block["startdate"])
            events = pa.table(
                [block["hadm_id"], time, block["drug"], block["dose_val_rx"], block["dose_unit_rx"]], names=EVENTS.names
            )
            yield events.filter(pc.field("time").is_valid() & pc.field("variable").is_valid())
