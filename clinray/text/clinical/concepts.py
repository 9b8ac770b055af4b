"""Concepts: whole phrases with ids. Lasix is furosemide and a heart attack is a myocardial infarction."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from clinray.text.clinical import vocabularies
from clinray.text.clinical.lexicon import Lexicon, american
from clinray.text.clinical.own_lists import DOMAINS, OMOP
from clinray.text.segment.layout import BRACKET, CAPITAL, COMMA, LINE, NUMBER, SLASH, SPACE
from clinray.text.segment.phrases import Phrases
from clinray.text.segment.sentences import Prose
from clinray.text.word_lists import among

DRUG, DRUG_CLASS, CONDITION, ORGANISM, PROCEDURE, STUDY, RESULT = KINDS = range(1, 8)
_LISTS = {"conditions": CONDITION, "organisms": ORGANISM, "procedures": PROCEDURE, "studies": STUDY}
_LISTS |= {"results": RESULT, "drugs": DRUG}
_OMOP_KINDS = dict(zip(DOMAINS, (CONDITION, DRUG, RESULT, PROCEDURE), strict=True))
_ENDINGS = {"drug_endings": DRUG, "condition_endings": CONDITION, "procedure_endings": PROCEDURE}
_INGREDIENTS = re.compile(r",? and |, |/| with ")
_WORD = re.compile(r"[^\W_]+")
_SHORTEST_STEM = 3  # letters before an ending
_SHORTEST_CLIPPING = 5  # letters, as in "bisop" for bisoprolol
_NAME, _UNIT, _OFTEN, _VERB = range(1, 5)  # parts of an order
_AN_ORDER = 7  # words
_GENERATIONS = 3  # of broader concepts; beyond these they are as vague as "abnormality of the abdomen"


class Concept(NamedTuple):
    id: str  # HP:0001658, drug:furosemide, OMOP:4329847 or clinray:septic shock; a combination joins its drugs by +
    name: str
    kind: int


def drug(*ingredients: str) -> Concept:
    name = "+".join(sorted(set(ingredients)))
    return Concept(f"drug:{name}", name, DRUG)


def spelling(word: str) -> str:
    """A word as concepts' names are compared: American, and singular."""
    word = american(word)
    return word[:-1] if len(word) > 4 and word[-1] == "s" and word[-2] not in "isu" else word


def _key(name: str) -> str:
    return name if name.isalpha() and name.islower() else " ".join(_WORD.findall(name.casefold()))


