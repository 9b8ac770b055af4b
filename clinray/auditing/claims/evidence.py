"""The sentences of the whole chart that bear on a claim, for it or against it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from clinray.auditing.claims.claims import Claim
from clinray.auditing.claims.short_forms import ShortForm, short_forms
from clinray.auditing.record.days import sentences_by_day
from clinray.auditing.record.history import History
from clinray.auditing.record.passages import Mention, Passage, Word
from clinray.auditing.record.shown import shown_by
from clinray.text.clinical.concepts import CONDITION, DRUG, Concept, drug
from clinray.text.clinical.context import DENIED, DOUBTED, ENDED, HELD
from clinray.text.segment.layout import CAPITAL, COLON, NUMBER, STOP
from clinray.text.segment.sections import ALLERGIES, CODE_STATUS

_CANDIDATES, _COVER = 10, 4  # sentences
_LEAST_GAIN = 0.06  # of a claim's weight, that a further sentence must add
_NARRATIVE = 0.2  # the weight of a word that is not telling
_SAME_DAY = 0.3  # of a claim's weight, that a sentence gains by naming its day


class Part(NamedTuple):
    """A word of a claim. A sentence holds it if it has any of the `keys`: its own, its concept's, or a short form."""

    word: Word
    keys: tuple[str, ...]
    weight: float
    charted: bool


class Topic(NamedTuple):
    """A concept or a telling word of a claim, and everywhere that the chart has it."""

    words: range
    kind: int  # of the concept, or 0
    states: int
    places: np.ndarray  # tokens, oldest first


