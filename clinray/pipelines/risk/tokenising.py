"""Ray Data turns each shard of admissions into its stays' compact structure: tokens, with note offsets."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.pipelines.risk.study import Study
from clinray.pipelines.runtime.shards import Shards, gather
from clinray.pipelines.runtime.steps import Runner, Step
from clinray.records.categories import listing
from clinray.records.columns import counts_of, with_column
from clinray.records.schema import EVENTS, hours_between
from clinray.records.sources.source import Source
from clinray.records.vitals import BENCHMARK_VARIABLES
from clinray.risk.cohort.eligibility import Flow
from clinray.risk.cohort.splits import assign_splits
from clinray.risk.cohort.window import Window, mention_comfort_care
from clinray.risk.features.corpus import Corpus


@dataclass(frozen=True)
class Tokenised:
    """A study whose notes have been read. Its stays all have some, and have their `digest`."""

    study: Study
    steps: Sequence[Step]  # one for each shard
    events: pa.Table | None

    def corpus(self) -> Corpus:
        """The stays' tokens, in the study's order."""
        names, stays = ("stays", "notes", "words"), self.study.stays
        corpus = Corpus.concatenate([Corpus.from_tables({n: step.table(n) for n in names}) for step in self.steps])
        corpus = corpus.take(pc.index_in(stays["stay_id"], corpus.stays["stay_id"]).to_numpy())
        return replace(corpus, stays=stays.drop_columns("digest"), events=self.events)

    def notes(self) -> Iterator[pa.Table]:
        """Blocks of each stay's notes with their text, if they were kept."""
        ids = self.study.stays["stay_id"].combine_chunks()
        return (step.table("visible").filter(pc.field("stay_id").isin(ids)) for step in self.steps)


def tokenise(runner: Runner, source: Source, study: Study, keep: Collection[str], seed: int) -> Tokenised:
    """Gather each stay's notes, and `keep` their "tokens" (perhaps with "text" or "events") or the "notes" whole."""
    window = Window.of(study.question, study.stays)
    shards = gather(runner, source, window.screen)
    if study.split:  # New stays may not have every category yet.
        shards.check_mapped_categories()

    def tokenise_shard(number: int, step: Step) -> None:
        dropped = Counter[str]()
        notes = window.assign(shards.read(number), dropped, timed=shards.timed)
        found = pa.table({"stay_id": notes["stay_id"].unique()})
        corpus = Corpus.from_notes(found, notes, keep_text="text" in keep)
        tables = {"stays": corpus.stays.append_column("digest", pa.array(corpus.digests()))}
        if set(keep) - {"notes"}:
            flagged = tables["stays"].append_column("comfort_care", mention_comfort_care(found, notes))
            tables = corpus.to_tables() | {"stays": flagged}
        facts = {"dropped": dropped, "categories": counts_of(notes["category"])}
        step.finish(tables | ({"visible": notes} if "notes" in keep else {}), facts)

    steps = runner.map("tokenising", shards.count, tokenise_shard)
    study = with_notes(study, shards, steps)
    if study.split:
        study = replace(study, stays=assign_splits(study.stays, seed, study.flow))
    runner.say(f"{study.headline()}. Notes to read: {listing(study.categories)}")
    return Tokenised(study, steps, window_events(runner, source, study.stays) if "events" in keep else None)


def with_notes(study: Study, shards: Shards, steps: Sequence[Step]) -> Study:
    """The study less its stays without notes, and with what the steps' `stays` say of the others."""
    facts = [step.facts for step in steps]
    dropped = sum((Counter(fact["dropped"]) for fact in facts), shards.dropped)
    found = pa.concat_tables(step.table("stays") for step in steps)
    if not len(found):
        reasons = ", ".join(f"{reason.lower()}: {count:,}" for reason, count in dropped.most_common(3))
        raise InputError(f"no stay has a note to read ({reasons}); check the notes' times and admission ids")
    flow = Flow(list(study.flow.steps), study.flow.notes + dropped)
    rows = pc.index_in(study.stays["stay_id"], found["stay_id"])
    stays = flow.drop(study.stays, rows.is_null(), "No notes within the window").drop_columns("reads_summaries")
    for name in found.column_names[1:]:
        stays = with_column(stays, name, found[name].take(rows.drop_null()))
    categories = sum((Counter(fact["categories"]) for fact in facts), Counter[str]())
    return replace(study, stays=stays, flow=flow, categories=categories)


def window_events(runner: Runner, source: Source, stays: pa.Table) -> pa.Table:
    """stay_id, hours, variable and value of the benchmark's variables, up to each stay's prediction time."""
    runner.say("Reading chart and lab events")
    stays, blocks = stays.select(["stay_id", "admission_id", "start", "prediction_time"]), []
    for block in chain([EVENTS.empty_table()], source.events(BENCHMARK_VARIABLES)):
        block = block.join(stays, "admission_id", join_type="inner", use_threads=False)
        block = block.filter(pc.less_equal(block["time"], block["prediction_time"]))
        hours = hours_between(block["start"], block["time"])
        blocks.append(block.select(["stay_id", "variable", "value"]).add_column(1, "hours", hours))
    return pa.concat_tables(blocks).sort_by([(name, "ascending") for name in ("stay_id", "hours", "variable", "value")])
