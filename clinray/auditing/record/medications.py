"""Each drug's course through an admission: at home, started, changed, held or stopped, and how it was last given."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from clinray.auditing.record.directives import names_allergy
from clinray.auditing.record.history import History
from clinray.auditing.record.passages import Mention, Passage
from clinray.auditing.record.record import Record
from clinray.text.clinical import context as state
from clinray.text.clinical.concepts import DRUG, DRUG_CLASS, RESULT, Concept, Concepts
from clinray.text.clinical.context import CONTINUED, COURSE, ENDED, HELD, STARTED, perhaps
from clinray.text.clinical.lexicon import Lexicon
from clinray.text.clinical.quantities import ACTIVITY, AMOUNT, COUNT, FREQUENCY, HINTED, MASS, TIME, VOLUME
from clinray.text.segment.layout import COMMA
from clinray.text.segment.sections import AT_DISCHARGE, AT_HOME, HELD_DRUGS, STOPPED_DRUGS
from clinray.text.segment.signs import ARROW

STOPPED = ENDED | HELD
_IF = frozenset(("if", "unless"))
_LISTED = {STOPPED_DRUGS: ENDED, HELD_DRUGS: HELD}  # what a section says of a drug that it only lists
_DOSED = (MASS, ACTIVITY, AMOUNT, VOLUME)
_LEADING = 3  # words of a line, among which a listed drug stands
_REGIMEN = 8  # words after a drug in which its route is given
_LAST_NOTES, _A_LIST = 2, 3  # a line of these notes, with this many doses, may be the discharge list
_RECENT = 40  # sentences; those before them are only searched for what was taken at home


@dataclass(frozen=True)
class Order:
    """What one sentence says of one drug."""

    passage: Passage
    mention: Mention
    action: int  # the bits of COURSE
    doses: list[int]  # indices of the reading's quantities
    frequencies: list[int]
    durations: list[int]
    routes: dict[str, int]  # with the token of each
    at_home: bool
    real: bool  # not denied, someone else's, or only thought of
    former: list[int]  # the 5 of "from 5 to 10 mg"
    tablets: float  # of the dose, at a time
    as_needed: bool

    @property
    def decisive(self) -> bool:
        """Whether it says that the drug is now given, or that it is not."""
        heads_a_line = self.passage.section == AT_DISCHARGE and self.mention.start - self.passage.start < _LEADING
        listed = self.doses or self.frequencies or heads_a_line
        return self.real and bool(self.action or (listed and not self.at_home))


def orders_in(passage: Passage) -> list[Order]:
    """A drug's dose, frequency and route are those between it and the next drug."""
    drugs = [] if names_allergy(passage) else passage.of_kind(DRUG)
    drugs = [drug for before, drug in zip([None, *drugs], drugs, strict=False) if not _repeats(before, drug)]
    limits = [*(drug.start for drug in drugs[1:]), passage.end]
    return [_order(passage, drugs, at, limit) for at, limit in zip(range(len(drugs)), limits, strict=False)]


def _repeats(before: Mention | None, drug: Mention) -> bool:
    """As in "furosemide (Lasix)"."""
    return before is not None and before.concept == drug.concept and drug.start - before.end < 2


