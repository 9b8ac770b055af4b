"""What `predict` does to a shard of stays. Only a few numbers for each stay and note go on to the driver."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from clinray.records.files.storage import Location
from clinray.report.risk.patients import shelved_stays
from clinray.risk.evidence import explained
from clinray.risk.features.context import ReadNotes
from clinray.risk.features.corpus import Corpus
from clinray.risk.model import Model
from clinray.risk.outcomes.outcome import as_lists

UNKNOWN_WORDS, UNKNOWN_EVENTS = "", " "  # among the counts, which are otherwise of the words past each cap


@dataclass(frozen=True)
class Scoring:
    saved: Location  # the model's folder, where every node sees it
    device: str
    seed: int
    keeps_outputs: bool = False

    def __call__(self, corpus: Corpus, read: ReadNotes) -> tuple[Mapping[str, pa.Table], Mapping[str, int]]:
        model = Model.load(self.saved, self.device)
        outputs, evidence, drivers = explained(model, corpus, read)
        sizes = read.notes.select(["stay_id", "category"]).append_column(
            "words", pa.array(np.diff(corpus.note_offsets))
        )
        tables = {"predictions": model.rows(corpus.stays, outputs, self.seed), "evidence": evidence, "drivers": drivers}
        tables |= {"sizes": sizes, "shelf": shelved_stays(corpus, evidence)}
        if self.keeps_outputs:
            tables["outputs"] = pa.table({"stay_id": corpus.stays["stay_id"], "outputs": as_lists(outputs)})
        unknown = {UNKNOWN_WORDS: model.unknown_words(corpus), UNKNOWN_EVENTS: model.unknown_events(corpus)}
        return tables, unknown | model.capped_words(corpus)
