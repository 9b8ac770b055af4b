"""Ray Data turns each shard of admissions into its stays' compact structure: tokens, with note offsets."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.pipelines.risk.study import Study
from clinray.pipelines.runtime.shards import Shards, gather
from clinray.pipelines.runtime.steps import Runner, Step, Tables
from clinray.records.categories import listing, safe_counts, tally_categories
from clinray.records.columns import look_up, with_column
from clinray.records.schema import EVENTS, hours_between
from clinray.records.sources.source import Source
from clinray.records.vitals import BENCHMARK_VARIABLES
from clinray.risk.cohort.eligibility import Flow
from clinray.risk.cohort.splits import assign_splits
from clinray.risk.cohort.window import Window, mention_comfort_care
from clinray.risk.features.context import ReadNotes
from clinray.risk.features.corpus import Corpus, owners_of
from clinray.text.clinical.lexicon import Lexicon


@dataclass(frozen=True)
class Tokenised:
    """A study whose notes have been read. Its stays all have some, and have their `digest`."""

    study: Study
    steps: Sequence[Step]  # one for each shard
    events: pa.Table | None
    lexicon: Lexicon | None

    def with_split(self, seed: int) -> Self:
        flow = deepcopy(self.study.flow)
        return replace(self, study=replace(self.study, stays=assign_splits(self.study.stays, seed, flow), flow=flow))

    def corpus(self) -> Corpus:
        """The stays' tokens, in the study's order, if `keep_tokens` was the work."""
        stays, corpus = self.study.stays, Corpus.concatenate([Corpus.from_tables(step.tables()) for step in self.steps])
        corpus = corpus.take(pc.index_in(stays["stay_id"], corpus.stays["stay_id"]).to_numpy())
        events = _of(self.events, stays["stay_id"])
        return replace(corpus, stays=stays.drop_columns("digest"), events=events, lexicon=self.lexicon)

    def rows(self, name: str, stays: pa.Array | pa.ChunkedArray) -> Iterator[pa.Table]:
        """Shard by shard, these stays' rows of a table that the work gave."""
        wanted = pc.field("stay_id").isin(stays.unique())
        return (step.table(name).filter(wanted) for step in self.steps)

    def counts(self) -> Counter[str]:
        return sum((Counter(step.facts["counts"]) for step in self.steps), Counter[str]())


def keep_tokens(corpus: Corpus, read: ReadNotes) -> tuple[Tables, Mapping[str, int]]:
    return replace(corpus, stays=corpus.stays.select(["stay_id", "notes"]), events=None).to_tables(), {}


def keep_notes(corpus: Corpus, read: ReadNotes) -> tuple[Tables, Mapping[str, int]]:
    return {"visible": read.notes}, {}


# Takes a shard's corpus and the notes that it was read from. Gives further tables, and facts that add up.
ShardWork = Callable[[Corpus, ReadNotes], tuple[Tables, Mapping[str, int]]]


def tokenise(
    runner: Runner,
    source: Source,
    study: Study,
    reads: Collection[str],
    lexicon: Lexicon | None,
    work: ShardWork,
    gpus: int = 0,
) -> Tokenised:
    """Gather each stay's notes, and have `work` done on each shard's corpus, in the one pass that reads its text.

    `reads` is what the models read, if any: "tokens", "text" or "events". With a `lexicon`, context is read too.
    """
    window, stays = Window.of(study.question, study.stays), study.stays.drop_columns("reads_summaries")
    shards = gather(runner, source, window.screen, strict=True)
    if study.split:  # New stays may not have every category yet.
        shards.check_mapped_categories()
    events = window_events(runner, source, stays) if "events" in reads else None

    def tokenise_shard(number: int, step: Step) -> None:
        notes = window.assign(shards.read(number), dropped := Counter[str](), timed=shards.timed)
        read, ids = ReadNotes(notes, lexicon), notes["stay_id"].unique()
        corpus = read.corpus(look_up(ids, stays, "stay_id"), keep_text="text" in reads)
        found = corpus.stays.select(["stay_id", "notes", "words"]).append_column("digest", pa.array(corpus.digests()))
        if reads:
            found = found.append_column("comfort_care", mention_comfort_care(found, notes))
        tables, counts = work(replace(corpus, events=_of(events, ids)), read)
        patients = corpus.stays["patient_id"].take(owners_of(corpus.stay_offsets))
        own = {"found": found, "categories": tally_categories(notes["category"], patients)}
        step.finish({**tables, **own}, {"dropped": dropped, "counts": counts})

    steps = runner.map("tokenising", shards.count, tokenise_shard, gpus=gpus)
    study = _with_notes(study, source, shards, steps)
    runner.say(f"{study.headline()}. Notes to read: {listing(study.categories)}")
    return Tokenised(study, steps, events, lexicon)


def _of(events: pa.Table | None, stays: pa.Array | pa.ChunkedArray) -> pa.Table | None:
    return None if events is None else events.filter(pc.is_in(events["stay_id"], stays.unique()))


def _with_notes(study: Study, source: Source, shards: Shards, steps: Sequence[Step]) -> Study:
    """The study less its stays without notes, and with what the steps `found` of the others."""
    dropped = sum((Counter(step.facts["dropped"]) for step in steps), shards.dropped)
    found = pa.concat_tables(step.table("found") for step in steps)
    if not len(found):
        reasons = ", ".join(f"{reason.lower()}: {count:,}" for reason, count in dropped.most_common(3))
        raise InputError(f"no stay has a note to read ({reasons}); check the notes' times and admission ids")
    flow = Flow(list(study.flow.steps), study.flow.notes + dropped, study.flow.other | source.left_out())
    rows = pc.index_in(study.stays["stay_id"], found["stay_id"])
    stays = flow.drop(study.stays, rows.is_null(), "No notes within the window").drop_columns("reads_summaries")
    for name in found.column_names[1:]:
        stays = with_column(stays, name, found[name].take(rows.drop_null()))
    categories = safe_counts(step.table("categories") for step in steps)
    return replace(study, stays=stays, flow=flow, categories=categories)


def window_events(runner: Runner, source: Source, stays: pa.Table) -> pa.Table:
    """stay_id, hours, variable and value of the benchmark's variables, up to each stay's prediction time."""
    runner.say("Reading chart and lab events")
    stays, blocks = stays.select(["stay_id", "admission_id", "start", "prediction_time"]), []
    for block in chain([EVENTS.empty_table()], source.events(BENCHMARK_VARIABLES)):
        block = block.append_column("row", pa.array(np.arange(size := len(block))))
        block = block.join(stays, "admission_id", join_type="inner", use_threads=False)
        block = block.filter(pc.less_equal(block["time"], block["prediction_time"]))
        source.reader.left_out["Events in no stay's window"] += size - len(block["row"].unique())
        numbers = pc.match_substring_regex(block["value"], r"^\s*[-+]?\.?\d").fill_null(False)
        source.reader.left_out["Events whose value is not a number"] += pc.sum(pc.invert(numbers), min_count=0).as_py()
        hours = hours_between(block["start"], block["time"])
        blocks.append(block.select(["stay_id", "variable", "value"]).add_column(1, "hours", hours))
    return pa.concat_tables(blocks).sort_by([(name, "ascending") for name in ("stay_id", "hours", "variable", "value")])
