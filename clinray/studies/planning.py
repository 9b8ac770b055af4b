"""From a source's small tables to a cohort. It needs no Ray and reads no notes, so bad input is refused at once."""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.options.risk import OWN_EVENTS, LabelledOptions, PrepareOptions
from clinray.records.columns import has_any, with_column
from clinray.records.files import label_forms
from clinray.records.files.storage import Location
from clinray.records.files.times import BadValue
from clinray.records.files.values import OTHER_SPLIT
from clinray.records.labels import labelled_stays
from clinray.records.measurements import Measured, plain_measurements
from clinray.records.schema import EVENTS, LEFT_OUT, STAYS
from clinray.records.sources.listfiles import find_list_files
from clinray.records.sources.source import Source
from clinray.records.vitals import BENCHMARK_VARIABLES
from clinray.risk.cohort import splits
from clinray.risk.cohort.covariates import with_covariates
from clinray.risk.cohort.eligibility import Flow, eligible_stays
from clinray.risk.cohort.timing import check_times, refuse_unmapped_ends
from clinray.risk.outcomes.classes import Classes, may_be_deaths
from clinray.risk.outcomes.labels import Labels
from clinray.risk.outcomes.number import Number
from clinray.risk.tasks.question import Question
from clinray.risk.tasks.registry import TASKS
from clinray.studies.study import Study


def plan_study(
    source: Source,
    options: LabelledOptions,
    reads: Collection[str] = (),
    trained_for: Question | None = None,
    given: Mapping[str, Location] | None = None,
) -> Study:
    """`reads` is what the models read: "tokens", "text" or "events". `trained_for` is the question of a model that is
    to predict; otherwise the options decide it. `given` has `labels` and `events` where they have no path."""
    paths = {"labels": options.labels, "events": None if options.events == OWN_EVENTS else options.events}
    files = {name: Location.of(path) for name, path in paths.items() if path} | dict(given or {})
    labels = files.get("labels") or source.label_files()
    prepared, asked = source.prepared, asdict(trained_for) if trained_for else options.asked()  # type: ignore[attr-defined]
    task = TASKS[asked.get("task") or (prepared or {}).get("task", "label")].load()
    source.reader.read_labels, source.counts_deaths = task.read_labels, task.of_deaths
    if task.after_stay and not (labels or prepared or (source.has_stays and source.has_dates)):
        raise InputError(
            f"{source.name} does not tell when a patient's stays followed one another; give your own --labels"
        )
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
        stays, labels_columns = source.admissions() if task.after_stay and not prepared else source.stays(), []
    own_labels = (
        not task.of_deaths
        or not source.records_deaths
        or bool(labels and not find_list_files(labels))
        or not may_be_deaths(stays)
    )
    own_times = (
        prepared["own_times"]
        if prepared
        else has_any(stays, "prediction_time") and not (task.after_stay and not labels)
    )
    question = _question(options, asked, trained_for, prepared, own_labels).settled(stays)
    task = question.definition
    if task.own_question and (trained_for or not task.of_deaths) and not labels and not source.has_users_labels:
        # Deaths are not what is asked about.
        stays = with_column(stays, "label", task.read_labels(pa.nulls(len(stays), pa.string())))
    if task.own_question or not (labels or prepared):
        stays = task.labelled(stays, question.horizon, training=not trained_for)
    if question.at_hours and own_times and not trained_for:
        raise InputError("the stays have their own prediction_time; remove that column, or leave out --at-hours")
    too_early = [
        name
        for name, hours in source.known_after.items()
        if own_times or min([*question.at_hours, _hours(question)]) < hours
    ]
    hindsight = (*source.hindsight, *too_early)
    stays = with_covariates(stays, question, hindsight, flow.other, training=not trained_for)
    question = _with_columns(question, stays, options, is_predicting=bool(trained_for))
    if question.comparator:
        stays = with_column(stays, question.comparator, _scores(stays, question.comparator))
    measured = _measured(source, files.get("events")) if question.events else []
    variables = () if labels or prepared else question.definition.variables
    events = _events(source, variables, stays, question.task, needed=not trained_for) if variables else None
    if "events" in reads and not question.events:
        _require_events(source, BENCHMARK_VARIABLES, "a model of chart and lab events")
        measured = [Measured([], "admission_id", partial(source.events, BENCHMARK_VARIABLES))]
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
        hindsight=hindsight,
        measured=measured,
    )
    if not isinstance(options, PrepareOptions):
        return study
    _check_aims(study)
    return _with_planned_split(study, source, options)


