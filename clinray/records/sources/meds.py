"""MEDS 0.4. It has no admissions, so a subject's whole record is one. A note is an event with text and no number."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import look_up
from clinray.records.files import values
from clinray.records.files.storage import Location
from clinray.records.files.tables import KEY, Part, Reader, Table, filled, find_table
from clinray.records.schema import SUMMARY, midnight_as_date
from clinray.records.sources.source import Source

_DEATH = "MEDS_DEATH"
_SUMMARY_CODE = "LOINC/+18842-5"


class Meds(Source):
    name = "MEDS"
    records_deaths = False

    @staticmethod
    def recognises(folder: Location) -> bool:
        has_events = any(file.name.endswith(".parquet") for file in (folder / "data").files())
        return has_events and not find_table(folder, "notes")

    def __init__(self, folder: Location, reader: Reader) -> None:
        super().__init__(folder, reader)
        required = {"subject_id": KEY, "time": reader.time, "code": filled(values.strings), "text_value": values.texts}
        self.note_parts = self._open("data", required, {"numeric_value": values.numbers}).parts

    def label_files(self) -> Location | None:
        return self._find("labels")

    def _stays(self) -> pa.Table:
        subjects, deaths = [], []
        for block in Table(self.note_parts).only("subject_id", "time", "code").blocks():
            subjects.append(block["subject_id"].unique())
            deaths.append(block.filter(pc.field("code") == _DEATH))
        if not subjects:
            raise InputError(f"{self.folder / 'data'} holds no events")
        ids = pa.chunked_array(subjects).unique()
        stays = {"stay_id": ids, "patient_id": ids}
        stays["death_time"] = look_up(ids, pa.concat_tables(deaths), "subject_id")["time"]
        if where := find_table(self.folder / "metadata", "subject_splits"):
            self.files.append(where)
            splits = self.reader.open(where, {"subject_id": KEY, "split": values.splits}).read()
            stays["split"] = look_up(ids, splits, "subject_id")["split"]
        return pa.table(stays)

    def _notes(self, part: Part) -> Iterator[pa.Table]:
        shard, first = part.file.path.removeprefix(f"{self.folder.path}/data/").rpartition(".")[0], 0
        for events in part.blocks():
            rows = pa.array(np.arange(first, first + len(events))).cast(pa.string())
            first += len(events)
            category = pc.replace_substring_regex(events["code"], r"(?i)^(clinical_)?notes?/+", "")
            notes = {
                "note_id": pc.binary_join_element_wise(shard, rows, ":"),
                "admission_id": events["subject_id"],
                "patient_id": events["subject_id"],
                "category": pc.if_else(pc.match_substring_regex(category, _SUMMARY_CODE), SUMMARY, category),
                "time": midnight_as_date(events["time"]),
                "text": events["text_value"],
            }
            has_number = pc.is_finite(events["numeric_value"]).fill_null(False)
            yield pa.table(notes).filter(pc.and_not(pc.not_equal(events["text_value"], ""), has_number))


def meds_predictions(predictions: pa.Table, stays: pa.Table) -> pa.Table:
    """One model's binary predictions in the schema that MEDS evaluation tools read."""
    columns = {
        "subject_id": predictions["patient_id"].cast(pa.int64()),
        "prediction_time": look_up(predictions["stay_id"], stays, "stay_id")["prediction_time"],
        "boolean_value": predictions["label"].cast(pa.bool_()),
        "predicted_boolean_value": predictions["predicted"].cast(pa.bool_()),
        "predicted_boolean_probability": predictions["probability"].cast(pa.float32()),
    }
    return pa.table(columns)