class Evidence:
    """One claim, beside the chart as it stood. `linked` are sentences that an encoder found alike in meaning."""

    def __init__(self, claim: Claim, history: History, linked: tuple[int, ...] = ()) -> None:
        self.claim, self.clause, self.history, self.linked = claim, claim.clause, history, linked
        self.record, self.lexicon = history.record, history.lexicon
        self._known: dict[Passage, float] = {}
        self.copied = history.is_copy(claim.sentence.sentence)

    @cached_property
    def is_framing(self) -> bool:
        """Whether it says nothing that could be checked: "Here is a summary in 100 words:", or a heading."""
        words = self.claim.sentence.words
        if self.clause.section in (ALLERGIES, CODE_STATUS) and not words[-1].layout & COLON:
            return False
        titled = all(word.layout & CAPITAL for word in words if word.terms) and not words[-1].layout & STOP
        return bool(words[-1].layout & COLON or titled) and not (
            self.clause.mentions or (titled and self.clause.quantities)
        )

    @cached_property
    def short_forms(self) -> dict[int, ShortForm]:
        return short_forms(self.clause, self.history)

    def _short_key(self, token: int) -> str | None:
        """The term under which the chart's short form is found."""
        if token not in self.short_forms:
            return None
        place = int(self.short_forms[token].places[0])
        return next(iter(self.record.around(place)[place].terms[-1:]), None)

    @cached_property
    def dated(self) -> list[Passage]:
        """The sentences that name one of the claim's days."""
        days = {day for date in self.clause.dates if date.sure for day in date.days}
        named = self.history.remembered(sentences_by_day) if days else {}
        return [self.record.sentence(at) for day in sorted(days) for at in named.get(day, [])[-_CANDIDATES:]]

    @cached_property
    def shown(self) -> dict[Mention, Concept]:
        """The claim's conditions that no note names but a value shows, each with the result that does."""
        unnamed = (mention for mention in self.clause.mentions if not self.history.has(mention.concept.id))
        return {mention: result for mention in unnamed if (result := shown_by(self.history, mention.concept))}

    @cached_property
    def parts(self) -> list[Part]:
        history, parts = self.history, []
        concepts = {
            token: self.shown.get(mention, mention.concept).id
            for mention in self.clause.mentions
            for token in range(mention.start, mention.end)
        }
        for word in self.clause.words:
            if word.terms:
                others = (concepts.get(word.token), self._short_key(word.token))
                keys = tuple(key for key in (word.terms[-1], *others) if key and history.has(key))
                weight = min(map(history.weight, keys or word.terms[-1:]))
                slight = not (word.telling or word.layout & NUMBER or word.token in concepts)
                parts.append(Part(word, keys, weight * (_NARRATIVE if slight else 1), bool(keys)))
        return parts

    @cached_property
    def total(self) -> float:
        return sum(part.weight for part in self.parts) or 1.0

    def _shares(self) -> np.ndarray:
        """How much of the claim's weight each source sentence holds, float64[sources]."""
        shares = np.zeros(self.record.sources)
        for part in self.parts:
            if part.keys:
                holders = list(map(self.history.sentences, part.keys))
                shares[np.concatenate(holders) if len(holders) > 1 else holders[0]] += part.weight / self.total
        return shares

    @cached_property
    def candidates(self) -> list[Passage]:
        """The sentences most like the claim, best first. What the rest of its sentence says breaks ties, then time."""
        scores, sentence = self._shares(), self.claim.sentence
        if sentence is not self.clause:
            for term in {word.terms[-1] for word in sentence.words if word.telling} - self.clause.keys:
                scores[self.history.sentences(term)] += 0.25 * self.history.weight(term) / self.total
        scores[list(self.linked)] += 1
        scores[[passage.sentence for passage in self.dated]] += _SAME_DAY
        found = np.flatnonzero(scores)
        lengths = self.record.prose.bounds[found + 1] - self.record.prose.bounds[found]
        ranks = -(scores[found] / (1 + lengths / 200) + 1e-9 * found)
        best = ranks.argpartition(_CANDIDATES)[:_CANDIDATES] if len(found) > _CANDIDATES else np.arange(len(found))
        order = best[ranks[best].argsort()]
        return list(map(self.record.sentence, found[order].tolist()))

    @cached_property
    def cover(self) -> list[Passage]:
        """The few sentences that between them hold most of the claim, best first."""
        chosen, left = self.candidates[:1], self.parts
        while chosen and len(chosen) < _COVER:
            left = [part for part in left if part.charted and chosen[-1].keys.isdisjoint(part.keys)]
            gains = [
                sum(part.weight for part in left if not each.keys.isdisjoint(part.keys)) for each in self.candidates
            ]
            if max(gains) < _LEAST_GAIN * self.total:
                break
            chosen.append(self.candidates[gains.index(max(gains))])
        return chosen

    @cached_property
    def against(self) -> list[Passage]:
        """For each of the claim's concepts, the last sentence that denies, doubts or ends it."""
        found = list[Passage]()
        for mention in self.clause.mentions:
            places = self.history.places(mention.concept.id)
            differing = (self.record.reading.context[places] & ~mention.states) & (DENIED | DOUBTED | ENDED | HELD)
            found += map(self.record.around, places[differing != 0][-1:].tolist())
        return found

    @cached_property
    def topics(self) -> list[Topic]:
        topics, named = [], set[int]()
        for concept, start, end, states in self.clause.mentions:
            if len(places := self._places_of(concept, start, end)):
                topics.append(Topic(range(start, end), concept.kind, states, places))
                named.update(range(start, end))
        for word in self.clause.words:
            if word.telling and word.token not in named and len(places := self.history.places(word.terms[-1])):
                topics.append(Topic(range(word.token, word.token + 1), 0, word.states, places))
        return topics

    def _places_of(self, concept: Concept, start: int, end: int) -> np.ndarray:
        """With its short form and, for one word, its other forms: "ischemic bowel" has ischemia.

        A concept that the chart lacks has the places of its last word if all of them deny it, as "no seizure" does a
        febrile seizure.
        """
        history, last = self.history, self.clause[end - 1]
        found = [history.places(concept.id), *([self.short_forms[start].places] if start in self.short_forms else [])]
        if last.terms and concept.kind == CONDITION:
            others = history.places(last.terms[-1])
            denied = not len(found[0]) and (self.record.reading.context[others] & DENIED).all()
            found += [others] if end == start + 1 or (denied and not last.states & DENIED) else []
        return self.record.in_time_order(np.unique(np.concatenate(found))) if len(found) > 1 else found[0]

    def closest(self, places: np.ndarray) -> tuple[float, range]:
        """Of these tokens, the one whose sentence holds most of the claim, or else the last; with that share."""
        sentences = self.record.prose.sentence_of[places]
        for passage in sorted(self.candidates, key=self.share, reverse=True):
            for token in places[sentences == passage.sentence][:1].tolist():
                return self.share(passage), range(token, token + 1)
        return 0.0, range(places[-1], places[-1] + 1) if len(places) else range(0)

    def words_of(self, quantity: int) -> range:
        return range(*self.record.reading.quantities[quantity].item()[:2])

    def share(self, passage: Passage) -> float:
        if passage not in self._known:
            self._known[passage] = sum(part.weight for part in self.parts if not passage.keys.isdisjoint(part.keys))
        return self._known[passage] / self.total

    def is_charted(self, mention: Mention) -> bool:
        """Whether the chart has the concept: by its id, by its ingredients, or by all its words in one sentence."""
        history, concept = self.history, mention.concept
        if history.has(concept.id) or mention in self.shown or mention.start in self.short_forms:
            return True
        if concept.kind == DRUG and "+" in concept.name:
            return all(history.has(drug(part).id) for part in concept.name.split("+"))
        parts = [part for part in self.parts if mention.start <= part.word.token < mention.end]
        if not all(part.charted for part in parts):
            return False
        holders = [set(np.concatenate(list(map(history.sentences, part.keys))).tolist()) for part in parts]
        return len(parts) < 2 or bool(set.intersection(*holders))
