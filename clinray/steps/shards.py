"""Notes, streamed from the source and gathered into shards of whole admissions.

Each file is read once, in blocks, and each block is stored sorted by shard; a shard is then its slice of every stored
block. Ray's own shuffle would hold all the text in its object store, and start over if a node were lost.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.categories import listing, safe_counts
from clinray.records.closing_notes.summaries import with_summaries_named
from clinray.records.files.storage import Location
from clinray.records.limits import check_admissions, check_notes
from clinray.records.markup.plain_text import with_plain_text
from clinray.records.midnights import with_dates_restored
from clinray.records.placing import of_one_patient
from clinray.records.revisions import REPLACED, latest_versions
from clinray.records.schema import REPLACES, STAMPED_NOTES, SUMMARY, oldest_first
from clinray.records.sources.source import Source
from clinray.steps.reading import ANOTHERS, Screen, read_notes
from clinray.steps.steps import CONVERTED, CONVERTING, Step, Steps, Tables

SHARD_BYTES = 64 << 20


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
    revised: bool = False  # whether any note may replace another
    plain: Sequence[Step] = ()  # where some notes were not plain text: each shard's `notes`, and those `converted`

    def check_mapped_categories(self) -> None:
        if self.unmet:
            raise InputError(
                f"no note has the category {min(self.unmet)}; check --category against {listing(self.categories)}"
            )

    def read(self, number: int, admissions: pa.Array | None = None) -> pa.Table:
        """A shard's notes, or those of some of its admissions, sorted by admission, time (unknown last) and id."""
        notes = self.plain[number].table("notes") if self.plain else read_slices(self.files, number, STAMPED_NOTES)
        notes = notes if admissions is None else notes.filter(pc.field("admission_id").isin(admissions))
        if self.plain:
            return notes
        notes = with_dates_restored(notes, self.dated)
        return oldest_first(self.join_pieces(notes) if self.join_pieces else notes, self.in_order).combine_chunks()

    def charts(self, number: int, dropped: Counter[str] | None = None) -> pa.Table:
        """The same for tracing: each admission with one patient's notes, and with every summary named as one."""
        every = self.read(number)
        own = of_one_patient(notes := (latest_versions(every) if self.revised else every).drop_columns(REPLACES))
        if dropped is not None:
            dropped[REPLACED] += len(every) - len(notes)
            dropped[ANOTHERS] += len(notes) - len(own)
        return with_summaries_named(own)


def gather(
    runner: Steps,
    source: Source,
    screen: Screen | None = None,
    *,
    shard_bytes: int = SHARD_BYTES,
    strict: bool = False,
) -> Shards:
    """Gather the source's notes, less those that it or `screen` leaves out, and those of no admission.

    A note in another patient's admission is left out too, or if `strict` refused.
    """
    # The count depends on the data alone, so shards resume anywhere.
    size = sum(part.size for part in source.note_parts)
    count, parts = min(max(size // shard_bytes, 2), 2048), source.note_parts
    runner.say(f"Reading the notes of {source.name}")
    steps = read_notes(runner, source, screen, count)
    facts = [step.facts for step in steps]
    if not sum(fact["usable"] for fact in facts) and not (source.has_stays and any(fact["read"] for fact in facts)):
        raise InputError(f"{parts[0].file.name} {source.if_no_notes}")
    dropped, balance = Counter[str](), Counter[str]()
    for fact in facts:
        dropped.update(fact["dropped"])
        balance.update(fact["midnights"])
    if strict and dropped[ANOTHERS]:
        raise InputError(
            f"{dropped[ANOTHERS]:,} notes name another patient than their admission's, so they may be misfiled; "
            "mend their patient_id or admission_id, or remove them"
        )
    check_admissions(pa.concat_tables(step.table("kept") for step in steps), count_notes=not source.join_pieces)
    tallies = [step.table("categories") for step in steps]
    shards = Shards(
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
        revised=source.has_revisions or any(fact["revised"] for fact in facts),
    )

    def convert(number: int, step: Step) -> None:
        notes, converted = with_plain_text(shards.read(number))
        check_notes(notes, parts[0].file.name, None)
        step.finish({"notes": notes, CONVERTED: converted})

    return (
        replace(shards, plain=runner.map(CONVERTING, count, convert))
        if any(fact["marked"] for fact in facts)
        else shards
    )


def read_slices(files: Sequence[Location], number: int, schema: pa.Schema) -> pa.Table:
    """One shard's rows of every stored block."""
    slices = []
    for file in files:
        with file.open_seekable() as stream:
            slices.append(pa.ipc.open_file(stream).get_batch(number))
    return pa.Table.from_batches(slices, schema)


def map_shards(
    runner: Steps, name: str, shards: Shards, work: Callable[[pa.Table], Tables], *, gpus: int = 0
) -> Sequence[Step]:
    """Turn each shard's charts, of which there may be none, into tables."""
    return runner.map(name, shards.count, lambda number, step: step.finish(work(shards.charts(number))), gpus=gpus)
