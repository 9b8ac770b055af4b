"""What a report is told of the notes. It is small however large the corpus, so no job need gather one for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from clinray.records.categories import OTHERS, safe_counts, tally_categories
from clinray.records.columns import commonest_first, look_up
from clinray.records.files.values import map_distinct
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.runs import owners_of
from clinray.risk.features.vocabulary import category_key
from clinray.risk.model import Model


@dataclass(frozen=True)
class WhatWasRead:
    stays: pa.Table
    notes: pa.Table  # stay_id, category, and how many words
    sample: Corpus  # some or all of the stays, with their tokens
    capped: Mapping[str, Mapping[str, int]]  # for each model, the words past each of its caps

    @classmethod
    def of(cls, corpus: Corpus, models: Mapping[str, Model]) -> Self:
        notes = {"stay_id": corpus.stays["stay_id"].take(owners_of(corpus.stay_offsets))}
        notes |= {"category": corpus.notes["category"], "words": np.diff(corpus.note_offsets)}
        return cls(
            corpus.stays, pa.table(notes), corpus, {n: model.capped_words(corpus) for n, model in models.items()}
        )

    def name_of(self, category: str) -> str:
        """Its commonest spelling, unless too few patients have it for it to be named."""
        return self._names.get(category_key(category), OTHERS)

    @cached_property
    def by_category(self) -> pa.Table:
        """For each stay and category as it is named: the `words_count` of notes, and their `words_sum`."""
        named = map_distinct(self.notes["category"].combine_chunks(), self.name_of, pa.string())
        groups = self.notes.set_column(1, "category", named).group_by(["stay_id", "category"], use_threads=False)
        return groups.aggregate([("words", "count"), ("words", "sum")])

    @cached_property
    def _names(self) -> dict[str, str]:
        categories, patients = (
            self.notes["category"],
            look_up(self.notes["stay_id"], self.stays, "stay_id")["patient_id"],
        )
        common = safe_counts([tally_categories(categories, patients)], most=None)
        return {category_key(name): name.strip() for name in reversed(commonest_first(categories)) if name in common}
