"""MEDS 0.4. It has no admissions, so a subject's whole record is one. Notes are the texts of certain codes."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import look_up
from clinray.records.files import values
from clinray.records.files.options import column_key
from clinray.records.files.storage import Location
from clinray.records.files.tables import KEY, Part, Reader, Table, filled, find_table
from clinray.records.measurements import Measured
from clinray.records.schema import EVENTS, LEFT_OUT, SUMMARY, is_summary, midnight_as_date, reasons
from clinray.records.sources.source import Source

_DEATH = "MEDS_DEATH"
_NOTE_PREFIX = r"(?i)^(clinical_)?notes?/+"
_NAMES_A_NOTE = re.compile(r"(?i)(^|[\W_])(notes?|reports?|summary|narrative|letter|document|text)($|[\W_])")
_NAMES_A_RESULT = re.compile(r"(?i)(lab|medication|vitals?)//")
_PROSE_CHARACTERS = 60  # on average; a result or a comment on one is shorter
_SPLIT_FOLDERS = {"train", "tuning", "held_out"}


class Meds(Source):
    name = "MEDS"
    numbers_rows = True
    records_deaths = has_stays = False
    if_no_notes = "has no code whose texts are notes; name yours, as in --category Nursing=CODE"

    @staticmethod
    def recognises(folder: Location) -> bool:
        has_events = any(file.name.endswith(".parquet") for file in (folder / "data").files())
        return has_events and not find_table(folder, "notes")

    def __init__(self, folder: Location, reader: Reader) -> None:
        super().__init__(folder, reader)
        required = {"subject_id": KEY, "time": reader.time, "code": filled(values.strings), "text_value": values.texts}
        self.note_parts = self._open("data", required, {"numeric_value": values.numbers}).parts
        self._subjects, self._deaths, texts = self._survey()
        self._categories = self._note_codes(texts)

    def _survey(self) -> tuple[pa.Array, pa.Table, pa.Table]:
        """The subjects, their deaths, and for each code with text its events' number and length and how many have a
        number too."""
        subjects, deaths, texts = [], [], []
        for block in Table(self.note_parts).blocks():
            subjects.append(block["subject_id"].unique())
            deaths.append(block.filter(pc.field("code") == _DEATH))
            lengths, numeric = (
                pc.utf8_length(block["text_value"]),
                pc.is_finite(block["numeric_value"]).fill_null(False),
            )
            events = pa.table({"code": block["code"], "length": lengths, "numeric": numeric})
            sums = [("length", "count"), ("length", "sum"), ("numeric", "sum")]
            texts.append(events.filter(pc.field("length") > 0).group_by("code").aggregate(sums))
        if not subjects:
            raise InputError(f"{self.folder / 'data'} holds no events")
        sums = [("length_count", "sum"), ("length_sum", "sum"), ("numeric_sum", "sum")]
        totals = (
            pa.concat_tables(texts)
            .group_by("code")
            .aggregate(sums)
            .rename_columns(["code", "events", "length", "numeric"])
        )
        return pa.chunked_array(subjects).unique(), pa.concat_tables(deaths).sort_by("time"), totals

    def _note_codes(self, texts: pa.Table) -> dict[str, str]:
        """The category of each code of notes, told by the user's word, its name, its description or its prose."""
        described = {}
        if where := find_table(self.folder / "metadata", "codes"):
            self.files.append(where)
            codes = (
                self.reader.open(where, {"code": values.strings}, {"description": values.strings}).read().drop_null()
            )
            described = dict(zip(*(column.to_pylist() for column in codes.columns), strict=True))
        categories = {}
        for row in texts.to_pylist():
            code, description = row["code"], described.get(row["code"], "")
            name = re.sub(_NOTE_PREFIX, "", code)
            if column_key(code) in self.reader.options.categories:
                categories[code] = code
            elif column_key(name) in self.reader.options.categories:
                categories[code] = name
            elif pc.any(is_summary(pa.array([name, description]))).as_py():
                categories[code] = SUMMARY
            elif not _NAMES_A_RESULT.match(code):
                is_named = bool(_NAMES_A_NOTE.search(f"{code} {description}"))
                signs = [is_named, row["length"] >= _PROSE_CHARACTERS * row["events"]]
                if all(signs) or (any(signs) and 2 * row["numeric"] <= row["events"]):
                    categories[code] = name
        return categories

    def measurements(self) -> list[Measured]:
        return [Measured([self.folder / "data"], "admission_id", self._numbers)]

    def _numbers(self) -> Iterator[pa.Table]:
        for events in Table(self.note_parts).only("subject_id", "time", "code", "numeric_value").blocks():
            events = events.filter(pc.is_finite(events["numeric_value"]))
            yield pa.table([events[0], midnight_as_date(events[1]), events[2], events[3]], names=EVENTS.names[:4])

    def label_files(self) -> Location | None:
        where = self._find("labels")
        tasks = [child.name for child in (where.children() if where else []) if child.is_folder()]
        if len(tasks := sorted(set(tasks) - _SPLIT_FOLDERS)) > 1:
            raise InputError(
                f"{where} has the labels of {len(tasks)} tasks; choose one, as in --labels {where}/{tasks[0]}"
            )
        return where

    def _stays(self) -> pa.Table:
        ids = self._subjects
        stays = {"stay_id": ids, "patient_id": ids, "death_time": look_up(ids, self._deaths, "subject_id")["time"]}
        if where := find_table(self.folder / "metadata", "subject_splits"):
            self.files.append(where)
            splits = self.reader.open(where, {"subject_id": KEY, "split": values.any_splits}).read()
            stays["split"] = look_up(ids, splits, "subject_id")["split"].fill_null(values.OTHER_SPLIT)
        return pa.table(stays)

    def _notes(self, part: Part) -> Iterator[pa.Table]:
        shard, first = part.file.path.removeprefix(f"{self.folder.path}/data/").rpartition(".")[0], 0
        for events in part.blocks():
            rows = pa.array(np.arange(first, first + len(events))).cast(pa.string())
            first += len(events)
            category = values.map_distinct(events["code"].combine_chunks(), self._categories.get, pa.string())
            notes = {
                "note_id": pc.binary_join_element_wise(shard, rows, ":"),
                "admission_id": events["subject_id"],
                "patient_id": events["subject_id"],
                "category": category,
                "time": midnight_as_date(events["time"]),
                "text": events["text_value"],
                LEFT_OUT: reasons(len(events), {"Text of a code that is not one of notes": category.is_null()}),
            }
            is_result = pc.and_(pc.is_finite(events["numeric_value"]).fill_null(False), category.is_null())
            yield pa.table(notes).filter(pc.and_not(pc.not_equal(events["text_value"], ""), is_result))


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
