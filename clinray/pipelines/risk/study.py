"""From a source to a cohort of tokenised stays: the first half of every job that predicts outcomes."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.options.risk import LabelledOptions, PrepareOptions
from clinray.pipelines.runtime.job import Job
from clinray.records.categories import listing, safe_counts
from clinray.records.columns import counts_of, has_any, look_up, with_column
from clinray.records.files.storage import Location
from clinray.records.labels import labelled_stays
from clinray.records.schema import EVENTS, hours_between
from clinray.records.sources.listfiles import find_list_files
from clinray.records.sources.source import Source
from clinray.records.vitals import BENCHMARK_VARIABLES
from clinray.risk.cohort import splits
from clinray.risk.cohort.eligibility import Flow, classes_of, eligible_stays, is_binary
from clinray.risk.tasks import TASKS, Question

if TYPE_CHECKING:
    from clinray.pipelines.runtime.steps import Step, Tables
    from clinray.risk.features.corpus import Corpus


@dataclass
class Study:
    """Build it with `plan`, which needs no Ray and reads no notes. Then begin the job, and call `read_notes`."""

    job: Job
    question: Question
    stays: pa.Table
    flow: Flow
    reads: Collection[str]  # what the models read, if there are any: "tokens", "text", "events"
    own_times: bool  # whether the data gave prediction times, rather than leaving them to the window
    split: str = ""  # how the patients were split, as a sentence
    categories: Counter[str] = field(default_factory=Counter)  # the notes to read, so that a user can spot a leak
    _shards: Sequence["Step"] = field(default=(), repr=False)

    @classmethod
    def plan(cls, job: Job, reads: Collection[str] = (), trained_for: Question | None = None) -> "Study":
        """`trained_for` is the question of a model that is to predict; otherwise the options decide it."""
        source, options, flow = job.source, job.options, Flow()
        assert isinstance(options, LabelledOptions)
        labels = Location.of(options.labels) if options.labels else source.label_files()
        if prepared := source.prepared:
            flow = Flow(prepared["flow"], Counter(prepared["notes"]))
        if labels:
            stays, unmatched = labelled_stays(source, labels)
            flow.count("All rows of labels", 0, len(stays) + unmatched)
            flow.count("Not in the data", unmatched, len(stays))
        else:
            stays = source.stays()
        own_labels = not source.records_deaths or bool(labels and not find_list_files(labels)) or not is_binary(stays)
        own_times = prepared["own_times"] if prepared else has_any(stays, "prediction_time")
        question = _question(trained_for or options, prepared, own_labels)
        if trained_for and question.task == "label" and not labels and not source.has_users_labels:
            # Deaths are not what this model predicts.
            stays = with_column(stays, "label", pa.nulls(len(stays), pa.int64()))
        variables = () if labels or prepared else TASKS[question.task].variables
        events = _events(source, variables, stays, question.task, needed=not trained_for) if variables else None
        if "events" in reads:
            _require_events(source, BENCHMARK_VARIABLES, "a model of chart and lab events")
        job.check_columns()  # before a mistyped one is felt as a missing outcome
        stays = eligible_stays(stays, question, events, flow, training=not trained_for)
        study = cls(job, question, stays, flow, reads, own_times)
        if isinstance(options, PrepareOptions):
            study._plan_split(options)
        return study

    def _plan_split(self, options: PrepareOptions) -> None:
        source, stays = self.job.source, self.stays
        if options.split_after:
            stays = splits.split_by_date(stays, options.split_after, self.flow)
            self.split = f"Split by date: tested on patients first seen after {options.split_after}"
        elif source.prepared:
            self.split = source.prepared["split"]
        elif not has_any(stays, "split"):
            self.split = "Split at random by patient, stratified by outcome"
        elif source.benchmark_split:
            both = splits.VAL in source.benchmark_split and self.question.protocol != "paper"
            self.split = "Split by the benchmark's testset.csv" + " and valset.csv" * both
        else:
            self.split = "Split as the data gives it"
        splits.check_given_split(stays)
        if self.question.protocol == "paper" and has_any(stays, "split") and not source.prepared:
            stays = with_column(stays, "split", pc.replace_substring(stays["split"], splits.VAL, splits.TRAIN))
            self.split += ", with a random fifth of the other patients for validation"
        self.stays = stays

    def read_notes(self, keep_notes: bool = False) -> None:
        """Gather and tokenise each stay's notes. Stays without any are dropped, and the rest get their `digest`."""
        from clinray.pipelines.risk.tokenising import tokenise

        job, flow = self.job, self.flow
        keep = {*self.reads, *["tokens"] * bool(self.reads), *["notes"] * keep_notes}
        self._shards, dropped = tokenise(job, self.question, self.stays, keep)
        flow.notes += dropped
        found = pa.concat_tables(step.table("stays") for step in self._shards)
        if not len(found):
            reasons = ", ".join(f"{reason.lower()}: {count:,}" for reason, count in dropped.most_common(3))
            raise InputError(f"no stay has a note to read ({reasons}); check the notes' times and admission ids")
        rows = pc.index_in(self.stays["stay_id"], found["stay_id"])
        stays = flow.drop(self.stays, rows.is_null(), "No notes within the window").drop_columns("reads_summaries")
        for name in found.column_names[1:]:
            stays = with_column(stays, name, found[name].take(rows.drop_null()))
        self.stays = splits.assign_splits(stays, job.options.seed, flow) if self.split else stays
        self.categories = sum((Counter(step.facts["categories"]) for step in self._shards), Counter[str]())
        job.say(f"{self.headline()}. Notes to read: {listing(self.categories)}")

    def corpus(self) -> "Corpus":
        """The stays' tokens, in the order of `stays`."""
        from clinray.risk.features.corpus import Corpus

        names = ("stays", "notes", "words")
        corpus = Corpus.concatenate([Corpus.from_tables({n: step.table(n) for n in names}) for step in self._shards])
        corpus = corpus.take(pc.index_in(self.stays["stay_id"], corpus.stays["stay_id"]).to_numpy())
        stays = self.stays.drop_columns("digest")
        return replace(corpus, stays=stays, events=self.window_events() if "events" in self.reads else None)

    def notes(self) -> Iterator[pa.Table]:
        """Blocks of each stay's notes with their text, if `read_notes` kept them."""
        ids = self.stays["stay_id"].combine_chunks()
        return (step.table("visible").filter(pc.field("stay_id").isin(ids)) for step in self._shards)

    def map_corpora(self, name: str, whole: "Corpus", work: Callable[["Corpus"], "Tables"]) -> Sequence["Step"]:
        """Turn each shard of the `whole` corpus, with its text, into tables. `read_notes` must have kept the notes."""
        from clinray.pipelines.runtime.steps import map_steps
        from clinray.risk.features.corpus import Corpus

        stays, events = whole.stays, whole.events
        ours = pc.field("stay_id").isin(stays["stay_id"].combine_chunks())
        shards = [step for step in self._shards if len(step.table("stays").filter(ours))]

        def do(number: int, step: "Step") -> None:
            notes = shards[number].table("visible").filter(ours)
            ids = notes["stay_id"].unique()
            corpus = Corpus.from_notes(look_up(ids, stays, "stay_id"), notes, keep_text=True)
            own_events = None if events is None else events.filter(pc.field("stay_id").isin(ids))
            step.finish(work(replace(corpus, events=own_events)))

        return map_steps(self.job, name, len(shards), do)

    def window_events(self) -> pa.Table:
        """stay_id, hours, variable and value of the benchmark's variables, up to each stay's prediction time."""
        self.job.say("Reading chart and lab events")
        stays, blocks = self.stays.select(["stay_id", "admission_id", "start", "prediction_time"]), []
        for block in chain([EVENTS.empty_table()], self.job.source.events(BENCHMARK_VARIABLES)):
            block = block.join(stays, "admission_id", join_type="inner", use_threads=False)
            block = block.filter(pc.less_equal(block["time"], block["prediction_time"]))
            hours = hours_between(block["start"], block["time"])
            blocks.append(block.select(["stay_id", "variable", "value"]).add_column(1, "hours", hours))
        return pa.concat_tables(blocks).sort_by(
            [(name, "ascending") for name in ("stay_id", "hours", "variable", "value")]
        )

    @property
    def classes(self) -> list[Any]:
        return classes_of(self.stays["label"])

    def check_classes(self) -> None:
        splits.check_classes(self.stays, self.classes)

    def headline(self) -> str:
        stays, classes = self.stays, self.classes
        line = f"{len(stays):,} stays of {len(stays['patient_id'].unique()):,} patients"
        if len(classes) > 2:
            return f"{line}, in {len(classes)} classes"
        if not classes or (len(classes) == 1 and classes != [0] and classes != [1]):
            return line
        positive = 1 if set(classes) <= {0, 1} else classes[-1]
        outcome = {"mortality": "deaths", "aki": "with kidney injury"}.get(self.question.task, f"with label {positive}")
        return f"{line}, {pc.sum(pc.equal(stays['label'], positive)).as_py():,} {outcome}"

    def split_sizes(self) -> dict[str, int]:
        sizes = counts_of(self.stays["split"])
        return {side: sizes[side] for side in splits.SPLITS}

    def split_line(self) -> str:
        return f"{self.split}: {', '.join(f'{size:,} {side}' for side, size in self.split_sizes().items())}"

    def _notes_read(self) -> str:
        if self.own_times:
            return "Notes up to each stay's prediction time"
        if has_any(self.stays, "prediction_time"):
            return f"Notes from the first {self.question.window_hours:g} hours"
        return "Every note"

    def description(self) -> dict[str, Any]:
        """What metrics.json and cohort.json say of the study. It holds no ids."""
        source = self.job.source
        cohort = {"stays": len(self.stays), "patients": len(self.stays["patient_id"].unique()), "flow": self.flow.steps}
        return {
            "job": self.job.name,
            "source": source.prepared["source"] if source.prepared else source.name,
            "synthetic": source.synthetic,
            **asdict(self.question),
            "own_times": self.own_times,
            "notes_read": self._notes_read(),
            "split": self.split,
            "cohort": cohort
            | {"notes": dict(self.flow.notes.most_common()), "categories": safe_counts(self.categories)},
        }


