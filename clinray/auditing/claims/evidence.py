"""The sentences of the whole chart that bear on a claim, for it or against it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from clinray.auditing.claims.claims import Claim
from clinray.auditing.record.history import History
from clinray.auditing.record.passages import Mention, Passage, Word
from clinray.text.clinical.concepts import DRUG, drug
from clinray.text.clinical.context import DENIED, DOUBTED, ENDED, HELD
from clinray.text.segment.layout import COLON, NUMBER

_CANDIDATES, _COVER = 10, 4  # sentences
_LEAST_GAIN = 0.06  # of a claim's weight, that a further sentence must add
_NARRATIVE = 0.2  # the weight of a word that is not telling
_SHORTEST_CLIPPING = 4  # letters, as in "bisop" for bisoprolol
_ACRONYM_LENGTHS = (5, 4, 3, 2)


class Part(NamedTuple):
    """A word of a claim. A sentence holds it if it has any of the `keys`: the word's own, its concept's, or a short form."""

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
        return words[-1].layout & COLON != 0 and not self.clause.mentions

    @cached_property
    def short_forms(self) -> dict[int, tuple[str, range]]:
        """By token, the chart's own abbreviation of words that it never has in full, and the tokens that it stands for."""
        history, found = self.history, {}
        words = [word for word in self.clause.words if word.terms and not word.layout & NUMBER]
        for at, word in enumerate(words):
            if history.has(word.terms[-1]) or word.token in found:
                continue
            runs = (
                words[first : first + size]
                for size in _ACRONYM_LENGTHS
                for first in range(max(at - size + 1, 0), at + 1)
                if first + size <= len(words)
            )
            for run in runs:
                if (initials := "".join(each.text[0] for each in run)) in self.record.acronyms and history.has(
                    key := self.lexicon.stem(initials)
                ):
                    found |= dict.fromkeys((each.token for each in run), (key, range(run[0].token, run[-1].token + 1)))
                    break
            else:
                clippings = (word.text[:size] for size in range(len(word.text) - 2, _SHORTEST_CLIPPING - 1, -1))
                if clipping := next(filter(history.has, clippings), None):
                    found[word.token] = clipping, range(word.token, word.token + 1)
        return found

    @cached_property
    def parts(self) -> list[Part]:
        history, parts = self.history, []
        concepts = {
            token: mention.concept.id for mention in self.clause.mentions for token in range(mention.start, mention.end)
        }
        for word in self.clause.words:
            if word.terms:
                others = (concepts.get(word.token), self.short_forms.get(word.token, (None,))[0])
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
                shares[np.concatenate([self.history.sentences(key) for key in part.keys])] += part.weight / self.total
        return shares

    @cached_property
    def candidates(self) -> list[Passage]:
        """The sentences most like the claim, best first. What the rest of its sentence says breaks ties, then time."""
        scores, sentence = self._shares(), self.claim.sentence
        if sentence is not self.clause:
            for term in {word.terms[-1] for word in sentence.words if word.telling} - self.clause.keys:
                scores[self.history.sentences(term)] += 0.25 * self.history.weight(term) / self.total
        scores[list(self.linked)] += 1
        found = np.flatnonzero(scores)
        lengths = self.record.prose.bounds[found + 1] - self.record.prose.bounds[found]
        order = np.argsort(-(scores[found] / (1 + lengths / 200) + 1e-9 * found))[:_CANDIDATES]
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
        found = []
        for mention in self.clause.mentions:
            places = self.history.places(mention.concept.id)
            differing = (self.record.reading.context[places] & ~mention.states) & (DENIED | DOUBTED | ENDED | HELD)
            found += map(self.record.around, places[differing != 0][-1:].tolist())
        return found

    @cached_property
    def topics(self) -> list[Topic]:
        topics, named = [], set[int]()
        for concept, start, end, states in self.clause.mentions:
            if len(places := self.history.places(concept.id)):
                topics.append(Topic(range(start, end), concept.kind, states, places))
                named.update(range(start, end))
        for word in self.clause.words:
            if word.telling and word.token not in named and len(places := self.history.places(word.terms[-1])):
                topics.append(Topic(range(word.token, word.token + 1), 0, word.states, places))
        return topics

    def closest(self, places: np.ndarray) -> tuple[float, range]:
        """Of these tokens, the one whose sentence holds most of the claim, or else the last; with that share."""
        sentences = self.record.prose.sentence_of[places]
        for passage in sorted(self.candidates, key=self.share, reverse=True):
            for token in places[sentences == passage.sentence][:1].tolist():
                return self.share(passage), range(token, token + 1)
        return 0.0, range(places[-1], places[-1] + 1) if len(places) else range(0)

    def share(self, passage: Passage) -> float:
        if passage not in self._known:
            self._known[passage] = sum(part.weight for part in self.parts if not passage.keys.isdisjoint(part.keys))
        return self._known[passage] / self.total

    def is_charted(self, mention: Mention) -> bool:
        """Whether the chart has the concept: by its id, by its ingredients, or by all its words in one sentence."""
        history, concept = self.history, mention.concept
        if history.has(concept.id):
            return True
        if concept.kind == DRUG and "+" in concept.name:
            return all(history.has(drug(part).id) for part in concept.name.split("+"))
        parts = [part for part in self.parts if mention.start <= part.word.token < mention.end]
        if not all(part.charted for part in parts):
            return False
        holders = [set(np.concatenate(list(map(history.sentences, part.keys))).tolist()) for part in parts]
        return len(parts) < 2 or bool(set.intersection(*holders))
