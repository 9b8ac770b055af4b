"""A source's notes are read, a large file in many pieces at once, and each block is stored sorted by shard."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.categories import tally_categories
from clinray.records.columns import counts_of, has_any
from clinray.records.files.formats import Csv
from clinray.records.files.storage import Location
from clinray.records.files.tables import Part, refuse_repeats
from clinray.records.files.values import map_distinct
from clinray.records.limits import check_notes
from clinray.records.markup.plain_text import is_marked_up, may_hold_pictures
from clinray.records.midnights import midnight_balance
from clinray.records.placing import is_anothers
from clinray.records.schema import LEFT_OUT, REPLACES, STAMPED_NOTES, reasons
from clinray.records.sources.source import Source
from clinray.steps.steps import Step, Steps

# Takes a block of notes, counts what it drops by reason, and returns the rows to keep.
Screen = Callable[[pa.Table, Counter[str]], np.ndarray]

ANOTHERS = "In another patient's admission"
_PIECE_BYTES = _STORED_BLOCK_BYTES = 64 << 20


def read_notes(runner: Steps, source: Source, screen: Screen | None, count: int) -> Sequence[Step]:
    """A step for each file or piece, in order, with the blocks that it stored for `count` shards."""
    owners = source.owners()

    def read(name: str, parts: list[Part]) -> Sequence[Step]:
        return runner.map(name, len(parts), lambda n, step: _store(source, parts[n], screen, owners, count, step))

    pieces = source.note_parts if source.numbers_rows else _pieces(runner, source.note_parts)
    try:
        steps = read("reading", pieces)
    except InputError:
        if len(pieces) == len(source.note_parts):
            raise
        # A cut may have been wrong. And if the file is at fault, only reading it from its start tells in which row.
        steps = read("reading-whole", source.note_parts)
    _refuse_other_clocks([step.facts["clock"] for step in steps])
    hashes = np.sort(np.concatenate([step.table("hashes")["id"].to_numpy() for step in steps]))
    if (hashes[1:] == hashes[:-1]).any():
        ids = pa.concat_tables(step.table("ids") for step in steps)["note_id"]
        refuse_repeats(ids, "note_id", "the table of notes", source.if_note_ids_repeat)
    return steps


def _pieces(runner: Steps, parts: list[Part]) -> list[Part]:
    """A packed file can only be unpacked from its start, so one worker does that first."""
    packed = [n for n, part in enumerate(parts) if isinstance(part.cells, Csv) and part.file.is_packed]
    large = [n for n in packed if 2 * parts[n].file.size() > _PIECE_BYTES]

    def unpack(number: int, step: Step) -> None:
        parts[large[number]].unpack(step.folder / "unpacked")
        step.finish({})

    steps = runner.map("unpacking", len(large), unpack)
    unpacked = {n: parts[n].unpacked(step.folder / "unpacked") for n, step in zip(large, steps, strict=True)}
    return [
        piece
        for n, part in enumerate(parts)
        for piece in ([part] if n in packed and n not in large else unpacked.get(n, part).pieces(_PIECE_BYTES))
    ]


def _refuse_other_clocks(clocks: list[list[str | bool | None]]) -> None:
    """Each piece settles for itself how its times are written, so they must be held against one another."""
    orders, zones = (set(settled) - {None} for settled in zip(*clocks, strict=True))
    if len(orders) > 1:
        raise InputError("some notes' dates have the day first, and others the month; write them all alike")
    if len(zones) > 1:
        raise InputError("only some notes' times name their zone; give the others' with --timezone")


def _store(source: Source, part: Part, screen: Screen | None, owners: pa.Table | None, count: int, step: Step) -> None:
    dropped, midnights, ids = Counter[str](), Counter[str](), []
    facts = {"read": 0, "usable": 0, "blocks": 0, "timed": False, "marked": False, "revised": False}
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
            dropped[ANOTHERS] += int(anothers.sum())
            rows = rows[~anothers]
        chosen = notes.select(STAMPED_NOTES.names).take(rows)
        marked = np.zeros(len(chosen), bool) if source.prepared else is_marked_up(chosen["text"]) | source.cuts_notes
        later = marked if source.cuts_notes or not marked.any() else marked & may_hold_pictures(chosen["text"])
        kept.append(check_notes(chosen, part.file.name, facts["read"] + rows + 1, later))
        facts["marked"] |= bool(marked.any())
        facts["revised"] |= has_any(chosen, REPLACES)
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
    tables["ids"], clock = pa.table({"note_id": pa.chunked_array(ids, pa.string())}), source.reader.clock
    tables["hashes"] = pa.table({"id": pd.util.hash_array(tables["ids"]["note_id"].to_numpy(), categorize=False)})
    step.finish(
        tables,
        facts
        | {
            "clock": [clock.date_order, clock.zoned],
            "dropped": dropped,
            "midnights": midnights,
            "mapped": sorted(source.reader.categories),
        },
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
