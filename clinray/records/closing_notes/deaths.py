"""Whether a text records the patient's own death.

It does if a sentence states a death and is about the patient, now; or if the note tells of two different things that
are found or done when someone has died. A relative's death, a feared one, and a form's empty field are none.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from clinray.records.closing_notes import death_words as words
from clinray.records.closing_notes.layout import among

_HEAD, _REACH = 200, 120  # characters: in which a title stands, and over which a word bears on another
_SENTENCE_END = re.compile(r"\.(?<!\b[md]r\.)(?<!\bmrs\.)(?<!\bms\.)(?<!\bpt\.)(?:[\s,]+|$)|[!;]\s*|\n(?<!:\n)\s*")
_MARGIN = " -*0123456789:/"  # a bullet or a time, in front of a line
_CLAUSE_END = re.compile(r",|\b(?:and|but|then)\b")


class _Sentence(NamedTuple):
    text: str
    earlier: list[str]  # the few before it

    def is_of_another(self, end: int) -> bool:
        """Whether someone else, who is more than a visitor, is spoken of before `end`."""
        return _names_another(self.text[:end])

    @property
    def follows_another(self) -> bool:
        return any(_names_another(text[-2 * _REACH :]) for text in self.earlier)

    @property
    def is_of_dying(self) -> bool:
        return any(map(words.DYING.search, [*self.earlier[-1:], self.text]))


def records_death(texts: pa.ChunkedArray) -> np.ndarray:
    """
    >>> texts = ["Mr. Ng died at 04:10.", "No heart sounds. Coroner told.", "Her father was pronounced dead in 1990."]
    >>> records_death(pa.chunked_array([texts])).tolist()
    [True, True, False]
    """
    return among(texts, words.SIEVE, _records_death)


def _records_death(text: str) -> bool:
    text = "\n".join(" ".join(line.split()) for line in text.split("\n"))
    text = re.sub(r"\n(?<=[a-z,]\n)(?=[a-z])", " ", text)  # unwrapped
    if re.search(r"[a-z] (?:died|expired|passed|pronounced)", text):
        text = words.FULL_NAME.sub(r"Mx \g<0>", text)
    text = words.AS_THEIR_RELATIVE.sub("patient", text.lower())
    if (title := words.TITLE.search(text[:_HEAD])) and not words.ANOTHER.search(text, 0, title.end() + 20):
        return True
    signs = set[str]()
    for sentence in _sentences(text):
        if _states_it(sentence):
            return True
        if not words.SUPPOSED.search(sentence.text) and not sentence.is_of_another(len(sentence.text)):
            signs |= {name for name, sign in words.SIGNS.items() if sign.search(sentence.text)}
            if _speaks_of_a_death(sentence):
                if words.PLACES_A_DEATH.search(sentence.text) or sentence.is_of_dying:
                    return True
                signs.add("death")
    return len(signs) > 1 and _add_up(signs, text)


def _sentences(text: str) -> Iterator[_Sentence]:
    """Those that may matter. One that never ends is judged in overlapping stretches."""
    sentences = _SENTENCE_END.split(text)
    for place, sentence in enumerate(sentences):
        for start in range(0, max(len(sentence) - 2 * _REACH, 1), 8 * _REACH):
            if words.CUE.search(stretch := sentence[start : start + 10 * _REACH]):
                yield _Sentence(" ".join(stretch.split()), sentences[max(place - 2, 0) : place])


def _add_up(signs: set[str], text: str) -> bool:
    if words.REVIVED.search(text):
        signs = signs - words.OF_AN_ARREST - {"given up"}
    if signs <= words.OF_AN_ARREST:
        is_lifeless = len(signs) > 1 and (
            "silent" in signs or ("pulseless" in signs and signs & {"stopped", "breathless"})
        )
        return bool(is_lifeless and not words.RESUSCITATING.search(text)) or {"in vain", "called"} <= signs
    return len(signs) > 1 and not signs <= words.PLANNED_AHEAD


def _names_another(text: str) -> bool:
    return bool(words.ANOTHER.search(text) and words.ANOTHER.search(words.VISITING.sub("", text)))


def _states_it(sentence: _Sentence) -> bool:
    text = sentence.text
    for at in words.OF_THE_WARD.finditer(text):
        if _is_real(text, at) and not words.NEVER_THE_PATIENT.search(text, max(at.start() - _REACH, 0), at.end() + 20):
            return True
    for at in words.OF_ANYONE.finditer(text):
        is_anothers = sentence.is_of_another(at.start()) or sentence.follows_another or words.LONG_AGO.search(text)
        if _is_real(text, at) and not is_anothers:
            return True
    return any(
        _is_real(text, at) and not words.ANSWERED_NO.match(text, at.end()) and _is_the_patients(sentence, at)
        for at in words.DIED.finditer(text)
    )


def _speaks_of_a_death(sentence: _Sentence) -> bool:
    """The noun, with nothing around it that makes it another's, a past one, or one that may come."""
    if not words.DEATH.search(text := sentence.text) or "death certificate" in text:
        return False
    return not (words.DEATH_IN_GENERAL.search(text) or words.LONG_AGO.search(text) or sentence.follows_another)


