"""Which stays are studied. Every rule counts what it drops."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import has_any, look_up, with_column, without
from clinray.records.id_columns import may_name_patients, named_like_a_patient
from clinray.records.schema import (
    AT_HOURS,
    CONTRADICTED,
    LEFT_OUT,
    NOT_INPATIENT,
    NOT_THE_ONLY_STAY,
    STAYS,
    TIME,
    end_of_day,
)
from clinray.records.spellings import spelled_alike
from clinray.risk.cohort.deaths import with_doubts
from clinray.risk.outcomes.classes import may_be_deaths
from clinray.risk.tasks.question import Question

ADULT = 18


@dataclass
class Flow:
    """The cohort flow: stays dropped by each rule in order, and notes dropped for each reason."""

    steps: list[dict[str, Any]] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)
    other: Counter[str] = field(default_factory=Counter)  # files, columns and values that were not used

    def count(self, rule: str, dropped: int, left: int) -> None:
        if dropped or not self.steps:
            self.steps.append({"rule": rule, "dropped": dropped, "left": left})

    def drop(self, stays: pa.Table, unfit: Any, rule: str) -> pa.Table:
        """`stays` without those that are known to be unfit."""
        kept = without(stays, unfit)
        self.count(rule, len(stays) - len(kept), len(kept))
        if not len(kept):
            raise InputError(
                f"no stay is left after dropping {len(stays):,} ({rule.lower()}); check the data and --window-hours"
            )
        return kept

    def drop_each(self, stays: pa.Table, why: pa.Array | pa.ChunkedArray) -> pa.Table:
        """`stays` without those that have a reason to be dropped."""
        stays = stays.append_column("the reason", why)
        for reason in sorted(why.drop_null().unique().to_pylist()):
            stays = self.drop(stays, pc.equal(stays["the reason"], reason), reason)
        return stays.drop_columns("the reason")


def eligible_stays(
    stays: pa.Table,
    question: Question,
    events: pa.Table | None,
    flow: Flow,
    *,
    training: bool,
    labels_given: bool,
    headers: Collection[str] = (),
) -> pa.Table:
    """The stays that fit the question, with `prediction_time` and `label` set, and `reads_summaries` added.

    The question must be `settled`. Unless `training`, stays without an outcome are kept, and so spared the rules that
    only hindsight can apply. `events` is None where the stays' labels are to be used as they are,
    and `labels_given` is whether those came in a file of their own. `headers` are the columns of all the data's tables.
    """
    task = question.definition
    flow.count("All stays", 0, len(stays))
    if not len(stays):
        raise InputError("the data has no stays; check --data")
    if "label" not in stays.column_names:
        stays = stays.append_column("label", task.read_labels(pa.nulls(len(stays), pa.string())))
    if training and events is None and not has_any(stays, "label"):
        raise InputError(
            f"no stay has an outcome{', and no death is recorded' * task.of_deaths}; add a label column to stays, name "
            "yours with --table stays=FILE and --column label=NAME, or add --labels"
            + ("; for a time to an event, add --task survival" if has_any(stays, "duration") else "")
        )
    if task.icu_benchmark and events is None and not may_be_deaths(stays):
        raise InputError(f"{question.task} needs labels of 0 and 1, or yes and no; for other labels add --task label")
    if stays["patient_id"].null_count and (training or events is not None or has_any(stays, "label")):
        raise _without_patients(stays, headers, training)
    stays = with_column(stays, "patient_id", spelled_alike(pc.coalesce(stays["patient_id"], stays["admission_id"])))
    if task.inpatients and not task.icu_benchmark and LEFT_OUT in stays.column_names:
        stays = flow.drop_each(stays, pc.if_else(pc.equal(stays[LEFT_OUT], NOT_THE_ONLY_STAY), None, stays[LEFT_OUT]))
    # A stay that lacks its own time is not asked about at the window's end instead.
    if own_times := has_any(stays, "prediction_time"):
        stays = flow.drop(stays, stays["prediction_time"].is_null(), "No prediction time")
    stays = with_windows(stays, question)

    if task.icu_benchmark:
        stays = with_doubts(stays, of_labels=not task.variables and not labels_given)
        stays = _benchmark_rules(stays, flow)
    if question.at_hours and not own_times:
        stays = at_each_hour(stays, question)
        flow.steps.append(
            {
                "rule": f"Each stay at {len(question.at_hours)} times, counted apart from here on",
                "dropped": 0,
                "left": len(stays),
            }
        )
    if has_any(stays, "prediction_time"):
        stays = flow.drop(stays, stays["prediction_time"].is_null(), "No start or prediction time")
    for rule, is_over in over_by_then(question).items():
        stays = flow.drop(stays, is_over(stays), rule)
    if task.icu_benchmark:
        stays = flow.drop_each(stays, stays[LEFT_OUT])
    stays = stays.drop_columns([LEFT_OUT] if LEFT_OUT in stays.column_names else [])
    if events is not None and task.variables:
        label, known = task.labels(stays, events, flow.other)
        stays = flow.drop(with_column(stays, "label", label), known, "Already had the outcome within the window")
    if training:
        stays = flow.drop(stays, stays["label"].is_null(), "Outcome unknown")
    return stays.sort_by("stay_id")


def with_windows(stays: pa.Table, question: Question) -> pa.Table:
    """Set `prediction_time`. Only readmission, or the user's own question at their own time, `reads_summaries`; and not
    while the stay is known to be going on, when a summary of it can only be misdated."""
    reads = pc.and_(
        stays["prediction_time"].is_valid(), question.definition.own_question or question.definition.after_stay
    )
    if has_any(stays, "end"):
        is_over = pc.less_equal(stays["end"], stays["prediction_time"]).fill_null(True)
        reads = pc.and_(reads, pc.and_(is_over, bool(question.after_stay)))
    stays = with_column(stays, "reads_summaries", reads)
    # A death that has only its date is no earlier than the end of the stay, if that has a time on the same day.
    last_day = pc.floor_temporal(stays["end"], unit="day")
    dated = pc.and_(pc.equal(stays["death_time"], last_day), pc.not_equal(stays["end"], end_of_day(last_day)))
    stays = with_column(stays, "death_time", pc.if_else(dated.fill_null(False), stays["end"], stays["death_time"]))
    if question.window_hours != "all":
        window_end = pc.add(stays["start"], timedelta(hours=question.window_hours)).cast(TIME)
        stays = with_column(stays, "prediction_time", pc.coalesce(stays["prediction_time"], window_end))
    return stays


def at_each_hour(stays: pa.Table, question: Question) -> pa.Table:
    """A row for each stay and hour, with an id of its own."""
    if not has_any(stays, "start"):
        raise InputError("--at-hours counts from each stay's start; map yours with --column start=NAME")
    each = []
    for hours in question.at_hours:
        own = with_column(stays, "prediction_time", pc.add(stays["start"], timedelta(hours=hours)).cast(TIME))
        own = with_column(own, "stay_id", pc.binary_join_element_wise(stays["stay_id"], f"{hours:g}h", "@"))
        each.append(with_column(own, AT_HOURS, pa.repeat(float(hours), len(stays))))
    return pa.concat_tables(each)


def with_plain_ids(rows: pa.Table, stays: pa.Table, site: str | None = None) -> pa.Table:
    """Rows of results as users get them: with each stay's own id and its hour, after `at_each_hour`, and its site."""
    if site or AT_HOURS in stays.column_names:
        own = look_up(
            rows["stay_id"],
            stays.select([name for name in ("stay_id", site, AT_HOURS) if name in stays.column_names]),
            "stay_id",
        )
        rows = rows.append_column("site", own[site].cast(pa.string())) if site else rows
    if AT_HOURS not in stays.column_names:
        return rows
    rows = with_column(rows, "stay_id", pc.replace_substring_regex(rows["stay_id"], "@[^@]*h$", ""))
    return rows.append_column(AT_HOURS, own[AT_HOURS].cast(pa.float64()))


