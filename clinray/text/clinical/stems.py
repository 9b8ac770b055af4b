"""Terms: what words come to once endings, spellings, short forms and brand names are put aside."""

from clinray.text.clinical.lexicon import Lexicon, american, load_lexicon
from clinray.text.segment.tokens import normalise


def number_words(lexicon: Lexicon) -> dict[str, int]:
    lists = lexicon.lists("words")
    units = {word: value for value, word in enumerate(lists["units"].split())}
    return units | {word: 10 * tens for tens, word in enumerate(lists["tens"].split(), 2)}


def _synonyms(lexicon: Lexicon) -> dict[str, str]:
    lists, numbers = lexicon.lists("synonyms"), number_words(lexicon)
    return lists["words"] | lists["brands"] | {word: str(value) for word, value in numbers.items()}


def _short_forms(lexicon: Lexicon) -> dict[str, list[str]]:
    """With no context to go by, a form stands for its usual meaning."""
    lists = lexicon.lists("shorthand")
    usual = {form: meaning for form, senses in lists["by_context"].items() for meaning in senses if not senses[meaning]}
    forms = {form: meaning for form, meaning in usual.items() if len(form) > 1} | lists["always"]
    return {normalise(form): normalise(meaning).replace("-", " ").split() for form, meaning in forms.items()}


def plain_terms(lexicon: Lexicon, word: str) -> tuple[str, ...]:
    """The terms of a word that is not shorthand."""
    if word in lexicon.words("words", "function"):
        return ()
    if word[0].isdecimal():
        return (word.replace(",", "").rstrip("0").rstrip(".") if "." in word else word.replace(",", ""),)
    return tuple(map(lexicon.stem, lexicon.compiled(_synonyms).get(american(word), word).split()))


def _terms(lexicon: Lexicon, word: str) -> tuple[str, ...]:
    words = () if word in lexicon.words("words", "function") else lexicon.compiled(_short_forms).get(word, [word])
    return tuple(term for plain in words for term in plain_terms(lexicon, plain))


def terms_of(word: str, lexicon: Lexicon | None = None) -> tuple[str, ...]:
    """The terms of a normalised word. A function word has none.

    >>> [terms_of(word) for word in ("the", "lasix", "furosemide", "aki", "two", "1,200.50")]
    [(), ('furosemid',), ('furosemid',), ('acut', 'kidney', 'injuri'), ('2',), ('1200.5',)]
    """
    return (lexicon or load_lexicon()).remembered(_terms)(word)


def opposite_stems(lexicon: Lexicon) -> dict[str, set[str]]:
    """For a stem, those that would change the meaning of a sentence that is otherwise the same."""
    found: dict[str, set[str]] = {}
    for first, second, *_ in (map(lexicon.stem, pair.split()) for pair in lexicon.lists("audit")["opposites"]):
        found.setdefault(first, set()).add(second)
        found.setdefault(second, set()).add(first)
    return found
