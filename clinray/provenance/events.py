"""Lab results and medications as sources. A cited event becomes a one-line note, such as "Sodium: 131 mEq/L"."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.provenance.chart import microseconds
from clinray.records.schema import NOTES, conform
from clinray.text.clinical.medical import DRUG, medical_kind
from clinray.text.clinical.quantities import QUANTITY, read_quantities
from clinray.text.clinical.stems import terms_of
from clinray.text.segment.sections import headings
from clinray.text.segment.sentences import read_prose
from clinray.text.segment.tokens import tokenize
from clinray.text.word_lists import read_lists

EVENT_CATEGORY = "Labs and medications"
_ID_PREFIX = "event:"

Name = frozenset[str]  # the terms that say what was measured or given


@cache
def filler() -> frozenset[str]:
    return frozenset(read_lists("clinical")["filler"].split())


@lru_cache(maxsize=50_000)
def name_of(variable: str) -> Name:
    """A drug is named without its salt or form, and anything else without words like "total" or "count".

    >>> sorted(name_of("Metoprolol Tartrate")), sorted(name_of("Platelet Count")), sorted(name_of("Creatinine, Urine"))
    (['metoprolol'], ['platelet'], ['creatinin', 'urin'])
    """
    words = [word for word in tokenize([variable]).words if word not in filler()]
    drugs = [word for word in words if medical_kind(word) & DRUG]
    return frozenset(term for word in drugs or words for term in terms_of(word))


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
    def rows(self) -> dict[Name, list[int]]:
        rows = defaultdict(list)
        for row, variable in enumerate(self.table["variable"].to_pylist()):
            rows[name_of(variable)].append(row)
        return {name: found for name, found in rows.items() if name}

    @cached_property
    def _readings(self) -> list[str]:
        parts = (self.table[name].fill_null("") for name in ("value", "unit"))
        return pc.utf8_trim_whitespace(pc.binary_join_element_wise(*parts, " ")).to_pylist()

    @cached_property
    def quantities(self) -> np.ndarray:
        """Each event's value as a `QUANTITY`, whose `form` is 0 if it is not a number."""
        prose = read_prose(self._readings, headings())
        found, quantities = read_quantities(prose)[::-1], np.zeros(len(self.table), QUANTITY)
        quantities[prose.notes[prose.sentence_of[found["start"]]]] = found  # backwards, so that the first is kept
        return quantities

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
