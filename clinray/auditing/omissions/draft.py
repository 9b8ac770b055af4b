"""What a summary does say."""

from collections.abc import Iterable

from clinray.auditing.record.passages import Passage, Word
from clinray.auditing.record.record import Record
from clinray.text.clinical.concepts import Concept, drug


class Draft:
    def __init__(self, record: Record, summary: int) -> None:
        self.sentences = list(map(record.sentence, record.prose.sentences_in(summary)))
        self.tokens = record.prose.tokens.offsets[summary : summary + 2].tolist()
        self.keys = set[str]().union(*(sentence.keys for sentence in self.sentences))

    def naming(self, concept: Concept) -> list[Passage]:
        """The sentences with the concept, a kind of it, or all its ingredients."""
        parts = {drug(part).id for part in concept.name.split("+")}
        return [each for each in self.sentences if concept.id in each.keys or parts <= each.keys]


def held(source: Passage, words: Iterable[Word], keys: set[str]) -> list[bool]:
    """Which of a source's words are among the keys, as themselves or as the concept that they are part of."""
    named = [range(mention.start, mention.end) for mention in source.mentions if mention.concept.id in keys]
    return [word.terms[-1] in keys or any(word.token in tokens for tokens in named) for word in words]
