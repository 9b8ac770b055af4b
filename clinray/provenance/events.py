"""Lab results and medications as sources. A cited event becomes a one-line note, such as "Sodium: 131 mEq/L"."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.provenance.chart import microseconds
from clinray.records.schema import NOTES, conform
from clinray.text.clinical.lexicon import Lexicon
from clinray.text.clinical.quantities import QUANTITY
from clinray.text.clinical.reading import read

EVENT_CATEGORY = "Labs and medications"
_ID_PREFIX = "event:"


def is_event(note_ids: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.starts_with(note_ids, _ID_PREFIX)


@dataclass(frozen=True)
class Events:
    """One admission's events, oldest first."""

    table: pa.Table

    @classmethod
    def of(cls, table: pa.Table) -> "Events":
        return cls(table.sort_by([(name, "ascending") for name in ("time", "variable", "value", "unit")]))

    @cached_property
    def times(self) -> np.ndarray:
        return microseconds(self.table["time"])

    @cached_property
    def variables(self) -> pa.DictionaryArray:
        return self.table["variable"].fill_null("").combine_chunks().dictionary_encode()

    @cached_property
    def _readings(self) -> pa.Array:
        parts = (self.table[name].fill_null("") for name in ("value", "unit"))
        return pc.utf8_trim_whitespace(pc.binary_join_element_wise(*parts, " ")).combine_chunks()

    def quantities(self, rows: np.ndarray, lexicon: Lexicon) -> np.ndarray:
        """These events' values as `QUANTITY`, whose `form` is 0 for one that is not a number."""
        readings = self._readings.take(rows).dictionary_encode()
        reading = read([f" {text}" for text in readings.dictionary.to_pylist()], lexicon)
        found, quantities = reading.quantities[::-1], np.zeros(len(readings.dictionary), QUANTITY)
        quantities[reading.prose.notes[reading.prose.sentence_of[found["start"]]]] = found  # The first is kept.
        return quantities[readings.indices.to_numpy()]

    def note_id(self, row: int) -> str:
        return f"{_ID_PREFIX}{self.table['admission_id'][row]}:{row}"

    def text(self, row: int) -> str:
        return f"{self.table['variable'][row]}: {self._readings[row]}".removesuffix(": ")

    def notes(self, note_ids: list[str]) -> pa.Table:
        """The cited events among `note_ids`, as `notes`."""
        rows = sorted({int(note_id.rpartition(":")[2]) for note_id in note_ids if note_id.startswith(_ID_PREFIX)})
        cited = self.table.take(pa.array(rows, pa.int64())).select(["admission_id", "time"])
        for name, values in (("note_id", map(self.note_id, rows)), ("text", map(self.text, rows))):
            cited = cited.append_column(name, pa.array(list(values), pa.string()))
        return conform(cited.append_column("category", pa.repeat(EVENT_CATEGORY, len(rows))), NOTES)
