"""The notes of one admission: its facts as they become known, among observations that follow each organ's state."""

from dataclasses import dataclass, field
from datetime import datetime
from random import Random
from typing import Any, NamedTuple

from clinray.records.synthetic.facts import LISTS, Fact
from clinray.records.synthetic.illness import WELL, Course
from clinray.records.synthetic.language import Blanks, capitalised, content, mistyped, pick, wrapped
from clinray.records.synthetic.observations import is_passage, observed, state_for

_WIDTH = 78
_COPIED_FORWARD = 0.2  # of the observations that an earlier note made of an organ in the same state


@dataclass(eq=False)
class Note:
    category: str
    time: datetime
    text: str = ""
    retracted: bool = False
    is_addendum: bool = False


class Source(NamedTuple):
    """Where a fact was first written."""

    fact: Fact
    note: Note
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.fact.text)


@dataclass
class Chart:
    random: Random
    course: Course
    blanks: Blanks
    unwritten: list[Fact]
    sources: list[Source] = field(default_factory=list)
    _earlier: dict[tuple[str, str, int], str] = field(default_factory=dict)

    def notes(self, times: list[datetime], discharged: datetime) -> list[Note]:
        """An admission note at the first of the `times`, a note at each other one, and a last note at discharge."""
        kinds = content("notes")["kinds"]
        shares = content("notes")["adult" if self.course.patient.age else "newborn"]
        names = self.random.choices(list(shares), list(shares.values()), k=len(times) - 1)
        notes = [self._note(kinds["admission" if self.course.patient.age else "birth"], times[0])]
        for name, time in zip(names, times[1:], strict=True):
            notes.append(
                self._note(kinds[self.course.problem["study"] if name == "study" else name], time, may_retract=True)
            )
        return [*notes, self._note(kinds["last"], discharged)]

    def outpatient(self, time: datetime) -> Note:
        """A test from before the illness."""
        kind = content("notes")["kinds"][pick(self.random, content("notes")["outpatient"])]
        blanks = Blanks(self.random, self.blanks | {"indication": "a routine checkup", "pulse": 72})
        blanks["today"] = f"[**{time:%Y-%m-%d}**]"
        sections = "".join(
            f"{heading}:\n{wrapped(text, _WIDTH)}\n\n"
            for heading, parts in kind["sections"].items()
            if (text := " ".join(observed(part, WELL, blanks) for part in parts if is_passage(part)))
        )
        return Note(kind["category"], time, sections)

    def _note(self, kind: dict[str, Any], time: datetime, may_retract: bool = False) -> Note:
        random, shift = self.random, self.course.at(time)
        note = Note(kind["category"], time, retracted=may_retract and random.random() < 0.001)
        blanks = Blanks(random, self.blanks | shift.labs | shift.vitals(random))
        blanks["today"] = f"[**{time.date()}**]"
        for heading, parts in kind["sections"].items():
            start, texts = len(note.text) + len(heading) + 2, list[str]()
            for part in parts:
                if is_passage(part):
                    new = [self._observed_or_copied(note, part, shift.states, blanks)]
                elif part in ("given", "current drugs", "plans"):
                    new = self._treatment(part, time)
                else:
                    new = self._recorded(note, part, start + sum(len(text) + 1 for text in texts))
                texts += filter(None, new)
            if texts:
                listed = parts[0] in (*LISTS, "current drugs")
                body = "\n".join(texts) if listed else wrapped(" ".join(texts), _WIDTH)
                note.text += f"{heading}:\n{body}\n\n"
        return note

    def _recorded(self, note: Note, topic: str, start: int) -> list[str]:
        """The topic's facts that are due. With `again`, those of earlier notes, copied forward."""
        if topic.endswith(" again"):
            return [source.fact.text for source in self.sources if source.fact.topic == topic.removesuffix(" again")]
        due = [fact for fact in self.unwritten if fact.topic == topic and fact.time <= note.time and not note.retracted]
        for fact in due:
            self.unwritten.remove(fact)
            self.sources.append(Source(fact, note, start))
            start += len(fact.text) + 1
        return [fact.text for fact in due]

    def _treatment(self, part: str, time: datetime) -> list[str]:
        if part == "plans":
            return [self.blanks.fill(problem["plan"]) for onset, problem in self.course.onsets if onset <= time]
        active = [capitalised(order.written()) for order in self.course.orders if order.is_active(time)]
        if part == "given":
            return [f"{order} given at {self.blanks['clock']}." for order in active if self.random.random() < 0.5]
        return active

    def _observed_or_copied(self, note: Note, name: str, states: dict[str, int], blanks: Blanks) -> str:
        passage = content("observations")[name]
        key = (note.category, name, state_for(name, states))
        if key not in self._earlier or not passage.get("copied") or self.random.random() > _COPIED_FORWARD:
            self._earlier[key] = observed(name, key[2], blanks)
            if passage.get("copied"):  # Reports are dictated and checked, but bedside notes are typed in haste.
                for _ in range(len(self._earlier[key]) // 30):
                    self._earlier[key] = mistyped(self.random, self._earlier[key])
        return self._earlier[key]
