"""OMOP CDM 5.4. A visit is both the admission and the stay; an unknown time of day is stored as midnight."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.columns import look_up
from clinray.records.files import values
from clinray.records.files.storage import Location
from clinray.records.files.tables import KEY, Part, Reader, find_table
from clinray.records.schema import SUMMARY, is_summary, midnight_as_date
from clinray.records.sources.source import Source

_SUMMARY_CONCEPTS = ["32824", "44814637"]  # the type concept "EHR discharge summary", and the note type it replaced
_SEXES = {"8507": "M", "8532": "F"}


def _when(table: pa.Table, name: str) -> pa.ChunkedArray:
    return pc.coalesce(table[f"{name}_datetime"], table[f"{name}_date"])


class Omop(Source):
    name = "OMOP CDM"

    @staticmethod
    def recognises(folder: Location) -> bool:
        return find_table(folder, "visit_occurrence") is not None

    def __init__(self, folder: Location, reader: Reader) -> None:
        super().__init__(folder, reader)
        time, ids = reader.time, values.ids
        required = {"visit_occurrence_id": KEY, "person_id": KEY, "visit_start_date": time}
        optional = dict.fromkeys(["visit_start_datetime", "visit_end_date", "visit_end_datetime"], time)
        self._visits = self._open("visit_occurrence", required, optional)
        required = {"note_id": KEY, "person_id": ids, "visit_occurrence_id": ids, "note_date": time}
        optional = {"note_datetime": time, "note_title": values.strings}
        optional |= {"note_class_concept_id": ids, "note_type_concept_id": ids}
        self.note_parts = self._open("note", {**required, "note_text": values.texts}, optional).parts
        self._summary_concepts = list(_SUMMARY_CONCEPTS)
        if self._find("concept"):
            for block in self._open("concept", {"concept_id": KEY, "concept_name": values.strings}).blocks():
                named = is_summary(block["concept_name"])
                self._summary_concepts += block["concept_id"].filter(named).to_pylist()

    def _stays(self) -> pa.Table:
        visits = self._visits.read()
        start, end = _when(visits, "visit_start"), _when(visits, "visit_end")
        stays = {
            "stay_id": visits["visit_occurrence_id"],
            "patient_id": visits["person_id"],
            "start": start,
            "end": end,
        }
        if self._find("death"):
            time = self.reader.time
            recorded = self._open("death", {"person_id": KEY, "death_date": time}, {"death_datetime": time}).read()
            deaths = look_up(visits["person_id"], recorded, "person_id")
            death = _when(deaths, "death")
            after_start = pc.less_equal(start, midnight_as_date(death))
            died = pc.and_(after_start, pc.less_equal(death, midnight_as_date(end)).fill_null(True)).fill_null(False)
            stays["death_time"] = pc.if_else(died, death, None)
            stays["label"] = pc.if_else(pc.or_(died, end.is_valid()), died.cast(pa.int64()), None)
        if self._find("person"):
            optional = {"year_of_birth": values.integers, "gender_concept_id": values.ids}
            people = look_up(
                visits["person_id"], self._open("person", {"person_id": KEY}, optional).read(), "person_id"
            )
            stays["age"] = pc.subtract(pc.year(start), people["year_of_birth"])
            stays["sex"] = values.map_distinct(people["gender_concept_id"].combine_chunks(), _SEXES.get, pa.string())
        return pa.table(stays)

    def _notes(self, part: Part) -> Iterator[pa.Table]:
        names = {"visit_occurrence_id": "admission_id", "person_id": "patient_id", "note_text": "text"}
        for rows in part.blocks():
            concepts = [rows["note_class_concept_id"], rows["note_type_concept_id"]]
            by_concept = pc.or_(*(pc.is_in(concept, pa.array(self._summary_concepts)) for concept in concepts))
            category = pc.if_else(by_concept, SUMMARY, pc.coalesce(rows["note_title"], concepts[0]))
            notes = rows.rename_columns(names).append_column("category", category)
            yield notes.append_column("time", midnight_as_date(_when(rows, "note")))
