"""Gold links, which may be as many as the predicted ones: stored by shard, and scored there as sums."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.options.provenance import ProvenanceOptions
from clinray.pipelines.provenance.corpus import Stored, of_admissions, store
from clinray.provenance.evaluation.gold import read_gold
from clinray.provenance.evaluation.paper_tables import Tally
from clinray.provenance.evaluation.scores import character_scores, covered, link_scores
from clinray.records.files import values
from clinray.records.files.storage import Location
from clinray.records.files.tables import find_table
from clinray.records.schema import MATCHES
from clinray.records.sources.source import Source

if TYPE_CHECKING:
    from clinray.pipelines.runtime.runner import Runner

_MEASURED_PAIRS = 1000  # of notes with gold links, for ROUGE, BLEU and Table 5, which are slower than linking


class KnownLinks(NamedTuple):
    rows: Stored = Stored([], MATCHES)
    between_notes: int = 0
    measured: pa.Array | None = None  # admissions


def find_links(source: Source, options: ProvenanceOptions) -> Location | None:
    """The file of gold links. If it is a table, its header is checked."""
    own = None if options.summaries else find_table(source.folder, "matches")
    where = Location.of(options.gold) if options.gold else own
    if where and not is_the_authors(where):
        source.reader.open(
            where, dict.fromkeys(MATCHES.names, values.strings), {"accepted": values.strings}, is_users=True
        )
        source.files.append(where)
    return where


def is_the_authors(where: Location) -> bool:
    return where.name.lower().endswith(".json")


def gather_links(
    runner: "Runner", source: Source, path: str | None, count: int, admissions: pa.Array | None
) -> KnownLinks:
    def blocks(facts: dict[str, Any]) -> list[pa.Table]:
        if (gold := read_gold(source, path)) is None:
            return [MATCHES.empty_table()]
        gold = replace(gold, rows=of_admissions(gold.rows, admissions))
        facts.update(links=gold.between_notes(), measured=gold.sample(_MEASURED_PAIRS).to_pylist())
        return [gold.rows]

    rows, facts = store(runner, "gold", count, blocks)
    return KnownLinks(rows, facts.get("links", 0), pa.array(facts.get("measured", []), pa.string()))


def agreement(predicted: pa.Table, gold: pa.Table) -> Tally:
    """For links and for each side's characters: how many are predicted, how many are gold, and how many agree."""
    if not len(gold):
        return Tally()
    scores, tally = link_scores(predicted, gold) | character_scores(predicted, gold), dict[Any, Any]()
    sizes = {"link": (len(predicted), len(gold))}
    for side in ("summary", "source"):
        sizes[f"{side}_character"] = _characters(predicted, side), _characters(gold, side)
    for name, (ours, theirs) in sizes.items():
        sums = {"agreed": scores[f"{name}_recall"] * theirs, "predicted": ours, "gold": theirs}
        tally |= {("agreement", name, measure): value for measure, value in sums.items()}
    return Tally(tally)


def _characters(links: pa.Table, side: str) -> int:
    keys = pc.binary_join_element_wise(links["admission_id"], links[f"{side}_note_id"], "\0").combine_chunks()
    notes = keys.dictionary_encode().indices.to_numpy().astype(np.int64)
    spans = np.column_stack([links[f"{side}_{edge}"].to_numpy() for edge in ("start", "end")])
    return covered(spans + (notes[:, None] << 32))  # with the notes laid end to end
