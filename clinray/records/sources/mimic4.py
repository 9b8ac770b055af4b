"""MIMIC-IV with MIMIC-IV-Note, as published: `hosp/`, `icu/` and `note/` side by side."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.files import values
from clinray.records.files.storage import Location
from clinray.records.files.tables import KEY, Part, Reader, find_table
from clinray.records.schema import SUMMARY, midnight_as_date
from clinray.records.sources.mimic import Mimic, later

_CATEGORIES = {"discharge": SUMMARY, "radiology": "Radiology"}


class Mimic4(Mimic):
    name = "MIMIC-IV"

    @staticmethod
    def recognises(folder: Location) -> bool:
        return (folder / "hosp").is_folder() or bool(find_table(folder, "icustays") and find_table(folder, "radiology"))

    def __init__(self, folder: Location, reader: Reader) -> None:
        super().__init__(
            folder, reader, {"stay_id": KEY}, dict.fromkeys(["anchor_age", "anchor_year"], values.integers)
        )
        columns = {"note_id": KEY, "subject_id": values.ids, "hadm_id": values.ids, "text": values.texts}
        columns |= dict.fromkeys(["charttime", "storetime"], reader.readable_time)
        tables = {category: self._open(name, columns) for name, category in _CATEGORIES.items() if self._find(name)}
        if not tables:
            raise InputError(f"{folder} has no notes; they are a separate download, MIMIC-IV-Note: put its note/ here")
        self.note_parts = [part for table in tables.values() for part in table.parts]
        self._categories = {part.file.path: category for category, table in tables.items() for part in table.parts}

    def _find(self, name: str) -> Location | None:
        folders = (self.folder / "hosp", self.folder / "icu", self.folder / "note", self.folder)
        return next(filter(None, (find_table(folder, name) for folder in folders)), None)

    def _age(self, patients: pa.Table, when: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.add(patients["anchor_age"], pc.subtract(pc.year(when), patients["anchor_year"])).cast(pa.float64())

    def _died(self, admissions: pa.Table, patients: pa.Table) -> pa.ChunkedArray:
        """Not from `dod`, which here includes deaths at home on the day of discharge."""
        return pc.or_(admissions["deathtime"].is_valid(), admissions["hospital_expire_flag"].fill_null(False))

    def _stays(self) -> pa.Table:
        icu = self._icu.read()
        return self._icu_stays(icu, icu["stay_id"], pc.not_equal(icu["first_careunit"], icu["last_careunit"]))

    def _notes(self, part: Part) -> Iterator[pa.Table]:
        category = self._categories[part.file.path]
        for rows in part.blocks():
            charted = midnight_as_date(rows["charttime"]) if category == SUMMARY else rows["charttime"]
            notes = rows.rename_columns({"hadm_id": "admission_id", "subject_id": "patient_id"})
            notes = notes.append_column("time", later(charted, rows["storetime"]))
            yield notes.append_column("category", pa.repeat(category, len(rows)))
