"""The course of one admission. A hidden severity decides the outcome, and the notes see only what it does to organs."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from math import exp
from random import Random
from typing import Any, NamedTuple

from clinray.records.synthetic.language import Blanks, content, pick

ORGANS = ("brain", "lungs", "heart", "kidneys", "gut", "blood", "infection")
WELL, UNWELL, FAILING = range(3)
SHIFT, _DAY = timedelta(hours=12), timedelta(days=1)
Problem = dict[str, Any]  # an entry of problems.yaml


@dataclass
class Patient:
    age: float
    sex: str
    conditions: list[Problem]
    particulars: dict[str, str]  # blanks that stay the same in all of a patient's notes

    @classmethod
    def drawn(cls, random: Random, age: float) -> "Patient":
        conditions = [each for each in content("problems")["chronic"] if random.random() < each["share"] * age / 65]
        sex, blanks = random.choice("FM"), Blanks(random, {})
        particulars = {name: blanks[name] for name in content("words")["particulars"]}
        particulars |= {"age": "[**Age over 90 **]" if age > 89 else str(int(age))}
        particulars |= {"person": {"F": "woman", "M": "man"}[sex], "infant": {"F": "girl", "M": "boy"}[sex]}
        return cls(age, sex, conditions, particulars)


@dataclass
class Order:
    drug: str
    dose: float
    reason: str
    start: datetime
    stop: datetime | None = None  # None if it goes on after discharge
    from_home: bool = False
    held_for: str = ""

    def is_active(self, time: datetime) -> bool:
        return self.start <= time and (self.stop is None or time < self.stop)

    def written(self, times: int = 1) -> str:
        """As it is prescribed, or with so many `times` the dose."""
        drug = content("drugs")[self.drug]
        return f"{self.drug} {self.dose * times:g} {drug['unit']} {drug['given']}"


class Shift(NamedTuple):
    time: datetime
    strain: dict[str, float]  # on each organ: 0 in health, and about 2 where it fails
    states: dict[str, int]
    labs: dict[str, str]

    def vitals(self, random: Random) -> dict[str, str]:
        """They differ each time that they are taken."""
        return {name: _measured(random, sign, self.strain) for name, sign in content("measures")["vitals"].items()}


def _measured(random: Random, measure: dict[str, Any], strain: dict[str, float]) -> str:
    """A lab result or vital sign, as measures.yaml describes it."""
    change = measure["change"] * strain[measure["organ"]] + measure["spread"] * (random.random() - random.random())
    return f"{min(measure['normal'] * exp(change), measure.get('most', 1e9)):.{measure.get('digits', 0)}f}"


def _logistic(x: float) -> float:
    return 1 / (1 + exp(-x))


@dataclass
class Course:
    """Drawn in two steps, since the length of the stay depends on the severity: `begun`, and then `unfold`."""

    random: Random
    patient: Patient
    problem: Problem
    severity: float
    died: bool
    onsets: list[tuple[datetime, Problem]] = field(default_factory=list)  # the problem, and then its complications
    shifts: list[Shift] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)

    @classmethod
    def begun(cls, random: Random, patient: Patient) -> "Course":
        problem = pick(random, content("problems")["admitting" if patient.age else "newborn"])
        severity = random.gauss(0, 0.9) + problem["risk"] + sum(each["risk"] for each in patient.conditions)
        severity += 0.02 * (patient.age - 75) if patient.age else 0
        return cls(
            random, patient, problem, severity, patient.age > 0 and random.random() < _logistic(2 * severity - 3)
        )

    def unfold(self, start: datetime, left_icu: datetime, discharged: datetime) -> None:
        self.onsets = [(start, self.problem)]
        for complication in content("problems")["complications"] if self.patient.age else ():
            onset = start + SHIFT * self.random.randint(1, 7)
            if onset < discharged - SHIFT and self.random.random() < _logistic(complication["odds"] + self.severity):
                self.onsets.append((onset, complication))
        self.onsets.sort(key=lambda onset: onset[0])
        self._strain_organs(start, left_icu, discharged)
        self._prescribe(start, discharged)

    def at(self, time: datetime) -> Shift:
        return self.shifts[min((time - self.shifts[0].time) // SHIFT, len(self.shifts) - 1)]

    def spells(self, organ: str) -> list[tuple[datetime, datetime | None]]:
        """When the organ began to fail, and when it recovered if it did."""
        spells: list[tuple[datetime, datetime | None]] = []
        for shift in self.shifts:
            was_failing = bool(spells) and spells[-1][1] is None
            if shift.states[organ] == FAILING and not was_failing:
                spells.append((shift.time, None))
            elif shift.states[organ] != FAILING and was_failing:
                spells[-1] = (spells[-1][0], shift.time)
        return spells

    def _strain_organs(self, start: datetime, left_icu: datetime, discharged: datetime) -> None:
        random, labs = self.random, content("measures")["labs"]
        general = {organ: 0.3 + 0.4 * self.severity + random.gauss(0, 0.5) for organ in ORGANS}
        general["kidneys"] = min(general["kidneys"], 0.6)  # More than that is a complication, with its own name.
        looks = random.gauss(0, 0.4)  # Some patients look worse than their numbers, and some better.
        for time in (start + SHIFT * number for number in range(1 + (discharged - start) // SHIFT)):
            if self.died:
                left, decline = 1.0, 1.5 * max(0.0, 1 - (discharged - time) / (2 * _DAY))
            elif time + SHIFT > discharged:  # Nobody is sent home ill.
                left, decline = 0.0, 0.0
            else:
                left, decline = max(0.0, 1 - ((time - start) / (left_icu - start)) ** 3), 0.0
            strain = {organ: value * left + decline for organ, value in general.items()}
            for onset, problem in self.onsets:
                for organ in problem["organs"] if onset <= time else ():
                    strain[organ] += 1.1 * (left if onset == start else max(left, 0.6 * (time < onset + 2 * SHIFT)))
            strain = {organ: min(max(value, 0.0), 3.0) for organ, value in strain.items()}
            states = {organ: sum(value + looks * left > step for step in (0.7, 1.7)) for organ, value in strain.items()}
            results = {name: _measured(random, lab, strain) for name, lab in labs.items()}
            self.shifts.append(Shift(time, strain, states, results))

    def _prescribe(self, start: datetime, discharged: datetime) -> None:
        drugs, orders = content("drugs"), dict[str, Order]()
        for condition in self.patient.conditions:
            drug = condition["drug"]
            orders[drug] = Order(
                drug, pick(self.random, drugs[drug]["doses"]), condition["name"], start, from_home=True
            )
        for onset, problem in self.onsets:
            for drug in problem.get("holds", ()):
                if drug in orders and orders[drug].stop is None:
                    orders[drug].stop, orders[drug].held_for = onset, problem["name"]
            for drug in problem.get("drugs", ()):
                days = drugs[drug].get("days")
                stop = min(onset + days * _DAY, discharged) if days else None
                orders.setdefault(
                    drug, Order(drug, pick(self.random, drugs[drug]["doses"]), problem["name"], onset, stop)
                )
        self.orders = list(orders.values())
        for begin, end in self.spells("heart") if self.patient.age else ():
            dose = pick(self.random, drugs["norepinephrine"]["doses"])
            self.orders.append(Order("norepinephrine", dose, "low blood pressure", begin, end or discharged))
