"""Stays from a source that records visits, and deaths apart from them, as OMOP and FHIR do."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.columns import look_up
from clinray.records.files.answers import DEAD
from clinray.records.placing import died_by
from clinray.records.schema import CONTRADICTED, DIED_AT_AN_UNKNOWN_TIME, NOT_INPATIENT, midnight_as_date

_SAYS_DIED = rf"(?i)(^|[^a-z])({'|'.join(DEAD)}|exp|morgue|mortuary)($|[^a-z])"
_DENIES = r"(?i)\b(not?|alive)\b"


def says_died(destinations: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.and_not(
        pc.match_substring_regex(destinations, _SAYS_DIED), pc.match_substring_regex(destinations, _DENIES)
    )


def stays_of_visits(visits: pa.Table, deaths: pa.Table) -> tuple[dict[str, Any], dict[str, Any]]:
    """Columns of stays, and masks of those to leave out, by reason. Without any record of a death there are no labels.

    `visits` has admission_id, patient_id, start, end, inpatient, and discharged_dead, which is null without a
    destination. `deaths` has patient_id and death, which is null where its date is unknown. Where times have zones,
    `days_end` is when the last day ended there.
    """
    stays = {name: visits[name] for name in ("patient_id", "start", "end")} | {"stay_id": visits["admission_id"]}
    left_out = {NOT_INPATIENT: pc.invert(visits["inpatient"])}
    discharged_dead = visits["discharged_dead"]
    if len(deaths) or pc.any(discharged_dead).as_py():
        during, before = _placed(deaths, visits)
        death = pc.coalesce(during, pc.if_else(discharged_dead, visits["end"], None))
        died = pc.or_kleene(death.is_valid(), discharged_dead).fill_null(False)
        stays["death_time"] = death
        left_out[DIED_AT_AN_UNKNOWN_TIME] = doubted = pc.and_not(_may_end_in_undated(deaths, visits), died)
        is_known = pc.or_(died, pc.and_not(visits["end"].is_valid(), doubted))
        stays["label"] = pc.if_else(is_known, died.cast(pa.int64()), None)
        left_alive = pc.and_(pc.invert(discharged_dead), pc.greater(death, visits["end"]))
        left_out[CONTRADICTED] = pc.or_kleene(left_alive, pc.and_not(before, died))
    return stays, left_out


def _placed(deaths: pa.Table, visits: pa.Table) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
    """For each visit: the first death during it, and whether one is recorded before it.

    A person should have one row. Of several, Themis prefers the death at discharge, so any one may count.
    """
    zoned = ["days_end"] if "days_end" in visits.column_names else []
    spans = visits.select(["admission_id", "patient_id", "start", "end", *zoned])
    pairs = spans.join(deaths.drop_null(), "patient_id", join_type="inner")
    before = pc.less(midnight_as_date(pairs["death"]), pairs["start"])
    in_time = died_by(pairs["death"], pairs["end"], *pairs.select(zoned).columns)
    during = pairs.filter(pc.and_not(in_time.fill_null(True), before))
    first = look_up(visits["admission_id"], during.sort_by("death"), "admission_id")["death"]
    return first, pc.is_in(visits["admission_id"], pairs["admission_id"].filter(before).combine_chunks())


def _may_end_in_undated(deaths: pa.Table, visits: pa.Table) -> pa.ChunkedArray:
    """The visits of a person who died on no known day, unless a later visit or a destination shows that they lived."""
    dates = look_up(visits["patient_id"], deaths.group_by("patient_id").aggregate([("death", "count")]), "patient_id")
    last = look_up(visits["patient_id"], visits.group_by("patient_id").aggregate([("start", "max")]), "patient_id")
    lived = pc.or_(pc.greater(last["start_max"], visits["end"]).fill_null(False), visits["discharged_dead"].is_valid())
    return pc.and_not(pc.equal(dates["death_count"], 0).fill_null(False), lived)
