"""Which stays are studied. Every rule counts what it drops."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import has_any, look_up, with_column, without
from clinray.records.schema import TIME
from clinray.risk.tasks.question import Question

ADULT = 18


@dataclass
class Flow:
    """The cohort flow: stays dropped by each rule in order, and notes dropped for each reason."""

    steps: list[dict[str, Any]] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)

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


def is_binary(stays: pa.Table) -> bool:
    """Whether any labels are only 0 and 1."""
    return not has_any(stays, "label") or set(stays["label"].drop_null().unique().to_pylist()) <= {0, 1}


def eligible_stays(
    stays: pa.Table, question: Question, events: pa.Table | None, flow: Flow, *, training: bool
) -> pa.Table:
    """The stays that fit the question, with `prediction_time` and `label` set, and `reads_summaries` added.

    Unless `training`, stays without an outcome are kept, and so spared the rules that only hindsight can apply.
    `events` is None where the stays' labels are to be used as they are.
    """
    task = question.definition
    flow.count("All stays", 0, len(stays))
    if not len(stays):
        raise InputError("the data has no stays; check --data")
    if "label" not in stays.column_names:
        stays = stays.append_column("label", pa.nulls(len(stays), pa.int64()))
    if training and events is None and not has_any(stays, "label"):
        raise InputError(
            "no stay has an outcome; add a label column to stays, name yours with --table stays=FILE and "
            "--column label=NAME, or add --labels"
        )
    stays = _with_patients(stays, needed=training or events is not None or has_any(stays, "label"))
    stays = with_windows(stays, question)
    # A death that has only its date is no earlier than the end of the stay, if that came on the same day.
    dated = pc.equal(stays["death_time"], pc.floor_temporal(stays["end"], unit="day")).fill_null(False)
    stays = with_column(stays, "death_time", pc.if_else(dated, stays["end"], stays["death_time"]))

    if task.icu_benchmark:
        stays = _benchmark_rules(stays, flow)
    if has_any(stays, "prediction_time") and question.window_hours != "all":
        stays = flow.drop(stays, stays["prediction_time"].is_null(), "No start or prediction time")
    ended = pc.and_not(pc.less(stays["end"], stays["prediction_time"]), stays["reads_summaries"])
    stays = flow.drop(stays, ended, "Ended before the window did")
    stays = flow.drop(stays, pc.less_equal(stays["death_time"], stays["prediction_time"]), "Died within the window")
    if events is not None and task.variables:
        label, known = task.labels(stays, events)
        stays = flow.drop(with_column(stays, "label", label), known, "Already had the outcome within the window")
    if training:
        stays = flow.drop(stays, stays["label"].is_null(), "Outcome unknown")
    if task.icu_benchmark and not is_binary(stays):
        raise InputError(f"{question.task} needs labels of 0 and 1, or yes and no; for other labels add --task label")
    return stays.sort_by("stay_id")


def with_windows(stays: pa.Table, question: Question) -> pa.Table:
    """Set `prediction_time`. Only the user's own question, asked at their own time, `reads_summaries`."""
    is_own_time = pc.and_(stays["prediction_time"].is_valid(), question.definition.own_question)
    stays = with_column(stays, "reads_summaries", is_own_time)
    if question.window_hours != "all":
        window_end = pc.add(stays["start"], timedelta(hours=question.window_hours)).cast(TIME)
        stays = with_column(stays, "prediction_time", pc.coalesce(stays["prediction_time"], window_end))
    return stays


def _with_patients(stays: pa.Table, needed: bool) -> pa.Table:
    if needed and (missing := stays["patient_id"].null_count):
        raise InputError(
            f"{missing:,} stays have no patient_id, so one patient could be on both sides of a split; "
            "add it, or if no patient returns, add --column patient_id=admission_id"
        )
    return with_column(stays, "patient_id", pc.coalesce(stays["patient_id"], stays["admission_id"]))


def _benchmark_rules(stays: pa.Table, flow: Flow) -> pa.Table:
    """Those of Harutyunyan et al. (2019), in their order."""

    def in_hindsight(unfit: Any) -> Any:
        return pc.and_(unfit, pc.or_(stays["label"].is_valid(), stays["end"].is_valid()))

    stays = flow.drop(stays, in_hindsight(stays["transferred"]), "Transferred between wards or units")
    counts = stays.group_by("admission_id").aggregate([([], "count_all")])
    several = pc.greater(look_up(stays["admission_id"], counts, "admission_id")["count_all"], 1)
    stays = flow.drop(stays, in_hindsight(several), "Not the only stay of its admission")
    return flow.drop(stays, pc.less(stays["age"], ADULT), f"Younger than {ADULT}")
