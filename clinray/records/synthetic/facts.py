"""What an admission's notes must record, each with the time from which it is known. Summaries are made of these."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from clinray.records.synthetic.illness import Course, Shift
from clinray.records.synthetic.language import Blanks, capitalised, content, pick
from clinray.records.synthetic.observations import observed, state_for

LISTS = ("home drugs", "discharge drugs")  # the topics that are written one fact to a line


class Error(NamedTuple):
    kind: str
    text: str


class Subject(NamedTuple):
    """Something that a summary must not leave out. Several facts may share one."""

    kind: str
    name: str = ""


@dataclass(eq=False)
class Fact:
    time: datetime
    topic: str  # notes.yaml and summary.yaml say under which heading each goes
    text: str
    error: Error | None = None  # how a careless writer would put it
    subject: Subject | None = None


def facts_of(course: Course, blanks: Blanks, discharged: datetime) -> list[Fact]:
    """In order of time."""
    facts = [*_on_admission(course, blanks), *_during_the_stay(course, blanks, discharged)]
    return sorted([*facts, *_at_the_end(course, blanks, discharged)], key=lambda fact: fact.time)


def _on_admission(course: Course, blanks: Blanks) -> Iterator[Fact]:
    random, problem, says, first = course.random, course.problem, content("problems")["says"], course.shifts[0]
    time = first.time
    yield Fact(time, "complaint", problem["complaint"])
    for template in problem["story"]:
        yield Fact(time, "story", blanks.fill(template))
    yield Fact(time, "diagnosis", f"{capitalised(problem['name'])}.")
    yield Fact(time, "finding", blanks.fill(problem["finding"]))
    yield from _examined(course, first, time, "first exam", blanks)
    if not course.patient.age:
        return
    for symptom in problem["denies"]:
        yield Fact(
            time, "story", f"The patient denies {symptom}.", Error("negation", f"The patient reports {symptom}.")
        )
    if random.random() < 0.6:
        yield Fact(time, "allergies", blanks.fill(says["allergy"]), subject=Subject("allergy"))
    else:
        yield Fact(time, "allergies", says["no allergy"])
    if names := [condition["name"] for condition in course.patient.conditions]:
        yield Fact(time, "history", f"{capitalised(', '.join(names))}.")
    for topic in ("history", "social"):
        for template in says[topic]:
            yield Fact(time, topic, blanks.fill(template))
    for order in course.orders:
        if order.from_home:
            yield Fact(time, "home drugs", capitalised(order.written()))
    signs = first.vitals(random)
    yield Fact(time, "first vitals", says["first vitals"].format_map(signs))
    for template, name in says["first labs"].items():
        wrong = first.labs | {name: f"{float(first.labs[name]) * 2:g}"}
        yield Fact(time, "first labs", template.format_map(first.labs), Error("number", template.format_map(wrong)))


def _during_the_stay(course: Course, blanks: Blanks, discharged: datetime) -> Iterator[Fact]:
    says = content("problems")["says"]
    for onset, problem in course.onsets:
        for number, template in enumerate(problem["course"]):
            time = onset + (discharged - onset) * 0.1 * number
            yield Fact(time, "events", Blanks(course.random, blanks | course.at(time).labs).fill(template))
    for begin, end in course.spells("lungs") if course.patient.age else ():
        yield Fact(begin, "events", blanks.fill(says["intubated"]))
        if end:
            yield Fact(end, "events", blanks.fill(says["extubated"]))
    for order in course.orders:
        about = {"order": capitalised(order.written()), "drug": capitalised(order.drug), "reason": order.reason}
        subject = Subject("medication", order.drug) if order.stop is None else None
        if not order.from_home:
            yield Fact(order.start, "events", says["started"].format_map(about), subject=subject)
        if order.held_for and order.stop:
            yield Fact(order.stop, "events", says["held"].format_map(about | {"reason": order.held_for}))
        elif order.stop and not (course.died and order.stop == discharged):
            yield Fact(order.stop, "events", says["stopped"].format_map(about | {"day": _day(course, order.stop)}))


def _at_the_end(course: Course, blanks: Blanks, time: datetime) -> Iterator[Fact]:
    says, adult = content("problems")["says"], course.patient.age > 0
    if course.died:
        yield from (Fact(time, "events", blanks.fill(template)) for template in says["died"])
        yield Fact(time, "disposition", "Expired")
        return
    yield from _examined(course, course.shifts[-1], time, "last exam", blanks)
    if adult:
        yield from (Fact(time, "last labs", each.format_map(course.shifts[-1].labs)) for each in says["last labs"])
        yield Fact(time, "events", blanks.fill(says["recovered"]))
    for order in course.orders:
        if order.stop is None:
            subject = None if order.from_home else Subject("medication", order.drug)
            error = Error("dose", capitalised(order.written(times=2)))
            yield Fact(time, "discharge drugs", capitalised(order.written()), error, subject)
    frail = adult and course.severity + course.random.gauss(0, 0.5) > 0.3
    yield Fact(time, "disposition", pick(course.random, says["to a facility" if frail else "home"]))
    yield Fact(time, "follow-up", blanks.fill(course.problem["follow_up"]))
    if adult and course.random.random() < 0.5:
        yield Fact(time, "pending", blanks.fill(says["pending"]), subject=Subject("pending"))


def _examined(course: Course, shift: Shift, time: datetime, topic: str, blanks: Blanks) -> Iterator[Fact]:
    blanks = Blanks(course.random, blanks | shift.vitals(course.random))
    for passage in content("notes")["examination"]["adult" if course.patient.age else "newborn"]:
        yield Fact(time, topic, observed(passage, state_for(passage, shift.states), blanks))


def _day(course: Course, time: datetime) -> int:
    return 1 + (time.date() - course.shifts[0].time.date()).days
