"""What a summary does say."""

from clinray.auditing.record.passages import Passage
from clinray.auditing.record.record import Record
from clinray.text.clinical.concepts import DRUG, Concept, drug


class Draft:
    def __init__(self, record: Record, summary: int) -> None:
        self.sentences = list(map(record.sentence, record.prose.sentences_in(summary)))
        self.tokens = record.prose.tokens.offsets[summary : summary + 2].tolist()
        self.keys = set[str]().union(*(sentence.keys for sentence in self.sentences))

    def naming(self, concept: Concept) -> list[Passage]:
        """The sentences with the concept, a kind of it, or all its ingredients."""
        parts = {drug(part).id for part in concept.name.split("+")} if concept.kind == DRUG else {concept.id}
        return [each for each in self.sentences if concept.id in each.keys or parts <= each.keys]