def _is_real(text: str, at: re.Match[str]) -> bool:
    """Neither supposed, feared nor denied."""
    opening = text[max(at.start() - _REACH // 2, 0) : at.start()]
    return not (words.SUPPOSED.search(opening) or words.UNREAL.search(_CLAUSE_END.split(opening)[-1]))


def _is_the_patients(sentence: _Sentence, at: re.Match[str]) -> bool:
    """The less plainly the subject is the patient, the more plainly the death must be now."""
    opening, rest = sentence.text[max(at.start() - _REACH, 0) : at.start()], sentence.text[at.end() :][:_REACH]
    if not (subject := words.SUBJECT.search(opening)):
        return False
    before, around = opening[: subject.start()], opening + at[0] + rest
    if (subject["patient"] or "").startswith(("patient", "pt")):
        is_of_a_test = (
            at[0] == "passed"
            and not rest
            and re.search("sbt|test|trial|screen|eval", " ".join([*sentence.earlier[-1:], before]))
        )
        return not is_of_a_test and not re.search(rf"\b(?:another|other|a|his|her|{words.OTHER} of(?: the)?) $", before)
    if pronoun := subject["pronoun"]:
        *earlier, text = (
            words.OTHER_SEX[pronoun].sub(lambda who: "-" * len(who[0]), t) for t in (*sentence.earlier, sentence.text)
        )
        sentence = _Sentence(text, earlier)
    if words.LONG_AGO.search(around) or sentence.is_of_another(at.start()):
        return False
    if subject["patient"]:
        return not re.search(r"(?:\b(?:his|her|their)|'s) $", before)
    is_declared = bool(words.DECLARED.search(opening))
    is_of_people = is_declared or not words.ALSO_OF_THINGS.match(at[0])
    if at[0] == "passed" and not rest and not (subject["pronoun"] and sentence.is_of_dying):
        return False
    is_now = bool(words.NOW.search(around))
    if subject["noun"]:  # A word that stands alone may be a first name.
        is_a_name = not _CLAUSE_END.split(before)[-1].strip(_MARGIN) and not words.THING.search(subject["noun"])
        is_attended = sentence.is_of_dying or bool(re.search("family|peacefully", rest))
        return is_a_name and is_now and (is_of_people or is_attended)
    if subject["none"] is not None and not is_of_people:
        names_patient = re.search(rf"\b(?:{words.PATIENT}|s?he)(?!'|\w)", before)
        if before.strip(_MARGIN) and not (names_patient or sentence.is_of_dying):
            return False
        is_bare = not is_now and not sentence.is_of_dying
        if is_bare and (at[0] in ("pronounced", "dead", "passed", "exp") or (rest and not rest.startswith((":", "?")))):
            return opening.endswith("found ")
    if words.TIMED.search(around):
        return True
    is_plain = subject["pronoun"] or is_now or is_declared or sentence.is_of_dying or not before.strip(_MARGIN)
    return not sentence.follows_another and bool(is_plain or re.search(rf"\b(?:{words.PATIENT}|s?he) ", before))
