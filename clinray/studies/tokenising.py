"""Each shard of admissions is turned into its stays' compact structure: tokens, with note offsets."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.categories import listing, safe_counts, tally_categories
from clinray.records.columns import look_up, with_column
from clinray.records.sources.source import Source
from clinray.risk.cohort.eligibility import Flow
from clinray.risk.cohort.measured import events_in_windows
from clinray.risk.cohort.splits import assign_splits
from clinray.risk.cohort.window import Window, mention_comfort_care
from clinray.risk.features.context import ReadNotes
from clinray.risk.features.corpus import Corpus
from clinray.risk.features.events import Events
from clinray.risk.features.runs import owners_of
from clinray.steps.reading import shard_of
from clinray.steps.shards import Shards, gather
from clinray.steps.steps import Step, Steps, Tables
from clinray.studies.study import Study
from clinray.text.clinical.lexicon import Lexicon


@dataclass(frozen=True)
class Tokenised:
    """A study whose notes have been read. Its stays all have some, and have their `digest`."""

    study: Study
    steps: Sequence[Step]  # one for each shard
    lexicon: Lexicon | None
    window: Window
    shards: Shards
    events: Events | None  # of the window's stays

    def with_split(self, seed: int) -> Self:
        flow = deepcopy(self.study.flow)
        return replace(self, study=replace(self.study, stays=assign_splits(self.study.stays, seed, flow), flow=flow))

    def corpus(self) -> Corpus:
        """The stays' tokens, in the study's order, if `keep_tokens` was the work."""
        stays, corpus = self.study.stays, Corpus.concatenate([Corpus.from_tables(step.tables()) for step in self.steps])
        corpus = corpus.take(pc.index_in(stays["stay_id"], corpus.stays["stay_id"]).to_numpy())
        return self.with_numbers(replace(corpus, stays=stays.drop_columns("digest"), lexicon=self.lexicon))

    def reading(self, ids: pa.Array | pa.ChunkedArray) -> tuple[Corpus, ReadNotes]:
        """A few stays, read again with their text."""
        window = replace(self.window, stays=self.window.stays.filter(pc.field("stay_id").isin(ids.unique())))
        admissions = window.stays["admission_id"].unique()
        numbers = sorted({shard_of(admission, self.shards.count) for admission in admissions.to_pylist()})
        notes = pa.concat_tables(self.shards.read(number, admissions) for number in numbers)
        read = ReadNotes(window.assign(notes, Counter(), timed=self.shards.timed), self.lexicon)
        stays = look_up(read.notes["stay_id"].unique(), self.study.stays, "stay_id")
        return self.with_numbers(read.corpus(stays, keep_text=True)), read

    def events_of(self, ids: pa.Array | pa.ChunkedArray) -> Events | None:
        return self.events and self.events.take(pc.index_in(ids, self.window.stays["stay_id"]).to_numpy())

    def with_numbers(self, corpus: Corpus) -> Corpus:
        return replace(
            corpus, events=self.events_of(corpus.stays["stay_id"]), covariates=self.study.question.covariates
        )

    def rows(self, name: str, stays: pa.Array | pa.ChunkedArray) -> Iterator[pa.Table]:
        """Shard by shard, these stays' rows of a table that the work gave."""
        wanted = pc.field("stay_id").isin(stays.unique())
        return (step.table(name).filter(wanted) for step in self.steps)

    def counts(self) -> Counter[str]:
        return sum((Counter(step.facts["counts"]) for step in self.steps), Counter[str]())


def keep_tokens(corpus: Corpus, read: ReadNotes) -> tuple[Tables, Mapping[str, int]]:
    return replace(corpus, stays=corpus.stays.select(["stay_id", "notes"])).to_tables(), {}


def keep_notes(corpus: Corpus, read: ReadNotes) -> tuple[Tables, Mapping[str, int]]:
    return {"visible": read.notes}, {}


# Takes a shard's corpus and the notes that it was read from. Gives further tables, and facts that add up.
ShardWork = Callable[[Corpus, ReadNotes], tuple[Tables, Mapping[str, int]]]


def tokenise(
    runner: Steps,
    source: Source,
    study: Study,
    reads: Collection[str],
    lexicon: Lexicon | None,
    work: ShardWork,
    gpus: int = 0,
    *,
    predicts: bool = False,
) -> Tokenised:
    """Gather each stay's notes, and have `work` done on each shard's corpus, in the one pass that reads its text.

    `reads` is what the models read, if any: "tokens", "text" or "events". With a `lexicon`, context is read too.
    """
    window, stays = Window.of(study.question, study.stays), study.stays.drop_columns("reads_summaries")
    shards = gather(runner, source, window.screen, strict=True)
    if not predicts:  # New stays may not have every category yet.
        shards.check_mapped_categories()
    if study.measured:
        runner.say("Reading the events")
    events = (
        events_in_windows(study.measured, stays, study.question, source.reader.left_out) if study.measured else None
    )
    if events and not len(events.values):
        reasons = ", ".join(
            f"{reason.lower()}: {count:,}"
            for reason, count in source.left_out().most_common()
            if reason.startswith("Events")
        )
        raise InputError(
            f"no stay has an event to read ({reasons or 'there are none'}); check the events' times and ids"
        )
    # The workers get the events only if they are to predict, and never the tables that those came from.
    begun = Tokenised(replace(study, measured=[]), [], lexicon, window, shards, events if predicts else None)

    def tokenise_shard(number: int, step: Step) -> None:
        notes = window.assign(shards.read(number), dropped := Counter[str](), timed=shards.timed)
        read, ids = ReadNotes(notes, lexicon), notes["stay_id"].unique()
        corpus = read.corpus(look_up(ids, stays, "stay_id"), keep_text="text" in reads)
        found = corpus.stays.select(["stay_id", "notes", "words"]).append_column("digest", pa.array(corpus.digests()))
        if reads:
            found = found.append_column("comfort_care", mention_comfort_care(found, notes))
        tables, counts = work(begun.with_numbers(corpus), read)
        patients = corpus.stays["patient_id"].take(owners_of(corpus.stay_offsets))
        own = {"found": found, "categories": tally_categories(notes["category"], patients)}
        step.finish({**tables, **own}, {"dropped": dropped, "counts": counts})

    steps = runner.map("tokenising", shards.count, tokenise_shard, gpus=gpus)
    study = _with_notes(study, source, shards, steps)
    runner.say(f"{study.headline()}. Notes to read: {listing(study.categories)}")
    return replace(begun, study=study, steps=steps, events=events)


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
