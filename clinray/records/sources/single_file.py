"""One file of notes with their labels."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import look_up
from clinray.records.files import label_forms, values
from clinray.records.files.storage import Location
from clinray.records.files.tables import Part, Reader
from clinray.records.hashes import hashes_of
from clinray.records.id_columns import may_name_patients, named_like_an_owner, repeats
from clinray.records.midnights import unstamped
from clinray.records.placeholders import without_placeholders
from clinray.records.schema import ONE_LABEL_EACH, STAYS
from clinray.records.sources.fhir.resources import File
from clinray.records.sources.plain import note_columns, stay_columns, with_own_types
from clinray.records.sources.source import Source

_NOTE_COLUMNS = ("note_id", "text", "category", "time", "midnight")
_MULTILABEL_SHARE = 0.05


class SingleFile(Source):
    """Each row is a note, and a stay and patient of its own unless it has an `admission_id`."""

    name = "a single file"
    records_deaths = False
    has_users_labels = numbers_rows = True

    @staticmethod
    def recognises(folder: Location) -> bool:
        return (not folder.is_folder() and not File.of(folder)) or folder.name.lower().endswith(".parquet")

    def __init__(self, folder: Location, reader: Reader) -> None:
        super().__init__(folder, reader)
        self.files.append(folder)
        optional = {"note_id": values.ids, "stay_id": values.ids, **note_columns(reader), **stay_columns(reader)}
        self._table = reader.open(folder, {"text": values.texts}, optional, rest=True, is_users=True)
        self.names_patients = any(map(self._table.has, ("patient_id", "admission_id", "stay_id")))
        self.note_parts = self._table.parts

    def _identified(self, rows: pa.Table, part: Part, first: int) -> pa.Table:
        """Rows without a `note_id` are numbered from 1."""
        numbers = pa.array(np.arange(first, first + len(rows)) + 1).cast(pa.string())
        if len(self.note_parts) > 1:
            numbers = pc.binary_join_element_wise(str(self.note_parts.index(part)), numbers, "-")
        columns = dict(zip(rows.column_names, rows.columns, strict=True))
        columns["note_id"] = pc.coalesce(rows["note_id"], numbers)
        grouped_by = next((name for name in ("admission_id", "stay_id") if self._table.has(name)), None)
        if grouped_by is None:
            columns["admission_id"] = columns["note_id"]
            if not self._table.has("patient_id"):
                columns["patient_id"] = columns["note_id"]
        else:
            columns["admission_id"] = rows[grouped_by]
        if self.reader.options.no_patient_returns:
            columns["patient_id"] = columns["admission_id"]
        columns["stay_id"] = pc.coalesce(rows["stay_id"], columns["admission_id"])
        return pa.table(columns)

    def _notes(self, part: Part) -> Iterator[pa.Table]:
        first = 0
        for block in part.blocks():
            yield self._identified(unstamped(block), part, first)
            first += len(block)

    def _stays(self) -> pa.Table:
        blocks, texts = [], []
        for block in (block for part in self.note_parts for block in self._notes(part)):
            blocks.append(block.drop_columns(_NOTE_COLUMNS))
            texts.append(hashes_of(block["text"].to_pylist()))
        if not blocks:
            raise InputError(f"{self.folder.name} has a header but no notes")
        rows = with_own_types(written := pa.concat_tables(blocks), self.reader)
        if has_lists := "label" in rows.column_names and pa.types.is_list(rows["label"].type):
            rows = self._one_row_for_each_text(rows, np.concatenate(texts))
        elif "label" in rows.column_names and not pa.types.is_floating(rows["label"].type):
            self._refuse_a_row_for_each_label(rows, np.concatenate(texts))
        rows = rows.filter(pc.field("stay_id").is_valid())
        if not self._table.has("patient_id") and not self.reader.options.no_patient_returns:
            self._refuse_unmapped_patients(written)
        others = [name for name in rows.column_names if name != "stay_id" and not (has_lists and name == "label")]
        counted = rows.group_by("stay_id", use_threads=False).aggregate(
            [(name, how) for name in others for how in ("first", "count_distinct")]
        )
        stays = {"stay_id": counted["stay_id"]}
        if has_lists:
            stays["label"] = look_up(counted["stay_id"], label_forms.gathered(rows, rows["stay_id"]), "stay_id")[
                "label"
            ]
        for name in others:
            if (pc.max(counted[f"{name}_count_distinct"]).as_py() or 0) <= 1:
                stays[name] = counted[f"{name}_first"]
            elif name in ("label", "duration", "event", *STAYS.names):
                remedy = ONE_LABEL_EACH if name == "label" else "its rows must agree"
                raise InputError(f"{self.folder.name} gives one stay several values of {name}; {remedy}")
            else:
                self.reader.left_out[f"Column {name} of {self.folder.name}, which differs within a stay"] = 1
        return without_placeholders(pa.table(stays), self.reader.left_out)

    def _one_row_for_each_text(self, rows: pa.Table, texts: np.ndarray) -> pa.Table:
        """Where rows name no stay and hold a label each, a patient's text is repeated for each of its labels."""
        if (
            self._table.has("admission_id")
            or self._table.has("stay_id")
            or pc.max(pc.list_value_length(rows["label"])).as_py() != 1
        ):
            return rows
        owners = rows["patient_id"].fill_null("") if self._table.has("patient_id") else ""
        return label_forms.gathered(rows, pc.binary_join_element_wise(pa.array(texts).cast(pa.string()), owners, " "))

    def _refuse_unmapped_patients(self, rows: pa.Table) -> None:
        """Each row would be taken for a patient of its own, and the real ones be on both sides of a split."""
        unmapped = [name for name in rows.column_names if name not in (*STAYS.names, "label", "duration")]
        for name in dict.fromkeys([*named_like_an_owner(unmapped), *unmapped]):
            if repeats(rows[name]) and may_name_patients(name, rows[name]):
                raise InputError(
                    f"rows of {self.folder.name} share a {name}, and would be taken for different patients; "
                    f"add --column patient_id={name}, or if no patient returns, --column patient_id=admission_id"
                )

    def _refuse_a_row_for_each_label(self, rows: pa.Table, texts: np.ndarray) -> None:
        """Such texts have each of their labels once. Where many patients say the same few words, labels recur too."""
        if set(rows["label"].drop_null().unique().to_pylist()) <= {0, 1}:
            return
        owners = rows["patient_id"] if self._table.has("patient_id") else pa.repeat("", len(rows))
        same = pa.table({"text": texts, "owner": owners, "label": rows["label"]}).group_by(["text", "owner"])
        counts = same.aggregate([("label", "count"), ("label", "count_distinct")])
        sizes, kinds = counts["label_count"].to_numpy(), counts["label_count_distinct"].to_numpy()
        several = sizes[kinds > 1].sum()
        if several > _MULTILABEL_SHARE * len(rows) and kinds[kinds > 1].sum() >= 0.9 * several:
            raise InputError(
                f"{several:,} rows of {self.folder.name} repeat a text under another label; {ONE_LABEL_EACH}"
            )
