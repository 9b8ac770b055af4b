"""From a source's small tables to a cohort. It needs no Ray and reads no notes, so bad input is refused at once."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.options.risk import LabelledOptions, PrepareOptions
from clinray.pipelines.risk.study import Study
from clinray.records.columns import has_any, with_column
from clinray.records.files.storage import Location
from clinray.records.files.values import OTHER_SPLIT
from clinray.records.labels import labelled_stays
from clinray.records.schema import EVENTS
from clinray.records.sources.listfiles import find_list_files
from clinray.records.sources.source import Source
from clinray.records.vitals import BENCHMARK_VARIABLES
from clinray.risk.cohort import splits
from clinray.risk.cohort.eligibility import Flow, eligible_stays
from clinray.risk.cohort.timing import check_times, refuse_unmapped_ends
from clinray.risk.tasks.classes import may_be_deaths
from clinray.risk.tasks.question import Question
from clinray.risk.tasks.registry import TASKS


def plan_study(
    source: Source, options: LabelledOptions, reads: Collection[str] = (), trained_for: Question | None = None
) -> Study:
    """`reads` is what the models read: "tokens", "text" or "events". `trained_for` is the question of a model that is
    to predict; otherwise the options decide it."""
    labels = Location.of(options.labels) if options.labels else source.label_files()
    prepared = source.prepared
    flow = (
        Flow(list(prepared["flow"]), Counter(prepared["notes"]), Counter(prepared.get("other", {})))
        if prepared
        else Flow()
    )
    if labels:
        stays, unmatched, labels_columns = labelled_stays(source, labels)
        flow.count("All rows of labels", 0, len(stays) + unmatched)
        flow.count("Not in the data", unmatched, len(stays))
    else:
        stays, labels_columns = source.stays(), []
    own_labels = not source.records_deaths or bool(labels and not find_list_files(labels)) or not may_be_deaths(stays)
    own_times = prepared["own_times"] if prepared else has_any(stays, "prediction_time")
    question = _question(trained_for or options, prepared, own_labels).settled(stays)
    if trained_for and question.definition.own_question and not labels and not source.has_users_labels:
        # Deaths are not what this model predicts.
        stays = with_column(stays, "label", pa.nulls(len(stays), pa.int64()))
    variables = () if labels or prepared else question.definition.variables
    events = _events(source, variables, stays, question.task, needed=not trained_for) if variables else None
    if "events" in reads:
        _require_events(source, BENCHMARK_VARIABLES, "a model of chart and lab events")
    source.reader.check_mapped_columns()  # before a mistyped one is felt as a missing outcome
    cautions = prepared.get("cautions", []) if prepared else []
    if not prepared:
        has_window = bool(trained_for or getattr(options, "window_hours", None))
        has_outcomes = has_any(stays, "label") or bool(events)
        ends_matter = source.has_stays and has_outcomes and not options.stays_outlast_window
        if source.has_stays and not options.stays_outlast_window:
            refuse_unmapped_ends(stays, question)
        cautions = check_times(stays, question, labels_columns, has_window, ends_matter)
    stays = eligible_stays(
        stays,
        question,
        events,
        flow,
        training=not trained_for,
        labels_given=bool(labels or prepared),
        headers=source.reader.headers,
    )
    study = Study(
        question=question,
        stays=stays,
        flow=flow,
        source=prepared["source"] if prepared else source.name,
        synthetic=source.synthetic,
        own_times=own_times,
        names_patients=source.names_patients,
        mappings=source.reader.options.over(prepared.get("mappings", {}) if prepared else {}).mappings(),
        cautions=cautions,
    )
    return _with_planned_split(study, source, options) if isinstance(options, PrepareOptions) else study


def _with_planned_split(study: Study, source: Source, options: PrepareOptions) -> Study:
    stays, protocol = study.stays, study.question.protocol
    if not options.split_after:
        stays = study.flow.drop(stays, pc.equal(stays["split"], OTHER_SPLIT), "In no split for training or testing")
    if options.split_after:
        stays = splits.split_by_date(stays, options.split_after, study.flow)
        split = f"Split by date: tested on patients first seen after {options.split_after}"
    elif source.prepared:
        split = source.prepared["split"]
    elif not has_any(stays, "split"):
        split = "Split at random by patient, stratified by outcome"
    elif source.benchmark_split:
        both = splits.VAL in source.benchmark_split and protocol != "paper"
        split = "Split by the benchmark's testset.csv" + " and valset.csv" * both
    else:
        split = "Split as the data gives it"
    splits.check_given_split(stays)
    if protocol == "paper" and has_any(stays, "split") and not source.prepared:
        stays = with_column(stays, "split", pc.replace_substring(stays["split"], splits.VAL, splits.TRAIN))
        split += ", with a random fifth of the other patients for validation"
    return replace(study, stays=stays, split=split)


def _question(asked: Any, prepared: dict[str, Any] | None, own_labels: bool) -> Question:
    given = {name: value for name in ("task", "window_hours", "protocol") if (value := getattr(asked, name))}
    if prepared:
        for name, value in given.items():
            if value != prepared[name]:
                raise InputError(
                    f"this data was prepared with --{name.replace('_', '-')} {prepared[name]}, not {value}; "
                    "prepare it again from its source"
                )
    if isinstance(asked, Question):
        return asked
    task = given.get("task", "label" if own_labels else "mortality")
    defaults = {"task": task, "window_hours": TASKS[task].window_hours}
    question = Question.restore(prepared) if prepared else Question(**defaults | given)
    if asked.outcome_after_stay and not question.definition.own_question:
        raise InputError(
            f"{question.task} is an outcome of the stay itself; leave out --outcome-after-stay, or add --task label"
        )
    drop = tuple(dict.fromkeys([*question.drop, *asked.drop]))
    return replace(question, drop=drop, after_stay=asked.outcome_after_stay or question.after_stay, counts_back=True)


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
    blocks = [EVENTS.empty_table()]
    for block in source.events(variables):
        blocks.append(block.filter(ours))
        source.reader.left_out["Events of no stay's admission"] += len(block) - len(blocks[-1])
    return pa.concat_tables(blocks)
