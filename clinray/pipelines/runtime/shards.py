"""Notes, streamed from the source and gathered into shards of whole admissions.

Each file is read once, in blocks, and each block is stored sorted by shard; a shard is then its slice of every stored
block. Ray's own shuffle would hold all the text in its object store, and start over if a node were lost.
"""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.pipelines.runtime.steps import Runner, Step, Tables
from clinray.records.categories import listing, safe_counts, tally_categories
from clinray.records.closing_notes import with_summaries_named
from clinray.records.columns import counts_of, has_any
from clinray.records.files.storage import Location
from clinray.records.files.tables import Part, refuse_repeats
from clinray.records.files.values import map_distinct
from clinray.records.limits import check_admissions, check_notes
from clinray.records.midnights import midnight_balance, with_dates_restored
from clinray.records.placing import is_anothers, of_one_patient
from clinray.records.schema import LEFT_OUT, STAMPED_NOTES, SUMMARY, oldest_first, reasons
from clinray.records.sources.source import Source

# Takes a block of notes, counts what it drops by reason, and returns the rows to keep.
Screen = Callable[[pa.Table, Counter[str]], np.ndarray]

SHARD_BYTES = 64 << 20
_STORED_BLOCK_BYTES = 64 << 20
_ANOTHERS = "In another patient's admission"


@dataclass(frozen=True)
class Shards:
    count: int
    files: list[Location]
    join_pieces: Callable[[pa.Table], pa.Table] | None
    categories: dict[str, int]  # of the notes that were kept, as far as they are safe to name
    has_summaries: bool  # by their category
    dropped: Counter[str]  # notes, by reason
    timed: bool  # whether any note of the source has a time
    dated: set[str]  # categories whose midnights stand for dates
    unmet: set[str]  # categories that the user mapped, and no note has
    in_order: bool  # whether notes of the same time already stand in their order, as in prepared data

    def check_mapped_categories(self) -> None:
        if self.unmet:
            raise InputError(
                f"no note has the category {min(self.unmet)}; check --category against {listing(self.categories)}"
            )

    def read(self, number: int) -> pa.Table:
        """A shard's notes, sorted by admission, time (unknown last) and id."""
        notes = with_dates_restored(read_slices(self.files, number, STAMPED_NOTES), self.dated)
        return oldest_first(self.join_pieces(notes) if self.join_pieces else notes, self.in_order).combine_chunks()

    def charts(self, number: int, dropped: Counter[str] | None = None) -> pa.Table:
        """The same for tracing: each admission with one patient's notes, and with every summary named as one."""
        own = of_one_patient(notes := self.read(number))
        if dropped is not None:
            dropped[_ANOTHERS] += len(notes) - len(own)
        return with_summaries_named(own)


