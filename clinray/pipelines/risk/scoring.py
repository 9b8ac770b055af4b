"""What `predict` does to a shard of stays. Only a few numbers for each stay and note go on to the driver."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from clinray.records.files.storage import Location
from clinray.risk.evidence import EVIDENCE, evidence_of
from clinray.risk.features.context import ReadNotes
from clinray.risk.features.corpus import Corpus
from clinray.risk.model import Model

UNKNOWN_WORDS = ""  # among the counts, which are otherwise of the words past each cap


@dataclass(frozen=True)
class Scoring:
    saved: Location  # the model's folder, where every node sees it
    device: str
    seed: int

    def __call__(self, corpus: Corpus, read: ReadNotes) -> tuple[Mapping[str, pa.Table], Mapping[str, int]]:
        model, evidence, outputs = Model.load(self.saved, self.device), EVIDENCE.empty_table(), None
        if model.gives_evidence and len(corpus):
            outputs, weights = model.explain(corpus)
            evidence = evidence_of(corpus, read, weights)
        sizes = read.notes.select(["stay_id", "category"]).append_column(
            "words", pa.array(np.diff(corpus.note_offsets))
        )
        tables = {"predictions": model.predictions(corpus, self.seed, outputs=outputs), "evidence": evidence}
        counts = {UNKNOWN_WORDS: model.unknown_words(corpus), **model.capped_words(corpus)}
        return tables | {"sizes": sizes, "visible": read.notes}, counts
