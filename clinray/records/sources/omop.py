"""OMOP CDM 5.3 and 5.4. A visit is both the admission and the stay; an unknown time of day is stored as midnight."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial, reduce

import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.columns import look_up
from clinray.records.files import values
from clinray.records.files.formats import Csv
from clinray.records.files.storage import Location
from clinray.records.files.tables import KEY, Part, Reader, Table, find_table
from clinray.records.measurements import Measured
from clinray.records.placeholders import is_placeholder
from clinray.records.placing import admission_at
from clinray.records.schema import (
    LEFT_OUT,
    SUMMARY,
    TIME,
    is_summary,
    midnight_as_date,
    reasons,
)
from clinray.records.sources.source import Source
from clinray.records.sources.visits import says_died, stays_of_visits

# The type concept "EHR discharge summary", the note type that it replaced, and LOINC's LP173221-5 and 18842-5.
_SUMMARY_CONCEPTS = ["32824", "44814637", "706531", "3020091"]
_SEXES = {"8507": "M", "8532": "F"}
_STILL_PATIENT, _DIED = "32220", "4216643"
_INPATIENT = ["9201", "262", "8717", "32037"]  # with or without the emergency room, in a hospital, in intensive care
# Outpatient, emergency room, long-term care, laboratory, pharmacy, home, telehealth, ambulance, clinic and office.
_ELSEWHERE = ["9202", "9203", "42898160", "32036", "581458", "581476", "5083", "581478", "38004207", "581477"]


def _when(table: pa.Table, name: str) -> pa.ChunkedArray:
    return pc.coalesce(table[f"{name}_datetime"], table[f"{name}_date"])


def _among(concepts: pa.ChunkedArray, listed: list[str]) -> pa.ChunkedArray:
    return pc.is_in(concepts, pa.array(listed, pa.string()))


class Omop(Source):
    name = "OMOP CDM"

    @staticmethod
    def recognises(folder: Location) -> bool:
        return find_table(folder, "visit_occurrence") is not None

    def __init__(self, folder: Location, reader: Reader) -> None:
        super().__init__(folder, reader)
        time, ids = reader.time, values.ids
        required = {"note_id": KEY, "person_id": ids, "note_date": reader.ending_time, "note_text": values.texts}
        optional = {
            "note_datetime": reader.ending_time,
            "note_title": values.strings,
            "note_source_value": values.strings,
        }
        optional |= dict.fromkeys(["visit_occurrence_id", "visit_detail_id"], ids)
        optional |= dict.fromkeys(["note_class_concept_id", "note_type_concept_id"], ids)
        self.note_parts = self._open("note", required, optional).parts
        required = {"visit_occurrence_id": KEY, "person_id": KEY, "visit_start_date": time}
        optional = {"visit_start_datetime": time} | dict.fromkeys(
            ["visit_end_date", "visit_end_datetime"], reader.ending_time
        )
        optional |= dict.fromkeys(["visit_concept_id", "visit_type_concept_id"], ids)
        optional |= dict.fromkeys(["discharged_to_concept_id", "discharge_to_concept_id"], ids)  # 5.4's name, and 5.3's
        optional |= dict.fromkeys(["discharged_to_source_value", "discharge_to_source_value"], values.strings)
        self._visits = _as_stays(self._open("visit_occurrence", required, optional).read())
        columns = {"visit_detail_id": KEY, "visit_occurrence_id": ids}
        self._details = self._open("visit_detail", columns).read() if self._find("visit_detail") else None
        self._summary_concepts = [*_SUMMARY_CONCEPTS, *self._concepts_of_summaries()]

    def _concepts_of_summaries(self) -> Iterator[str]:
        if not self._find("concept"):
            return
        table = self._open(
            "concept", {"concept_id": KEY, "concept_name": values.strings}, {"concept_code": values.strings}
        )
        for block in Table(list(map(_as_athena_writes, table.parts))).blocks():
            named = pc.or_(is_summary(block["concept_name"]), is_summary(block["concept_code"]))
            yield from (concept.strip('"') for concept in block["concept_id"].filter(named).to_pylist())

    def owners(self) -> pa.Table:
        return self._visits

    def _stays(self) -> pa.Table:
        visits = self._visits
        stays, left_out = stays_of_visits(visits, self._deaths())
        if self._find("person"):
            optional = {"year_of_birth": values.integers, "gender_concept_id": values.ids}
            people = look_up(
                visits["patient_id"], self._open("person", {"person_id": KEY}, optional).read(), "person_id"
            )
            if people["person_id"].null_count < len(people):
                left_out["Patient is not in PERSON"] = people["person_id"].is_null()
            stays["age"] = pc.subtract(pc.year(visits["start"]), people["year_of_birth"])
            stays["sex"] = values.map_distinct(people["gender_concept_id"].combine_chunks(), _SEXES.get, pa.string())
        return pa.table(stays | {LEFT_OUT: reasons(len(visits), left_out)})

    def measurements(self) -> list[Measured]:
        if not (where := self._find("measurement")):
            return []
        required = {"person_id": KEY, "measurement_concept_id": values.ids, "measurement_date": self.reader.ending_time}
        optional = {"measurement_datetime": self.reader.ending_time, "value_as_number": values.numbers}
        optional |= dict.fromkeys(
            ["measurement_source_value", "value_source_value", "unit_source_value"], values.strings
        )
        return [Measured([where], "patient_id", partial(self._results, self.reader.open(where, required, optional)))]

    def _results(self, measurement: Table) -> Iterator[pa.Table]:
        """A variable is its standard concept, so that another hospital's data has it too; or else its source's name."""
        for rows in measurement.blocks():
            concept = pc.if_else(pc.equal(rows["measurement_concept_id"], "0"), None, rows["measurement_concept_id"])
            results = {
                "patient_id": rows["person_id"],
                "time": _when(rows, "measurement"),
                "variable": pc.coalesce(
                    pc.binary_join_element_wise("concept", concept, " "), rows["measurement_source_value"]
                ),
                "value": pc.coalesce(rows["value_as_number"].cast(pa.string()), rows["value_source_value"]),
            }
            yield pa.table(results | {"unit": rows["unit_source_value"]})

    def _deaths(self) -> pa.Table:
        """`patient_id` and `death`, which is null where its date is empty or a placeholder."""
        if not self._find("death"):
            return pa.table({"patient_id": pa.nulls(0, pa.string()), "death": pa.nulls(0, TIME)})
        time = self.reader.time
        rows = self._open("death", {"person_id": KEY, "death_date": time}, {"death_datetime": time}).read()
        patients, deaths = rows["person_id"], _when(rows, "death")
        first = look_up(patients, self._visits.sort_by("start"), "patient_id")["start"]
        deaths = pc.if_else(is_placeholder(deaths, first, patients), None, deaths)
        return pa.table({"patient_id": patients, "death": deaths})

    def _notes(self, part: Part) -> Iterator[pa.Table]:
        inpatient = self._visits.filter(pc.field("inpatient")).select(["admission_id", "patient_id", "start", "end"])
        # A note with only a date counts from the end of that day, which may be after the visit's.
        inpatient = inpatient.set_column(3, "end", midnight_as_date(pc.floor_temporal(inpatient["end"], unit="day")))
        for rows in part.blocks():
            concepts = [rows["note_class_concept_id"], rows["note_type_concept_id"]]
            names = [rows["note_title"], rows["note_source_value"], concepts[0]]
            signs = [*(_among(concept, self._summary_concepts) for concept in concepts), *map(is_summary, names)]
            time, visits = _when(rows, "note"), [pc.if_else(pc.equal(v := rows["visit_occurrence_id"], "0"), None, v)]
            if self._details is not None:
                visits.append(look_up(rows["visit_detail_id"], self._details, "visit_detail_id")["visit_occurrence_id"])
            notes = {
                "note_id": rows["note_id"],
                "admission_id": pc.coalesce(*visits, admission_at(rows["person_id"], time, inpatient)),
                "patient_id": rows["person_id"],
                "category": pc.if_else(reduce(pc.or_, signs), SUMMARY, pc.coalesce(*names)),
                "time": time,
                "text": rows["note_text"],
            }
            yield pa.table(notes)


def _as_stays(visits: pa.Table) -> pa.Table:
    start, kind = _when(visits, "visit_start"), visits["visit_concept_id"]
    # The end of a visit that is still going on is only the day on which the data was taken.
    end = pc.if_else(_among(visits["visit_type_concept_id"], [_STILL_PATIENT]), None, _when(visits, "visit_end"))
    # Converters also file admissions under where they began, such as an observation room. Those last.
    lasts = pc.greater_equal(end, pc.add(start, timedelta(days=1))).fill_null(True)
    inpatient = pc.or_(pc.or_(_among(kind, _INPATIENT), kind.is_null()), pc.and_not(lasts, _among(kind, _ELSEWHERE)))
    destination = pc.coalesce(visits["discharged_to_concept_id"], visits["discharge_to_concept_id"])
    written = pc.coalesce(visits["discharged_to_source_value"], visits["discharge_to_source_value"])
    destination = pc.if_else(says_died(written).fill_null(False), _DIED, destination)
    columns = {
        "admission_id": visits["visit_occurrence_id"],
        "patient_id": visits["person_id"],
        "start": start,
        "end": end,
    }
    return pa.table(
        columns
        | {
            "inpatient": inpatient,
            "discharged_dead": pc.if_else(pc.equal(destination, "0"), None, pc.equal(destination, _DIED)),
        }
    )


def _as_athena_writes(part: Part) -> Part:
    """Its vocabulary has tabs between cells and no quoting, and a name may begin with a quotation mark."""
    if isinstance(part.cells, Csv) and part.cells.separator == "\t":
        return replace(part, cells=replace(part.cells, quoted=False))
    return part