def _order(passage: Passage, drugs: list[Mention], at: int, limit: int) -> Order:
    mention, reading = drugs[at], passage.reading
    clause_end = int(reading.clauses[reading.clause_of[mention.end - 1] + 1])
    limit = min([limit, clause_end, *(other.start for other in passage.of_kind(RESULT) if other.start >= mention.end)])
    doses, frequencies, durations = list[int](), list[int](), list[int]()
    for index in passage.quantities:
        start, end, dimension, per, form = reading.quantities[index].item()[:5]
        leads = dimension == MASS and (
            (end == mention.start and at == 0) or (end + 1 == mention.start and passage[end].text == "of")
        )
        if not (mention.end <= start < limit or leads) or form == HINTED or per == VOLUME:
            continue
        if dimension == FREQUENCY:
            frequencies.append(index)
        elif dimension in _DOSED or (not dimension and _is_bare_dose(passage, mention, start)):
            doses.append(index)
        elif dimension == TIME and (doses or frequencies) and passage[start - 1].text in ("for", "x"):
            durations.append(index)
    former = [dose for dose, following in pairwise(doses) if _is_former(passage, dose, following)]
    doses = [dose for dose in doses if dose not in former]
    home = any(
        word.text == "home" and not word.states & state.CUE
        for word in passage.between(mention.start - 2, mention.start)
    )
    action = _action(passage, drugs, at, limit)
    unreal = mention.states & (state.DENIED | state.OTHER | state.DOUBTED | (0 if action else state.PLANNED))
    if action & STOPPED and passage.has(_IF):  # "If it bleeds, stop apixaban."
        action, unreal = 0, unreal or not doses
    counts = (each for each in reading.quantities[passage.quantities] if mention.end <= each["start"] < limit)
    tablets = next((float(each["value"]) for each in counts if each["dimension"] == COUNT), 1)
    regimen = [word.text for word in passage.between(mention.end, limit)]
    as_needed = ("up", "to") in pairwise(regimen) or not reading.lexicon.words("audit", "as_needed").isdisjoint(regimen)
    routes = _routes_in(passage, mention, min(limit, mention.end + _REGIMEN))
    return Order(
        passage,
        mention,
        action,
        doses,
        frequencies,
        durations,
        routes,
        home or _lists_home(passage),
        not unreal,
        former,
        tablets,
        as_needed,
    )


def _is_former(passage: Passage, dose: int, following: int) -> bool:
    starts = passage.reading.quantity_starts
    arrow = passage.reading.signs[starts[following]] & ARROW
    return bool(arrow) or (
        passage[max(starts[dose] - 1, passage.start)].text == "from" and passage[starts[following] - 1].text == "to"
    )


def _lists_home(passage: Passage) -> bool:
    """In a note that takes a history, the medications are those at home."""
    if passage.section != "Current medications":
        return passage.section == AT_HOME
    return _takes_a_history(passage) or passage.note == 0


def _takes_a_history(passage: Passage) -> bool:
    prose = passage.reading.prose
    return "Past medical history" in prose.sections[prose.sentences_in(passage.note)]


def _routes_in(passage: Passage, mention: Mention, limit: int) -> dict[str, int]:
    """The word just before the next drug is that drug's, as in "intravenous furosemide"."""
    routes, starts = passage.reading.lexicon.compiled(_routes), {other.start for other in passage.of_kind(DRUG)}
    words = passage.between(mention.start - 1, limit)
    own = (word for word in words if word.token < mention.start or word.token + 1 not in starts or word.layout & COMMA)
    return {routes[word.text]: word.token for word in own if word.text in routes}


def _routes(lexicon: Lexicon) -> dict[str, str]:
    return {word: route for route, words in lexicon.lists("audit")["routes"].items() for word in words.split()}


def _is_bare_dose(passage: Passage, mention: Mention, start: int) -> bool:
    between = passage.between(mention.end, start)
    near = all(word.text == "to" or word.states & state.CUE for word in between) and len(between) <= 2
    return near and not passage[start - 1].layout & COMMA and passage.date_at(start) is None


def _action(passage: Passage, drugs: list[Mention], at: int, limit: int) -> int:
    mention, lexicon = drugs[at], passage.reading.lexicon
    if at + 1 < len(drugs) and _is_swap(passage, mention, drugs[at + 1]):
        return ENDED
    if at and _is_swap(passage, drugs[at - 1], mention):
        return STARTED
    action = mention.states & COURSE
    following = [word for word in passage.between(mention.end, limit) if not word.states & state.CUE][:1]
    if action & ENDED and following and following[0].text in lexicon.words("audit", "later"):
        return CONTINUED  # "Stop prednisone after Friday."
    return action or (_LISTED.get(passage.section, 0) if mention.start - passage.start < _LEADING else 0)


def _is_swap(passage: Passage, old: Mention, new: Mention) -> bool:
    between, before = passage.between(old.end, new.start), passage.between(old.start - 3, old.start)
    if len(between) > 5 or old.concept == new.concept:
        return False
    if (passage.reading.signs[old.end : new.start + 1] & ARROW).any():
        return True
    swaps = passage.reading.lexicon.words("audit", "swaps")
    return any(word.text in swaps for word in before + between) and any(word.text in ("to", "with") for word in between)


