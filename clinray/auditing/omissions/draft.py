"""What a summary does say."""

from collections.abc import Iterable

from clinray.auditing.record.passages import Passage, Word
from clinray.auditing.record.record import Record
from clinray.text.clinical.abbreviations import abbreviates
from clinray.text.clinical.concepts import DRUG, Concept, drug
from clinray.text.segment.layout import UPPER


class Draft:
    def __init__(self, record: Record, summary: int) -> None:
        self.sentences = list(map(record.sentence, record.prose.sentences_in(summary)))
        self.tokens = record.prose.tokens.offsets[summary : summary + 2].tolist()
        self.keys = set[str]().union(*(sentence.keys for sentence in self.sentences))

    def naming(self, concept: Concept) -> list[Passage]:
        """The sentences with the concept, a kind of it, or all its ingredients."""
        parts = {drug(part).id for part in concept.name.split("+")} if concept.kind == DRUG else {concept.id}
        return [each for each in self.sentences if concept.id in each.keys or parts <= each.keys]


def held(source: Passage, words: Iterable[Word], other: Passage) -> float:
    """The share of a source's words that another sentence has: as themselves, as their concept, or spelled out."""
    named = [range(mention.start, mention.end) for mention in source.mentions if mention.concept.id in other.keys]
    texts = [word.text for word in other.words if word.terms]
    found = [
        word.terms[-1] in other.keys
        or any(word.token in tokens for tokens in named)
        or (
            word.layout & UPPER
            and any(abbreviates(word.text, texts[at : at + size]) for at in range(len(texts)) for size in (2, 3, 4))
        )
        for word in words
    ]
    return sum(map(bool, found)) / len(found)
