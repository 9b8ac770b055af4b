"""Sums over each admission's links: for the paper's tables, and against known links. They add up across shards."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.provenance.evaluation.gold import accepted, distinct_links, of_annotated
from clinray.provenance.evaluation.paper_tables import Note, Tally, tally_links
from clinray.provenance.evaluation.similarity import bert_scores, similarities
from clinray.provenance.evaluation.top_match import tally_top_matches
from clinray.provenance.events import is_event
from clinray.records.hashes import hashes_of
from clinray.records.schema import MATCHES


@dataclass(frozen=True)
class Evaluator:
    tuned_on: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))  # admissions that are not scored
    by_flow: bool = False  # whether a link's score is its strength, as dsprov's is
    bertscore: str | None = None
    gpu: bool = False
    # Measuring takes far longer than linking, so in a large corpus only some admissions are measured.
    measured: int = 100  # of each shard: the similarities of their predicted links
    measured_gold: pa.Array | None = None  # if not all: those of their gold links, and Table 5

    def sample(self, admissions: list[str]) -> set[str]:
        """Those of a shard's admissions that are measured."""
        return {admissions[at] for at in np.argsort(hashes_of(admissions))[: self.measured]}

    def predicted(self, notes: Mapping[str, Note], summaries: list[str], links: list[dict], measured: bool) -> Tally:
        """The sums for Tables 1 to 4 of one admission's predicted links."""
        return tally_links(notes, summaries, links, self._similarity if measured else None) if summaries else Tally()

    def gold(
        self, notes: Mapping[str, Note], gold: pa.Table, match: Callable[[pa.Table], pa.Table]
    ) -> tuple[Tally, Tally]:
        """The sums for Tables 1 to 4 of one admission's gold links, and for Table 5. `match` links a table of notes."""
        rows, admission = accepted(gold).to_pylist(), gold["admission_id"][0]
        measured = self.measured_gold is None or pc.is_in(admission, self.measured_gold).as_py()
        summaries = {row["summary_note_id"] for row in rows}
        tally = tally_links(notes, summaries, rows, self._similarity if measured else None)
        if not measured or not self._is_held_out([admission.as_py()])[0]:
            return tally, Tally()
        texts = {note_id: note.text for note_id, note in notes.items()}
        return tally, tally_top_matches(texts, distinct_links(gold).to_pylist(), match, self.by_flow)

    def to_score(self, matches: pa.Table, gold: pa.Table) -> tuple[pa.Table, pa.Table]:
        """The predicted and the gold links that are held against each other."""
        gold = gold.filter(self._is_held_out(gold["admission_id"].to_pylist()))
        return of_annotated(matches.filter(pc.invert(is_event(matches["source_note_id"]))), gold), distinct_links(
            gold
        ).cast(MATCHES)

    def _is_held_out(self, admissions: list[str]) -> np.ndarray:
        return ~np.isin(hashes_of(admissions), self.tuned_on)

    def _similarity(self, pairs: Sequence[tuple[str, str]]) -> list[dict[str, float]]:
        scores = [similarities(*pair) for pair in pairs]
        if self.bertscore:
            bert = bert_scores(pairs, self.bertscore, self.gpu)
            return [score | {"bertscore": value} for score, value in zip(scores, bert, strict=True)]
        return scores
