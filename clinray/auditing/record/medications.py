"""Each drug's course through an admission: at home, started, changed, held or stopped, and how it was last given."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clinray.auditing.record.directives import names_allergy
from clinray.auditing.record.history import History
from clinray.auditing.record.passages import Mention, Passage
from clinray.auditing.record.record import Record
from clinray.text.clinical import context as state
from clinray.text.clinical.concepts import DRUG, RESULT, Concept
from clinray.text.clinical.context import CONTINUED, COURSE, ENDED, HELD, STARTED, perhaps
from clinray.text.clinical.lexicon import Lexicon
from clinray.text.clinical.quantities import ACTIVITY, AMOUNT, FREQUENCY, HINTED, MASS, VOLUME
from clinray.text.segment.signs import ARROW

AT_HOME, AT_DISCHARGE = "Medication history", "Discharge medications"  # sections
STOPPED = ENDED | HELD
_RECENT = 40  # sentences; those before them are only searched for what was taken at home


@dataclass(frozen=True)
class Order:
    """What one sentence says of one drug."""

    passage: Passage
    mention: Mention
    action: int  # the bits of COURSE
    doses: list[int]  # indices of the reading's quantities
    frequencies: list[int]
    routes: dict[str, int]  # with the token of each
    at_home: bool
    real: bool  # not denied, someone else's, or only thought of

    @property
    def decisive(self) -> bool:
        """Whether it says that the drug is now given, or that it is not."""
        return self.real and bool(self.action or (not self.at_home and (self.doses or self.frequencies)))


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
    mention, reading, lexicon = drugs[at], passage.reading, passage.reading.lexicon
    limit = min([limit, *(other.start for other in passage.of_kind(RESULT) if other.start >= mention.end)])
    doses, frequencies = [], list[int]()
    for index in passage.quantities:
        start, end, dimension, per, form = reading.quantities[index].item()[:5]
        leads = mention.start - end in (0, 1) and dimension == MASS and (at == 0 or passage[end].text == "of")
        if (mention.end <= start < limit or leads) and form != HINTED:
            if dimension == FREQUENCY:
                frequencies.append(index)
            elif dimension in (MASS, ACTIVITY, AMOUNT, VOLUME) or (
                not dimension and _is_bare_dose(passage, mention, start)
            ):
                doses.append(index)
    routes = {
        route: word.token
        for word in passage.between(mention.start - 1, limit)
        if (route := lexicon.compiled(_routes).get(word.text))
        and word.token + 1 != (limit if limit < passage.end else -1)
    }
    at_home = passage.section == AT_HOME or any(
        word.text == "home" for word in passage.between(mention.start - 2, mention.start) if not word.states & state.CUE
    )
    action = _action(passage, drugs, at, limit)
    unreal = mention.states & (state.DENIED | state.OTHER | state.DOUBTED) or (
        mention.states & state.PLANNED and not action
    )
    return Order(passage, mention, action, doses, frequencies, routes, at_home, not unreal)


def _routes(lexicon: Lexicon) -> dict[str, str]:
    return {word: route for route, words in lexicon.lists("audit")["routes"].items() for word in words.split()}


def _is_bare_dose(passage: Passage, mention: Mention, start: int) -> bool:
    between = passage.between(mention.end, start)
    near = all(word.text == "to" or word.states & state.CUE for word in between) and len(between) <= 2
    return near and passage.date_at(start) is None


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
    return action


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
        return next((order for order in self.orders if order.at_home and order.real), None)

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
    return Course([order for order in orders if order.mention.concept == drug])


def _orders(record: Record, sentence: int) -> list[Order]:
    return orders_in(record.sentence(sentence))


def drugs_of(history: History) -> Iterator[Concept]:
    return (
        concept
        for concept in history.record.reading.mentions.concepts
        if concept.kind == DRUG and history.has(concept.id)
    )