def _question(asked: Any, prepared: dict[str, Any] | None, own_labels: bool) -> Question:
    given = {name: value for name in ("task", "window_hours", "protocol") if (value := getattr(asked, name))}
    if prepared:
        for name, value in given.items():
            if value != prepared[name]:
                raise InputError(
                    f"this data was prepared with --{name.replace('_', '-')} {prepared[name]}, not {value}; "
                    "prepare it again from its source"
                )
        return Question(prepared["task"], prepared["window_hours"], prepared["protocol"])
    task = given.get("task", "label" if own_labels else "mortality")
    return Question(**{"task": task, "window_hours": TASKS[task].window_hours} | given)


def _require_events(source: Source, variables: Collection[str], needer: str) -> None:
    if not (files := source.event_files(variables)):
        raise InputError(
            f"{needer} needs measurements, and this data has none; add MIMIC's tables of events, or events.csv"
        )
    source.files += files


def _events(source: Source, variables: Collection[str], stays: pa.Table, task: str, needed: bool) -> pa.Table:
    if needed or source.event_files(variables):
        _require_events(source, variables, f"--task {task}")
    ours = pc.field("admission_id").isin(stays["admission_id"].combine_chunks())
    return pa.concat_tables([EVENTS.empty_table(), *(block.filter(ours) for block in source.events(variables))])
