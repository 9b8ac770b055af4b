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

from clinray.errors import InputError
from clinray.pipelines.runtime.steps import Runner, Step, Tables
from clinray.records.categories import listing
from clinray.records.columns import counts_of
from clinray.records.files.storage import Location
from clinray.records.files.tables import Part, refuse_repeats
from clinray.records.files.values import map_distinct
from clinray.records.limits import check_admissions, check_notes
from clinray.records.schema import NOTES
from clinray.records.sources.source import Source

# Takes a block of notes, counts what it drops by reason, and returns the rows to keep.
Screen = Callable[[pa.Table, Counter[str]], np.ndarray]

SHARD_BYTES = 64 << 20
_STORED_BLOCK_BYTES = 64 << 20


@dataclass(frozen=True)
class Shards:
    count: int
    files: list[Location]
    join_pieces: Callable[[pa.Table], pa.Table] | None
    categories: Counter[str]  # of the notes that were kept
    dropped: Counter[str]  # notes, by reason
    timed: bool  # whether any note of the source has a time
    unmet: set[str]  # categories that the user mapped, and no note has

    def check_mapped_categories(self) -> None:
        if self.unmet:
            raise InputError(
                f"no note has the category {min(self.unmet)}; check --category against {listing(self.categories)}"
            )

    def read(self, number: int) -> pa.Table:
        """A shard's notes, sorted by admission, time (unknown last) and then their order in the source."""
        notes = read_slices(self.files, number, NOTES)
        if self.join_pieces:
            notes = self.join_pieces(notes)
        return notes.sort_by([("admission_id", "ascending"), ("time", "ascending")]).combine_chunks()


def gather(runner: Runner, source: Source, screen: Screen | None = None, *, shard_bytes: int = SHARD_BYTES) -> Shards:
    """Gather the source's notes, less retracted ones, those of no admission and those that `screen` drops."""
    # A packed file holds about four times its size. The count depends on the data alone, so shards resume anywhere.
    size = sum(p.file.size() * (4 if p.file.name.endswith((".gz", ".parquet")) else 1) for p in source.note_parts)
    count = min(max(size // shard_bytes, 2), 2048)
    runner.say(f"Reading the notes of {source.name}")
    steps = runner.map(
        "reading",
        len(source.note_parts),
        lambda n, step: _store(source, source.note_parts[n], screen, count, step),
    )
    facts = [step.facts for step in steps]
    if not sum(fact["read"] for fact in facts):
        raise InputError(f"{source.note_parts[0].file.name} has a header but no notes; check --data")
    unmet = set(source.reader.options.categories).difference(*(fact["mapped"] for fact in facts))
    categories = sum((Counter(fact["categories"]) for fact in facts), Counter[str]())
    kept = pa.concat_tables(step.table("kept") for step in steps)
    ids = pa.concat_tables(step.table("ids") for step in steps)["note_id"]
    refuse_repeats(ids, "note_id", "the table of notes", source.if_note_ids_repeat)
    check_admissions(kept, count_notes=not source.join_pieces)
    files = [step.folder / f"{n}.arrow" for step, fact in zip(steps, facts, strict=True) for n in range(fact["blocks"])]
    dropped = sum((Counter(fact["dropped"]) for fact in facts), Counter[str]())
    return Shards(count, files, source.join_pieces, categories, dropped, any(fact["timed"] for fact in facts), unmet)


def _store(source: Source, part: Part, screen: Screen | None, count: int, step: Step) -> None:
    dropped, categories, ids, kept = Counter[str](), Counter[str](), [], []
    facts = {"read": 0, "blocks": 0, "timed": False}

    def blocks() -> Iterator[list[pa.Table]]:
        pending, size = [], 0
        for notes in source.notes(part):
            retracted = np.asarray(notes["retracted"].fill_null(False))
            loose = np.asarray(notes["admission_id"].is_null())
            dropped.update({"Retracted": int(retracted.sum()), "No admission": int((loose & ~retracted).sum())})
            rows = np.flatnonzero(~retracted & ~loose)
            if screen:
                rows = rows[screen(notes.drop_columns("text").take(rows), dropped)]
            chosen = notes.select(NOTES.names).take(rows)
            kept.append(check_notes(chosen, part.file.name, facts["read"] + rows + 1))
            categories.update(counts_of(chosen["category"]))
            if not source.pieces_share_ids:
                ids.extend(notes["note_id"].chunks)
            facts["read"] += len(notes)
            facts["timed"] |= notes["time"].null_count < len(notes)
            pending.append(chosen)
            if len(chosen) and (size := size + chosen.nbytes) >= _STORED_BLOCK_BYTES:
                yield pending
                pending, size = [], 0
        if size:
            yield pending

    for block in blocks():
        write_by_shard(pa.concat_tables(block), count, step.folder / f"{facts['blocks']}.arrow")
        facts["blocks"] += 1
    sizes = pa.concat_tables(kept or [check_notes(NOTES.empty_table(), part.file.name, np.empty(0))])
    step.finish(
        {"ids": pa.table({"note_id": pa.chunked_array(ids, pa.string())}), "kept": sizes},
        facts | {"dropped": dropped, "categories": categories, "mapped": sorted(source.reader.categories)},
    )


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
    """Turn each shard's notes, of which there may be none, into tables."""
    return runner.map(name, shards.count, lambda number, step: step.finish(work(shards.read(number))), gpus=gpus)
