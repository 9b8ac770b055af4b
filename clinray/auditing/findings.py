"""What a rule or a checker finds in a claim, before it is weighed."""

from typing import NamedTuple

from clinray.auditing.record.passages import Mention, Passage, Word

# A flag says "not found in this chart" or "differs from", never "false": the chart may be the one that is wrong.
MESSAGES = {
    "number": "The value differs from the chart",
    "negation": "Present or absent differs from the chart",
    "laterality": "The side differs from the chart",
    "certainty": "Differs from the chart, where it is only suspected or a relative's",
    "term": "The drug, diagnosis or word differs from the chart",
    "superseded": "Differs from a later value or order in the chart",
    "planned": "Differs from the chart, where it is only planned",
    "medication": "How the drug is given differs from the chart",
    "contradicted": "The checker finds that the chart says otherwise",
    "unsupported": "Not found in this chart",
}
REASONS = tuple(MESSAGES)
UNSUPPORTED = "unsupported"  # the one reason that does not say that the chart differs
NOWHERE = range(0)

Span = range | Mention | Passage | Word  # some tokens


class Finding(NamedTuple):
    """About the summary's tokens `words`, against the source's tokens or an event's row, if either."""

    signal: "Signal"
    words: range
    source: range = NOWHERE
    event: int = -1
    strength: float = 1.0


class Signal(NamedTuple):
    """One kind of finding. `prior` is what it adds to the log-odds of an error, until judged drafts say otherwise."""

    name: str
    reason: str
    prior: float

    def at(self, words: Span, source: Span = NOWHERE, *, event: int = -1, strength: float = 1.0) -> Finding:
        return Finding(self, tokens_of(words), tokens_of(source), event, strength)


def tokens_of(span: Span) -> range:
    if isinstance(span, Word):
        return range(span.token, span.token + 1)
    return span if isinstance(span, range) else range(span.start, span.end)