def over_by_then(question: Question) -> dict[str, Callable[[pa.Table], Any]]:
    """The rules, in order, that tell which stays leave nothing to predict at their prediction time."""
    rules = {
        "Ended before the window did": lambda stays: pc.less(stays["end"], stays["prediction_time"]),
        CONTRADICTED: lambda stays: pc.less(stays["death_time"], pc.floor_temporal(stays["start"], unit="day")),
        "Died within the window": lambda stays: pc.less_equal(stays["death_time"], stays["prediction_time"]),
    }
    return dict(list(rules.items())[bool(question.after_stay) :])


def _without_patients(stays: pa.Table, headers: Collection[str], training: bool) -> InputError:
    harm = "one patient could be on both sides of a split" if training else "the model's own patients could be scored"
    further = [name for name in stays.column_names if name not in (*STAYS.names, "label", LEFT_OUT)]
    likely = named_like_a_patient(sorted(set(headers) - {"patient_id"}))
    remedy = "add it, or if no patient returns, add --column patient_id=admission_id"
    if has_any(stays, "patient_id"):
        remedy = "fill it in, or leave those stays out"
    elif likely:
        remedy = f"add --column patient_id={likely[0]}"
    elif coded := [name for name in further if may_name_patients(name, stays[name].cast(pa.string()))]:
        remedy = f"if {coded[0]} is it, add --column patient_id={coded[0]}; otherwise {remedy}"
    return InputError(f"{stays['patient_id'].null_count:,} stays have no patient_id, so {harm}; {remedy}")


def _benchmark_rules(stays: pa.Table, flow: Flow) -> pa.Table:
    """Those of Harutyunyan et al. (2019), in their order."""

    def in_hindsight(unfit: Any) -> Any:
        return pc.and_(unfit, pc.or_(stays["label"].is_valid(), stays["end"].is_valid()))

    stays = flow.drop(stays, pc.equal(stays[LEFT_OUT], NOT_INPATIENT), NOT_INPATIENT)
    stays = flow.drop(stays, in_hindsight(stays["transferred"]), "Transferred between wards or units")
    counts = stays.group_by("admission_id").aggregate([([], "count_all")])
    several = pc.greater(look_up(stays["admission_id"], counts, "admission_id")["count_all"], 1)
    several = pc.or_kleene(in_hindsight(several), pc.equal(stays[LEFT_OUT], NOT_THE_ONLY_STAY))
    stays = flow.drop(stays, several, NOT_THE_ONLY_STAY)
    return flow.drop(stays, pc.less(stays["age"], ADULT), f"Younger than {ADULT}")