class Concepts:
    """Every concept of a lexicon. Where two share a name, the hospital's wins, then clinray's, then a vocabulary's."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, lists = lexicon, lexicon.lists("concepts")
        self._named: dict[str, Concept] = {}
        self._parents: dict[str, list[str]] = {}
        for term, names, self._parents[term] in vocabularies.findings():
            self._named |= dict.fromkeys(
                map(_key, names), Concept(term, names[0].lower() if names else term, CONDITION)
            )
        self._own_drugs = {line.split(" = ")[0] for line in lists["drugs"]}
        self._add_drugs()
        for name, kind in _LISTS.items():
            for line in lists[name]:
                self._add(line.split(" = "), kind)
        self._classes = {
            self._add(line.split(" = "), DRUG_CLASS): ends.split() for line, ends in lists["classes"].items()
        }
        for number, domain, *names in lexicon.added.get(OMOP, ()):
            self._add(names, _OMOP_KINDS[domain], f"OMOP:{number}")
        for name, kinds in lists["kinds"].items():
            for kind in kinds:
                self._parents.setdefault(self._add([kind], CONDITION, keep=True).id, []).append(
                    self._add([name], CONDITION, keep=True).id
                )
        self._listed = list(self._named.values())
        self._phrases = Phrases({name: label for label, name in enumerate(self._named, 1)}, spelling)
        self.implied = lru_cache(maxsize=None)(self._implied)

    def _add_drugs(self) -> None:
        refused, brands = self._lexicon.words("concepts", "not_drugs"), self._lexicon.lists("synonyms")["brands"]
        listed = {name: generic for name, generic in vocabularies.drug_names() if name not in refused}
        salts = self._lexicon.words("concepts", "salts")
        generics = {
            name: [_without(part, salts) for part in _INGREDIENTS.split(generic)] for name, generic in listed.items()
        }
        own = {name: ingredients.split() for name, ingredients in brands.items()}
        generics |= {part: generics.get(part, [part])[:1] for parts in own.values() for part in parts}
        generics |= {name: [generics[part][0] for part in parts] for name, parts in own.items()}
        self._named |= {_key(name): drug(*parts) for name, parts in generics.items()}

    def _add(self, names: list[str], kind: int, new_id: str = "", keep: bool = False) -> Concept:
        """Give all these names to one concept, which is the one that already has the first, if that is of this kind."""
        known = self._named.get(_key(names[0]))
        if known and (keep or known.kind == kind or (kind == DRUG_CLASS and names[0] in self._own_drugs)):
            concept = known
        else:
            concept = (
                drug(names[0].lower()) if kind == DRUG else Concept(new_id or f"clinray:{names[0]}", names[0], kind)
            )
        for key in map(_key, names):
            if (other := self._named.get(key)) and other.kind == kind and other.id != concept.id:
                self._parents.setdefault(concept.id, []).extend(self._parents.get(other.id, ()))
                self._parents.setdefault(other.id, []).append(concept.id)
            self._named[key] = concept
        return concept

    def _implied(self, concept: Concept) -> frozenset[str]:
        """The ids of all that this concept also mentions: its ingredients, classes and broader concepts."""
        found = {concept.id}
        if concept.kind == DRUG:
            for part in concept.name.split("+"):
                found.add(drug(part).id)
                found |= {group.id for group, ends in self._classes.items() if any(_fits(part, end) for end in ends)}
            return frozenset(found)
        words = _key(concept.name).split()
        found |= {
            other.id
            for at in range(1, len(words))
            if words[at - 1] != "non" and (other := self._named.get(" ".join(words[at:])))
        }
        for _ in range(_GENERATIONS):
            found |= {parent for child in found for parent in self._parents.get(child, ())}
        return frozenset(found)

    def named(self, name: str) -> Concept | None:
        return self._named.get(_key(name))

    def find(self, prose: Prose) -> "Mentions":
        labels, lengths = self._phrases.find(prose)
        starts, ids = np.flatnonzero(labels), prose.tokens.ids
        edges = np.bincount(starts, minlength=len(ids) + 1) - np.bincount(
            starts + lengths[starts], minlength=len(ids) + 1
        )
        drugs = [
            concept for label in np.unique(labels[starts]).tolist() if (concept := self._listed[label - 1]).kind == DRUG
        ]
        free = edges.cumsum()[:-1] == 0
        guesses, guessed = self._guesses(prose, drugs, free)
        guessed &= free
        labels[guessed], lengths[guessed] = -1 - ids[guessed], 1
        starts = np.flatnonzero(labels)
        distinct, numbers = np.unique(labels[starts], return_inverse=True)
        found = [self._listed[label - 1] if label > 0 else guesses[-1 - label] for label in distinct.tolist()]
        return _combined(Mentions(found, numbers, starts, starts + lengths[starts]), prose.layout)

    def _guesses(self, prose: Prose, drugs: list[Concept], free: np.ndarray) -> tuple[dict[int, Concept], np.ndarray]:
        """Concepts for words that no vocabulary has, and which tokens have one.

        A word gives itself away by its ending, by being prescribed, or by beginning the name of one of these drugs and
        coming before a dose. `free` says which tokens are in no concept yet.
        """
        words, ids = prose.tokens.words, prose.tokens.ids
        kinds = self._lexicon.of_words(_kind_by_ending, words)
        kinds[self._prescribed(prose, free & (kinds == 0)[ids])] = DRUG
        guesses = {word: _guess(words[word], kinds[word]) for word in np.flatnonzero(kinds).tolist()}
        clipped = {
            each.name[:size]: each
            for each in drugs
            if each.name.isalpha()
            for size in range(_SHORTEST_CLIPPING, len(each.name))
        }
        is_clipped = among(words, frozenset(clipped))
        guesses |= {word: clipped[words[word]] for word in np.flatnonzero(is_clipped).tolist()}
        figures = np.append(prose.layout & NUMBER != 0, [False] * 3)
        return guesses, (kinds > 0)[ids] | (is_clipped[ids] & (figures[1:-2] | figures[2:-1] | figures[3:]))

    def _prescribed(self, prose: Prose, free: np.ndarray) -> np.ndarray:
        """The words that open an item and come before a dose and a frequency, as in "Estradiol 1 mg daily"."""
        words, ids, layout = prose.tokens.words, prose.tokens.ids, prose.layout
        parts = np.append(self._lexicon.of_words(_part_of_an_order, words)[ids], [0] * _AN_ORDER)
        at = np.flatnonzero(free[:-1] & (parts[: len(ids)] == _NAME)[:-1] & (layout[1:] & NUMBER != 0))
        at = at[(parts[at + 2] == _UNIT) & (parts[at[:, None] + np.arange(3, _AN_ORDER)] == _OFTEN).any(axis=1)]
        opens = (layout[at - 1] & (CAPITAL - 1) != SPACE) | (parts[at - 1] == _VERB)
        return ids[at[opens & (layout[at + 2] & SLASH == 0)]]


class Mentions(NamedTuple):
    """M mentions, in order, of the `concepts`."""

    concepts: list[Concept]
    numbers: np.ndarray  # int64[M], into concepts
    starts: np.ndarray  # int64[M], tokens
    ends: np.ndarray


def _combined(mentions: Mentions, layout: np.ndarray) -> Mentions:
    """With one mention for drugs that hyphens join, and each concept listed once."""
    concepts, numbers, starts, ends = mentions
    drugs, kept = np.array([concept.kind == DRUG for concept in concepts], bool)[numbers], np.ones(len(numbers), bool)
    touching = (ends[:-1] == starts[1:]) & (layout[ends[:-1] - 1] & (SPACE | LINE | SLASH | COMMA | BRACKET) == 0)
    for at in np.flatnonzero(drugs[:-1] & drugs[1:] & touching).tolist():
        concepts.append(drug(*(part for number in numbers[at : at + 2] for part in concepts[number].name.split("+"))))
        numbers[at + 1], starts[at + 1], kept[at] = len(concepts) - 1, starts[at], False
    distinct = {concept: number for number, concept in enumerate(dict.fromkeys(concepts))}
    numbers = np.array([distinct[concept] for concept in concepts], np.int64)[numbers]
    return Mentions(list(distinct), numbers[kept], starts[kept], ends[kept])


def _without(name: str, salts: frozenset[str]) -> str:
    """Metoprolol tartrate is metoprolol, but magnesium sulfate stays."""
    base, _, salt = name.rpartition(" ")
    return base if salt in salts and base and base not in salts else name


def _fits(name: str, affix: str) -> bool:
    return name.startswith(affix[:-1]) if affix.endswith("-") else name.endswith(affix)


def _kind_by_ending(lexicon: Lexicon, word: str) -> int:
    if word in lexicon.words("concepts", "no_endings"):
        return 0
    ending = spelling(word)[_SHORTEST_STEM:]
    return next((kind for name, kind in _ENDINGS.items() if ending.endswith((*lexicon.words("concepts", name),))), 0)


def _part_of_an_order(lexicon: Lexicon, word: str) -> int:
    for part, name in ((_UNIT, "dose_units"), (_OFTEN, "often"), (_VERB, "ordering")):
        if word in lexicon.words("concepts", name):
            return part
    ordinary = word in lexicon.words("words", "function") or lexicon.stem(word) in lexicon.stems("words", "narrative")
    form = word in lexicon.words("concepts", "salts") or word in lexicon.words("audit", "filler")
    return _NAME * (
        word.isalpha() and len(word) >= _SHORTEST_CLIPPING and not (ordinary or form or word.endswith(("ed", "ing")))
    )


def _guess(word: str, kind: int) -> Concept:
    return drug(spelling(word)) if kind == DRUG else Concept(f"clinray:{spelling(word)}", word, int(kind))
