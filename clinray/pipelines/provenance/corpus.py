"""The charts whose summaries are traced or audited, with their events and drafts, as a worker reads them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from clinray.auditing.drafts import read_drafts, with_drafts
from clinray.errors import InputError
from clinray.options.provenance import SummaryOptions
from clinray.pipelines.provenance.inputs import SHARD_BYTES, only_admissions
from clinray.pipelines.runtime.job import Job
from clinray.provenance.settings import NO_ENCODER
from clinray.records.categories import listing
from clinray.records.files import values
from clinray.records.files.storage import Location
from clinray.records.schema import EVENTS, conform
from clinray.records.sources.source import Source
from clinray.steps.steps import CONVERTED, CONVERTING

if TYPE_CHECKING:
    from clinray.pipelines.runtime.runner import Runner
    from clinray.steps.shards import Shards
    from clinray.steps.steps import Step

_BLOCK_BYTES = 128 << 20
_SMALL_BYTES = 4 << 20  # A file of drafts up to this size is read, and so refused, before Ray starts.
_LISTED = ["admission_id", "note_id", "group"]


@dataclass(frozen=True)
class Selection:
    """What the user asked for."""

    admissions: pa.Array | None = None  # if not all
    drafts: Callable[[], tuple[pa.Table, pa.Table]] | None = None  # reads them, as `read_drafts` does


def select(source: Source, options: SummaryOptions) -> Selection:
    admissions = None
    if options.admissions:
        names = [name.strip() for name in options.admissions.split(",") if name.strip()]
        admissions = pa.array(names, pa.string()).unique()
    if not options.summaries:
        return Selection(admissions)
    where, reader = Location.of(options.summaries), source.reader
    reader.open(where, dict.fromkeys(["admission_id", "text"], values.strings))

    def read() -> tuple[pa.Table, pa.Table]:
        drafts, converted = read_drafts(where, reader)
        return of_admissions(drafts, admissions), of_admissions(converted, admissions)

    if sum(file.size() for file in where.files()) > _SMALL_BYTES:
        return Selection(admissions, read)
    drafts = read()
    return Selection(admissions, lambda: drafts)


def of_admissions(table: pa.Table, admissions: pa.Array | None) -> pa.Table:
    return table if admissions is None else table.filter(pc.is_in(table["admission_id"], admissions))


@dataclass(frozen=True)
class Stored:
    """A table that has been stored by shard."""

    files: list[Location]
    schema: pa.Schema

    def read(self, shard: int) -> pa.Table:
        from clinray.steps.shards import read_slices

        return read_slices(self.files, shard, self.schema)


def store(
    runner: "Runner", name: str, count: int, blocks: Callable[[dict[str, Any]], Iterable[pa.Table]]
) -> tuple[Stored, dict[str, Any]]:
    """Have a worker store at least one block of rows. `blocks` may add to a dict of facts, which comes back."""
    from clinray.steps.reading import write_by_shard

    def write(number: int, step: "Step") -> None:
        facts: dict[str, Any] = {"files": 0}
        pending, size = [], 0
        for block in chain(blocks(facts), [None]):
            if block is not None:
                pending.append(block)
                size, schema = size + block.nbytes, block.schema
            if (block is None or size >= _BLOCK_BYTES) and any(map(len, pending)):
                write_by_shard(pa.concat_tables(pending), count, step.folder / f"{facts['files']}.arrow")
                pending, size, facts["files"] = [], 0, facts["files"] + 1
        step.finish({"empty": schema.empty_table()}, facts)

    (step,) = runner.map(name, 1, write)
    files = [step.folder / f"{number}.arrow" for number in range(step.facts["files"])]
    return Stored(files, step.table("empty").schema), step.facts


class Piece(NamedTuple):
    """One step's work: every so many admissions of a shard."""

    shard: int
    part: int = 0
    parts: int = 1


class Charts(NamedTuple):
    notes: pa.Table  # with any drafts in place of the summaries
    events: pa.Table
    drafts: pa.Table | None
    dropped: Counter[str]  # notes, by reason; a shard's are counted in its first piece


@dataclass(frozen=True)
class Corpus:
    shards: "Shards"
    admissions: pa.Array | None  # if not all
    events: Stored
    drafts: Stored | None
    left_out: Counter[str]  # of the events

    def read(self, piece: Piece) -> Charts:
        notes = of_admissions(self.shards.charts(piece.shard, dropped := Counter[str]()), self.admissions)
        drafts = None if self.drafts is None else self.drafts.read(piece.shard)
        notes = notes if drafts is None else with_drafts(notes, drafts)
        if piece.parts > 1:
            own = sorted(notes["admission_id"].unique().to_pylist())[piece.part :: piece.parts]
            notes = of_admissions(notes, pa.array(own, pa.string()))
        events = of_admissions(self.events.read(piece.shard), notes["admission_id"].unique())
        return Charts(notes, events, drafts, Counter() if piece.part else dropped)


def gather_corpus(job: Job, selection: Selection, encoder: str = NO_ENCODER) -> tuple[Corpus, pa.Table | None]:
    """Also returns the ids and groups of the drafts, if there are any."""
    from clinray.steps.shards import gather

    runner, admissions, read, listed, drafts = job.runner, selection.admissions, selection.drafts, None, None
    if read:

        def listing_them(_: int, step: "Step") -> None:
            drafts, converted = read()
            step.finish({"drafts": drafts.select(_LISTED), CONVERTED: converted})

        (step,) = runner.map(f"{CONVERTING} drafts", 1, listing_them)
        listed = step.table("drafts")
        admissions = listed["admission_id"].unique() if admissions is None else admissions
    shards = gather(runner, job.source, only_admissions(admissions, encoder), shard_bytes=SHARD_BYTES)
    shards.check_mapped_categories()
    _check_summaries(job, selection, shards)
    if read:
        drafts, _ = store(runner, "drafts", shards.count, lambda facts: [read()[0]])
    events, left_out = _gather_events(runner, job.source, shards.count, admissions)
    return Corpus(shards, admissions, events, drafts, left_out), listed


def _check_summaries(job: Job, selection: Selection, shards: "Shards") -> None:
    """Under another name, the chart's own summary would not be traced, or would vouch for a draft that repeats it."""
    remedy = 'name their category, as in --category "Discharge summary=DS"'
    if shards.has_summaries or not shards.categories:
        return
    if selection.drafts is None and selection.admissions is None:
        raise InputError(f"no note is a discharge summary (there are {listing(shards.categories)}); {remedy}")
    if selection.drafts is not None:
        job.say(f"All of these are sources: {listing(shards.categories)}. If some are discharge summaries, {remedy}")


def _gather_events(
    runner: "Runner", source: Source, count: int, admissions: pa.Array | None
) -> tuple[Stored, Counter[str]]:
    if not source.event_files():
        return Stored([], EVENTS), Counter()
    source.files += source.event_files()

    def blocks(facts: dict[str, Any]) -> Iterator[pa.Table]:
        before = Counter(source.reader.left_out)
        yield EVENTS.empty_table()
        for block in source.events():
            source.reader.left_out["Events of no admission"] += block["admission_id"].null_count
            yield of_admissions(conform(block, EVENTS).filter(pc.field("admission_id").is_valid()), admissions)
        facts["left_out"] = source.reader.left_out - before

    runner.say("Reading lab results and medications")
    events, facts = store(runner, "events", count, blocks)
    return events, Counter(facts["left_out"])
