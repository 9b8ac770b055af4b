"""MIMIC-III, as published."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.files import values
from clinray.records.files.storage import Location
from clinray.records.files.tables import KEY, Part, Reader, find_table
from clinray.records.schema import LEFT_OUT, end_of_day, reasons
from clinray.records.sources.listfiles import find_list_files
from clinray.records.sources.mimic import Mimic, later

_OLDEST = 90  # Patients over 89 are given a birth date 300 years back.


class Mimic3(Mimic):
    name = "MIMIC-III"

    @staticmethod
    def recognises(folder: Location) -> bool:
        return any(find_table(folder, name) for name in ("NOTEEVENTS", "ICUSTAYS"))

    def __init__(self, folder: Location, reader: Reader) -> None:
        stay_columns = {"icustay_id": KEY, "first_wardid": values.ids, "last_wardid": values.ids}
        super().__init__(folder, reader, stay_columns, {"dob": reader.time, "dod": reader.time})
        required = {"row_id": KEY, "subject_id": values.ids, "hadm_id": values.ids, "category": values.strings}
        required |= {"chartdate": reader.time, "charttime": reader.readable_time, "text": values.texts}
        optional = {"storetime": reader.readable_time, "iserror": values.truths}
        self.note_parts = self._open("NOTEEVENTS", required, optional).parts

    def _age(self, patients: pa.Table, when: pa.ChunkedArray) -> pa.ChunkedArray:
        years = (np.asarray(when) - np.asarray(patients["dob"])) / np.timedelta64(365, "D")
        return pa.chunked_array([pa.array(np.minimum(years, _OLDEST), from_pandas=True)])

    def _died(self, admissions: pa.Table, patients: pa.Table) -> pa.ChunkedArray:
        """The benchmark's definition: either time of death lies within the admission."""
        within = [
            pc.and_(pc.less_equal(admissions["admittime"], time), pc.less_equal(time, admissions["dischtime"]))
            for time in (admissions["deathtime"], patients["dod"])
        ]
        return pc.or_kleene(*within).fill_null(False)

    def _stays(self) -> pa.Table:
        icu = self._icu.read()
        moved = [pc.not_equal(icu[f"first_{place}"], icu[f"last_{place}"]) for place in ("careunit", "wardid")]
        return self._icu_stays(icu, icu["icustay_id"], pc.or_kleene(*moved))

    def label_files(self) -> Location | None:
        return self.folder if find_list_files(self.folder) else None

    def _notes(self, part: Part) -> Iterator[pa.Table]:
        for rows in part.blocks():
            charted = pc.coalesce(rows["charttime"], end_of_day(rows["chartdate"]))
            names = {"row_id": "note_id", "hadm_id": "admission_id", "subject_id": "patient_id"}
            rows = rows.append_column(LEFT_OUT, reasons(len(rows), {"Retracted": rows["iserror"]}))
            yield rows.rename_columns(names).append_column("time", later(charted, rows["storetime"]))
