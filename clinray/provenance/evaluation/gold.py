"""Known links: read from a `matches` table or the authors' annotations, and held against predicted ones."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.provenance.events import is_event
from clinray.records.files.storage import Location
from clinray.records.hashes import hashes_of
from clinray.records.schema import MATCHES
from clinray.records.sources.annotations import read_annotations
from clinray.records.sources.source import Source, read_matches


@dataclass(frozen=True)
class Gold:
    rows: pa.Table  # `matches`; the authors' have their own sections, and a row for each
    only_annotated: bool  # whether other summaries are left untraced

    @property
    def admissions(self) -> pa.Array:
        return self.rows["admission_id"].unique()

    def sample(self, pairs: int) -> pa.Array:
        """Admissions, chosen by a hash, until their links join about this many pairs of notes."""
        joined = self.rows.group_by(["admission_id", "summary_note_id", "source_note_id"]).aggregate([])
        counts = joined.group_by("admission_id").aggregate([([], "count_all")])
        counts = counts.take(np.argsort(hashes_of(counts["admission_id"].to_pylist())))
        return counts["admission_id"][: np.searchsorted(np.cumsum(counts["count_all"]), pairs) + 1].combine_chunks()

    def between_notes(self) -> int:
        """How many distinct links there are. Those to events, which a reviewer may have accepted, are never scored."""
        return len(distinct_links(self.rows.filter(pc.invert(is_event(self.rows["source_note_id"])))))


def read_gold(source: Source, path: str | None) -> Gold | None:
    """The links in `path`, or else the source's own `matches`, if it has any."""
    where = Location.of(path) if path else None
    authors = where is not None and where.name.lower().endswith(".json")
    if where is None:
        rows = source.matches()
    else:
        rows = read_annotations(where) if authors else read_matches(where, source.reader)
    name = where.name if where else "matches"
    if rows is None or not (len(rows) or where):
        return None
    if not len(rows):
        raise InputError(f"{name} holds no links; check --gold")
    for side in ("summary", "source"):
        starts, ends = rows[f"{side}_start"].to_numpy(), rows[f"{side}_end"].to_numpy()
        if len(wrong := np.flatnonzero((starts < 0) | (starts >= ends))):
            raise InputError(f"{name} link {wrong[0] + 1}: {side}_start must be 0 or more, and less than {side}_end")
    return Gold(rows, authors)


def within(gold: pa.Table, notes: pa.Table) -> pa.Table:
    """The gold rows whose two notes are among `notes`, and long enough to hold their spans."""
    lengths, fits = pc.utf8_length(notes["text"]), pa.repeat(True, len(gold))
    for side in ("summary", "source"):
        rows = pc.index_in(_keys(gold, f"{side}_note_id"), _keys(notes, "note_id"))
        fits = pc.and_(fits, pc.less_equal(gold[f"{side}_end"], lengths.take(rows)))
    return gold.filter(fits)


def accepted(gold: pa.Table) -> pa.Table:
    return gold.filter(gold["accepted"]) if "accepted" in gold.column_names else gold


def distinct_links(gold: pa.Table) -> pa.Table:
    return accepted(gold).group_by(MATCHES.names, use_threads=False).aggregate([])


def of_annotated(predicted: pa.Table, gold: pa.Table) -> pa.Table:
    """The predicted links of the summaries that have gold ones, or of a review, those that overlap a judged one.

    Nothing is known of the others.
    """
    if "accepted" not in gold.column_names:
        return predicted.filter(pc.is_in(_keys(predicted, "summary_note_id"), _keys(gold, "summary_note_id")))
    ours = predicted.select(MATCHES.names).append_column("row", pa.array(np.arange(len(predicted))))
    pairs = ours.join(
        gold.select(MATCHES.names).cast(MATCHES),
        ["admission_id", "summary_note_id", "source_note_id"],
        join_type="inner",
        right_suffix="_judged",
    )
    for side in ("summary", "source"):
        start, end = (pc.field(f"{side}_{edge}") for edge in ("start", "end"))
        pairs = pairs.filter((start < pc.field(f"{side}_end_judged")) & (pc.field(f"{side}_start_judged") < end))
    return predicted.take(np.unique(pairs["row"].to_numpy()))


def _keys(table: pa.Table, column: str) -> pa.Array:
    return pc.binary_join_element_wise(table["admission_id"], table[column], "\0").combine_chunks()
