"""Which words name a drug, a diagnosis or a side of the body: by short lists, and by their endings."""

from functools import cache, lru_cache

from clinray.text.clinical.stems import terms_of
from clinray.text.word_lists import read_lists

DRUG, DIAGNOSIS, LEFT, RIGHT, BOTH_SIDES = (1 << i for i in range(5))
SIDE = LEFT | RIGHT | BOTH_SIDES
_NOT_DRUGS = frozenset(("polyethylene", "glycol", "cephalad", "cephalic", "april"))
_SHORTEST_STEM = 2  # letters before an ending


@cache
def _listed() -> dict[str, int]:
    lists, brands = read_lists("clinical"), read_lists("synonyms")["brands"]
    groups = {DRUG: [*lists["drugs"].split(), *brands], DIAGNOSIS: lists["diagnoses"].split()}
    groups |= {LEFT: ["left"], RIGHT: ["right"], BOTH_SIDES: ["bilateral"]}
    return {term: kind for kind, words in groups.items() for word in words for term in terms_of(word)}


@cache
def _affixes(name: str) -> tuple[str, ...]:
    return tuple(read_lists("clinical")[name].split())


@lru_cache(maxsize=200_000)
def medical_kind(word: str) -> int:
    """The bits above for a normalised word.

    >>> [medical_kind(word) for word in ("nebivolol", "lasix", "chf", "uveitis", "rll", "table")]
    [1, 1, 2, 2, 8, 0]
    """
    if word in _NOT_DRUGS or word in _affixes("not_diagnoses"):
        return 0
    kind = 0
    for term in terms_of(word):
        kind |= _listed().get(term, 0)
    for spelled in read_lists("synonyms")["abbreviations"].get(word, word).split():
        ending = spelled[_SHORTEST_STEM:]
        if ending.endswith(_affixes("drug_endings")) or spelled.startswith(_affixes("drug_beginnings")):
            kind |= DRUG
        elif ending.removesuffix("s").endswith(("oma", "emia")) or ending.endswith(_affixes("diagnosis_endings")):
            kind |= DIAGNOSIS
    return kind


@cache
def alike_terms() -> list[frozenset[str]]:
    """Groups of terms that are different words for one thing."""
    groups = read_lists("clinical")["alike"]
    return [frozenset(term for word in group.split() for term in terms_of(word)) for group in groups]