def gather(
    runner: Runner,
    source: Source,
    screen: Screen | None = None,
    *,
    shard_bytes: int = SHARD_BYTES,
    strict: bool = False,
) -> Shards:
    """Gather the source's notes, less those that it or `screen` leaves out, and those of no admission.

    A note in another patient's admission is left out too, or if `strict` refused.
    """
    # A packed file holds about four times its size. The count depends on the data alone, so shards resume anywhere.
    size = sum(p.file.size() * (4 if p.file.name.endswith((".gz", ".parquet")) else 1) for p in source.note_parts)
    count, parts, owners = min(max(size // shard_bytes, 2), 2048), source.note_parts, source.owners()
    runner.say(f"Reading the notes of {source.name}")
    steps = runner.map("reading", len(parts), lambda n, step: _store(source, parts[n], screen, owners, count, step))
    facts = [step.facts for step in steps]
    if not sum(fact["usable"] for fact in facts) and not (source.has_stays and any(fact["read"] for fact in facts)):
        raise InputError(f"{parts[0].file.name} {source.if_no_notes}")
    dropped, balance = Counter[str](), Counter[str]()
    for fact in facts:
        dropped.update(fact["dropped"])
        balance.update(fact["midnights"])
    if strict and dropped[_ANOTHERS]:
        raise InputError(
            f"{dropped[_ANOTHERS]:,} notes name another patient than their admission's, so they may be misfiled; "
            "mend their patient_id or admission_id, or remove them"
        )
    ids = pa.concat_tables(step.table("ids") for step in steps)["note_id"]
    refuse_repeats(ids, "note_id", "the table of notes", source.if_note_ids_repeat)
    check_admissions(pa.concat_tables(step.table("kept") for step in steps), count_notes=not source.join_pieces)
    tallies = [step.table("categories") for step in steps]
    return Shards(
        count=count,
        files=[
            step.folder / f"{n}.arrow" for step, fact in zip(steps, facts, strict=True) for n in range(fact["blocks"])
        ],
        join_pieces=source.join_pieces,
        categories=safe_counts(tallies),
        has_summaries=any(SUMMARY in tally["category"].to_pylist() for tally in tallies),
        dropped=+dropped,
        timed=any(fact["timed"] for fact in facts),
        dated=set(+balance),
        unmet=set(source.reader.own.categories).difference(*(fact["mapped"] for fact in facts)),
        in_order=bool(source.prepared),
    )


def _store(source: Source, part: Part, screen: Screen | None, owners: pa.Table | None, count: int, step: Step) -> None:
    dropped, midnights, ids = Counter[str](), Counter[str](), []
    facts = {"read": 0, "usable": 0, "blocks": 0, "timed": False}
    none = STAMPED_NOTES.empty_table()
    kept, categories = [check_notes(none, part.file.name, np.empty(0))], [_categories(none)]

    def chosen_of(notes: pa.Table) -> pa.Table:
        why = pc.coalesce(notes[LEFT_OUT], reasons(len(notes), {"No admission": notes["admission_id"].is_null()}))
        dropped.update(counts_of(why.drop_null()))
        rows, about = np.flatnonzero(why.is_null()), notes.drop_columns("text")
        facts["usable"] += len(rows)
        if screen:
            rows = rows[screen(about.take(rows), dropped)]
        if owners is not None:
            anothers = is_anothers(about.take(rows), owners)
            dropped[_ANOTHERS] += int(anothers.sum())
            rows = rows[~anothers]
        chosen = notes.select(STAMPED_NOTES.names).take(rows)
        kept.append(check_notes(chosen, part.file.name, facts["read"] + rows + 1))
        categories.append(_categories(chosen))
        return chosen

    def blocks() -> Iterator[list[pa.Table]]:
        pending, size = [], 0
        for notes in source.notes(part):
            pending.append(chosen := chosen_of(notes))
            if not source.pieces_share_ids:
                ids.extend(notes["note_id"].chunks)
            if has_any(notes, "midnight"):
                midnights.update(midnight_balance(notes))
            facts["read"] += len(notes)
            facts["timed"] |= has_any(notes, "time")
            if len(chosen) and (size := size + chosen.nbytes) >= _STORED_BLOCK_BYTES:
                yield pending
                pending, size = [], 0
        if size:
            yield pending

    for block in blocks():
        write_by_shard(pa.concat_tables(block), count, step.folder / f"{facts['blocks']}.arrow")
        facts["blocks"] += 1
    tables = {"kept": pa.concat_tables(kept), "categories": pa.concat_tables(categories)}
    step.finish(
        tables | {"ids": pa.table({"note_id": pa.chunked_array(ids, pa.string())})},
        facts | {"dropped": dropped, "midnights": midnights, "mapped": sorted(source.reader.categories)},
    )


def _categories(notes: pa.Table) -> pa.Table:
    return tally_categories(notes["category"], pc.coalesce(notes["patient_id"], notes["admission_id"]))


def shard_of(admission_id: str, count: int) -> int:
    return zlib.crc32(admission_id.encode()) % count


def write_by_shard(table: pa.Table, count: int, file: Location) -> None:
    """Store a block of rows, of which there is at least one, with a slice for each shard of admissions."""
    batch = table.combine_chunks().to_batches()[0]
    shard = np.asarray(map_distinct(batch["admission_id"], lambda id_: shard_of(id_, count), pa.int32()))
    order = np.argsort(shard, kind="stable")
    with file.writer() as stream, pa.ipc.new_file(stream, table.schema) as writer:
        for rows in np.split(order, np.searchsorted(shard[order], np.arange(1, count))):
            writer.write_batch(batch.take(rows))


def read_slices(files: Sequence[Location], number: int, schema: pa.Schema) -> pa.Table:
    """One shard's rows of every stored block."""
    slices = []
    for file in files:
        with file.open_seekable() as stream:
            slices.append(pa.ipc.open_file(stream).get_batch(number))
    return pa.Table.from_batches(slices, schema)


def map_shards(
    runner: Runner, name: str, shards: Shards, work: Callable[[pa.Table], Tables], *, gpus: int = 0
) -> Sequence[Step]:
    """Turn each shard's charts, of which there may be none, into tables."""
    return runner.map(name, shards.count, lambda number, step: step.finish(work(shards.charts(number))), gpus=gpus)
