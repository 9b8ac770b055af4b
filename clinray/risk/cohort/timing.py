"""The guards of time need an end for each stay, and the right prediction time. Where they can't act, the job stops."""

import re
from collections.abc import Collection
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from clinray.errors import InputError
from clinray.records.columns import has_any
from clinray.records.files.times import BadValue, Clock
from clinray.records.placeholders import is_placeholder
from clinray.records.schema import STAYS
from clinray.risk.outcomes.classes import has_died, may_be_deaths
from clinray.risk.tasks.question import Question

_MOST = 0.9
_NAMED_LIKE = {
    "death_time": r"death|died|dead(?!line)|deceas|expired|(^|_)(dod|tod|dth)($|_)",
    "end": r"^(?!.*(prev|prior|last|expect|plan|estim)).*(disch|out_?time|(^|_)(dc|end)($|_))",
}
_NO_ENDS = "No stay has an end, so those who left alive before their prediction time could not be dropped"


def check_times(
    stays: pa.Table, question: Question, labels_columns: Collection[str], has_window: bool, ends_matter: bool
) -> list[str]:
    """Returns what a reader of the scores should know. `has_window` is whether the user named one."""
    own_times, unread = has_any(stays, "prediction_time"), _unread_times(stays)
    has_start, cautions = has_any(stays, "start") and question.window_hours != "all", []
    if ends_matter and (own_times or has_start) and not question.after_stay and not has_any(stays, "end"):
        if not has_any(stays, "death_time"):
            also = f" (there are times in {', '.join(unread)})" if unread else ""
            raise InputError(
                "stays have no end or death_time, so those who died or left before their prediction time cannot be "
                f"dropped; add --column end=NAME or --column death_time=NAME{also}, or if none did, "
                "--stays-outlast-window"
            )
        cautions.append(_NO_ENDS)
    for name, times in unread.items() if not own_times and not has_window else ():
        within = pc.and_(pc.less(stays["start"], times), pc.less(times, stays["end"]).fill_null(True)).fill_null(False)
        if name in labels_columns or (has_start and pc.mean(within).as_py() >= _MOST):
            raise InputError(
                f"there is no prediction_time, but {name} holds times that could be it; add --column "
                f"prediction_time={name}, or to predict at a fixed hour of each stay, --window-hours"
            )
    return cautions


def refuse_unmapped_ends(stays: pa.Table, question: Question, remedy: str = "add --column {ours}={name}") -> None:
    """Where stays have `end` or `death_time`, the other must not lie unread: told by its name, or by who has one."""
    if not (has_any(stays, "prediction_time") or (has_any(stays, "start") and question.window_hours != "all")):
        return
    lacking = [ours for ours in _NAMED_LIKE if not has_any(stays, ours) and not (ours == "end" and question.after_stay)]
    if len(lacking) == len(_NAMED_LIKE) and has_any(stays, "label"):
        return  # `check_times` asks for either.
    for name, times in _unread_times(stays).items() if lacking else ():
        for ours in lacking:
            if re.search(_NAMED_LIKE[ours], name) or (ours == "death_time" and _only_the_dead(stays, times, question)):
                gone = "died" if ours == "death_time" else "left"
                raise InputError(
                    f"there is no {ours}, but {name} seems to hold it, so those who {gone} before their prediction "
                    f"time would be kept; {remedy.format(ours=ours, name=name)}, or if it is not that, remove it"
                )


def _only_the_dead(stays: pa.Table, times: pa.Array, question: Question) -> bool:
    """Whether nearly all who died have such a time, while most survivors have none, and hardly any within the stay."""
    task = question.definition
    if (
        task.own_question
        or not task.of_deaths
        or task.variables
        or not has_any(stays, "label")
        or not may_be_deaths(stays)
    ):
        return False
    died, given = has_died(stays["label"]), pc.invert(is_placeholder(times, stays["start"], stays["stay_id"]))
    given = pc.and_(given, times.is_valid())
    within = pc.and_(given, pc.less_equal(times, stays["end"]).fill_null(False))
    lived = pc.invert(died)
    shares = [pc.mean(has.filter(who)).as_py() for has, who in ((given, died), (given, lived), (within, lived))]
    return None not in shares and shares[0] >= _MOST and shares[1] < 0.5 and shares[2] <= 1 - _MOST


def _unread_times(stays: pa.Table) -> dict[str, pa.Array]:
    """The further columns that hold times."""
    found = {}
    for name in stays.column_names:
        if name not in (*STAYS.names, "label") and stays[name].type == pa.string() and has_any(stays, name):
            for order in ("month-first", "day-first"):
                with suppress(BadValue):
                    Clock(order, "UTC").read(stays[name].drop_null()[:20].combine_chunks())  # Most fail at once.
                    found[name] = Clock(order, "UTC").read(stays[name].combine_chunks())
    return found