@dataclass(frozen=True)
class Course:
    """One drug's orders, oldest first."""

    orders: list[Order]

    @cached_property
    def last(self) -> Order | None:
        """The order that still stands."""
        return next((order for order in reversed(self.orders) if order.decisive), None)

    @property
    def stopped(self) -> bool:
        return self.last is not None and bool(self.last.action & STOPPED) and not self.last.action & ~STOPPED

    @cached_property
    def home(self) -> Order | None:
        """Where it is listed as taken at home, or is held or continued without ever having been started."""
        real = [order for order in self.orders if order.real]
        first = next((order for order in real if order.action or not _takes_a_history(order.passage)), None)
        carried = real[0] if first and first.action in (HELD, CONTINUED) and not self.ever(STARTED) else None
        return next((order for order in real if order.at_home), carried)

    def latest(self, field: str) -> Order | None:
        """The last order that gives `doses`, `frequencies` or `routes`. What was taken at home is the oldest of all."""
        giving = [order for order in self.orders if getattr(order, field) and order.real]
        return next((order for order in reversed(giving) if not order.at_home), giving[-1] if giving else None)

    def ever(self, states: int) -> bool:
        return any(order.action & states or order.mention.states & perhaps(states) for order in self.orders)


def course_of(history: History, drug: Concept) -> Course:
    return history.remembered(_course, drug)


def _course(history: History, drug: Concept) -> Course:
    record, sentences = history.record, history.sentences(drug.id)
    kept = (np.arange(len(sentences)) >= len(sentences) - _RECENT) | (record.prose.sections[sentences] == AT_HOME)
    orders = (order for sentence in sentences[kept].tolist() for order in record.remembered(_orders, sentence))
    own = [order for order in orders if order.mention.concept == drug]
    groups = history.lexicon.compiled(Concepts).implied(drug) if own else frozenset()
    stops = [stop for stop in history.remembered(_class_stops) if stop.mention.concept.id in groups]
    told = {order.passage.note for order in own if order.action}
    stops = [stop for stop in stops if stop.mention.start > own[0].mention.start and stop.passage.note not in told]
    return Course(sorted(own + stops, key=lambda order: order.mention.start))


def _class_stops(history: History) -> list[Order]:
    """Orders such as "stop all NSAIDs", which name no drug."""
    record, mentions = history.record, history.record.reading.mentions
    classes = np.array([concept.kind == DRUG_CLASS for concept in mentions.concepts], bool)[mentions.numbers]
    heads = mentions.ends[classes] - 1
    heads = heads[(record.reading.context[heads] & ENDED != 0) & history.visible[record.note_of[heads]]]
    return [
        _order(passage, [mention], 0, passage.end)
        for passage in map(record.around, heads[-_RECENT:].tolist())
        if not passage.of_kind(DRUG)
        for mention in passage.of_kind(DRUG_CLASS)
        if mention.states & ENDED
    ]


def _orders(record: Record, sentence: int) -> list[Order]:
    return orders_in(record.sentence(sentence))


def drugs_of(history: History) -> Iterator[Concept]:
    return (
        concept
        for concept in history.record.reading.mentions.concepts
        if concept.kind == DRUG and history.has(concept.id)
    )


def discharge_list(history: History) -> list[Order]:
    """The chart's own list of what the patient leaves on, if it has one: a section, or a line of the last notes."""
    record = history.record
    listed = np.flatnonzero(history.readable & (record.prose.sections[: record.sources] == AT_DISCHARGE))
    last = listed[record.prose.notes[listed] == record.prose.notes[listed[-1:]]].tolist()
    if not last:
        late = np.flatnonzero(history.visible)[-_LAST_NOTES:]
        leaving = [each for each in history.passages(history.lexicon.stems("audit", "going_home")) if each.note in late]
        last = [each.sentence for each in leaving if sum(bool(order.doses) for order in orders_in(each)) >= _A_LIST][
            -1:
        ]
    return [order for sentence in last for order in record.remembered(_orders, sentence)]
