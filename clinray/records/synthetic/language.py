"""The synthetic hospital's language: a Zipf vocabulary, with words that hint at how ill the patient is."""

from collections.abc import Iterator
from functools import cache
from random import Random

import numpy as np

VOCABULARY_SIZE = 60_000

_COMMON = """the and of to with in on for is was no pt at as has noted continues given left right stable patient
blood pressure heart rate chest pain lungs clear bilateral abdomen soft urine output fluid oxygen saturation sinus
rhythm normal mild moderate small effusion edema wound dressing intact plan monitor family visited morning overnight
dose increased decreased started held line placed tube feeds tolerated sounds present valve aortic mitral ventricle
atrial function size unchanged prior study opacity lobe lower upper pleural renal creatinine potassium sodium glucose
insulin heparin lasix metoprolol vancomycin morphine aspirin cultures pending fever afebrile cough sputum skin warm
pulses palpable pupils equal reactive diet bowel catheter draining yellow repleted infusion bolus weaned cannula"""
GRAVE = "septic shock intubated pressors unresponsive acidosis anuric hypotensive metastatic arrest mottled".split()  # noqa: SIM905
HOPEFUL = "ambulating extubated alert oriented improving comfortable eating independent resolved cheerful".split()  # noqa: SIM905
_MASKS = ["[**Last Name (un) 1234**]", "[**Hospital1 18**]", "[**2150-3-14**]", "[**First Name8 (NamePattern2) **]"]
_UNITS = ["mg", "mL", "mmHg", "bpm", "cm", "units"]


@cache
def _zipf_urn() -> np.ndarray:
    """Each word, repeated in proportion to 1 / rank, so that drawing words is indexing."""
    random, words = Random(0), dict.fromkeys(_COMMON.split())
    syllables = [first + vowel + last for first in "bcdfghlmnprstv" for vowel in "aeiou" for last in ["", *"lnrs"]]
    while len(words) < VOCABULARY_SIZE:
        words["".join(random.choices(syllables, k=random.choice([2, 3, 3, 4])))] = None
    shares = 1 / (np.arange(VOCABULARY_SIZE) + 2.7) ** 1.1
    repeats = np.maximum(1, shares / shares.sum() * 2_000_000).astype(int)
    fillers = _MASKS * 4000 + [f"{random.randint(1, 199)} {random.choice(_UNITS)}" for _ in range(60_000)]
    return np.concatenate([np.repeat(np.array(list(words), object), repeats), np.array(fillers, object)])


def sentences(seed: int) -> Iterator[str]:
    """Sentences without end, none of which says anything about a patient."""
    generator, urn = np.random.default_rng(seed), _zipf_urn()
    while True:
        ends = np.cumsum(generator.integers(6, 19, 4096)).tolist()
        words = urn[generator.integers(len(urn), size=ends[-1])].tolist()
        for start, end in zip([0, *ends], ends, strict=False):
            sentence = " ".join(words[start:end])
            yield f"{sentence[0].upper()}{sentence[1:]}."


def wrapped(paragraph: str, width: int) -> str:
    """Hard-wrapped by turning spaces into line breaks, so that no offset moves.

    >>> wrapped("pain is well controlled", 12)
    'pain is well\\ncontrolled'
    """
    lines, start = [], 0
    while len(paragraph) - start > width and (space := paragraph.rfind(" ", start, start + width + 1)) > 0:
        lines.append(paragraph[start:space])
        start = space + 1
    return "\n".join([*lines, paragraph[start:]])