def _with_planned_split(study: Study, source: Source, options: PrepareOptions) -> Study:
    stays, protocol = study.stays, study.question.protocol
    if site := study.question.site:
        stays = splits.of_one_site(stays, site, study.flow)
        tested = splits.site_parts(stays, site, None, options.seed) == 0
        stays = with_column(stays, "split", pa.array(np.where(tested, splits.TEST, splits.TRAIN)))
        return replace(study, stays=stays, split=f"Split by {site}: tested on whole sites")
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


def _question(
    options: Any, asked: dict[str, Any], trained_for: Question | None, prepared: dict[str, Any] | None, own_labels: bool
) -> Question:
    before = Question.restore(prepared) if prepared else None
    for name in ("task", "window_hours", "protocol", "at_hours", "horizon") if before else ():
        is_fixed = name != "horizon" or before.definition.horizon_days  # type: ignore[union-attr]
        if is_fixed and asked.get(name) and asked[name] != getattr(before, name):
            raise InputError(
                f"this data was prepared with --{name.replace('_', '-')} {getattr(before, name) or 'left out'}, "
                f"not {asked[name]}; prepare it again from its source"
            )
    if trained_for:
        if options.events and not trained_for.events:
            raise InputError("the model did not learn from events; leave out --events")
        return trained_for
    task = asked.get("task", "label" if own_labels else "mortality")
    defaults = {"task": task, "window_hours": TASKS[task].window_hours}
    question = replace(before, **asked) if before else Question(**defaults | asked)
    definition = question.definition
    if options.outcome_after_stay and not (definition.own_question or definition.after_stay):
        raise InputError(
            f"{question.task} is an outcome of the stay itself; leave out --outcome-after-stay, or add --task label"
        )
    if question.horizon and not definition.has_horizon:
        raise InputError("--horizon is for the tasks survival, readmission and long-stay; leave it out")
    if question.at_hours and (definition.after_stay or definition.columns):
        raise InputError(f"{question.task} is asked at one time only; leave out --at-hours")
    drop = tuple(dict.fromkeys([*question.drop, *options.drop]))
    return replace(question, drop=drop, after_stay=options.outcome_after_stay or question.after_stay, counts_back=True)


def _hours(question: Question) -> float:
    return math.inf if question.window_hours == "all" else question.window_hours


def _with_columns(question: Question, stays: pa.Table, options: LabelledOptions, is_predicting: bool) -> Question:
    """New stays need not have the site and the comparator of those that a model learnt from."""
    found: dict[str, Any] = {"outcome_name": options.outcome_name or question.outcome_name}
    further = [name for name in stays.column_names if name not in (*STAYS.names, "label", LEFT_OUT) or name == "age"]
    for option in ("site", "comparator"):
        name = getattr(options, option) or getattr(question, option)
        if name and not (name in further and has_any(stays, name)):
            if getattr(options, option) or not is_predicting:
                filled = ", ".join(own for own in further if has_any(stays, own))
                raise InputError(f"no stay has a {name} for --{option}; they have {filled or 'no further columns'}")
            name = None
        found[option] = name
    return replace(question, **found)


def _scores(stays: pa.Table, name: str) -> pa.Array:
    try:
        return label_forms.numbers(
            stays[name].combine_chunks().cast(pa.int8() if stays[name].type == pa.bool_() else stays[name].type)
        )
    except BadValue:
        raise InputError(f"{name} holds what is not a number, so it cannot be a --comparator") from None


def _check_aims(study: Study) -> None:
    question, outcome = study.question, study.outcome
    if question.threshold and not (isinstance(outcome, Classes) and len(outcome) <= 2):
        raise InputError("--threshold is for an outcome of two classes; leave it out")
    if question.coverage and not isinstance(outcome, Classes | Number):
        raise InputError("--coverage is for classes and numbers; leave it out")
    if question.comparator and (outcome.outputs > 1 or isinstance(outcome, Labels)):
        raise InputError("--comparator is for two classes, a number or a time to an event; leave it out")


def _measured(source: Source, events: Location | None) -> list[Measured]:
    if events:
        found = [plain_measurements(source.reader, events)]
    elif not (found := source.measurements()):
        raise InputError("this data has no labs or vital signs of its own; give a table of them with --events FILE")
    source.files += [file for table in found for file in table.files]
    return found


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
