"""Words that the chart never has, or has only far from the rest of the claim."""

import math
from collections.abc import Iterator

from clinray.auditing.claims.evidence import Evidence, Part
from clinray.auditing.findings import UNSUPPORTED, Finding, Signal
from clinray.text.clinical.clauses import VERB
from clinray.text.segment.layout import CAPITAL, COLON

NEW_SHARE = Signal("share_new", UNSUPPORTED, 2.5)
NEW_WORDS = Signal("words_new", UNSUPPORTED, 0.5)
NEW_PHRASE = Signal("phrase_new", UNSUPPORTED, 0.5)
NEW_NAME = Signal("name_new", UNSUPPORTED, 1)
SCATTERED = Signal("share_scattered", UNSUPPORTED, 1)


def check(evidence: Evidence) -> Iterator[Finding]:
    clause, parts = evidence.clause, [part for part in evidence.parts if part.word.telling]
    if not parts or evidence.linked:
        return
    total = sum(part.weight for part in parts) + parts[0].weight / 4  # One word alone is weak evidence.
    if new := [part for part in parts if not part.charted]:
        words = range(new[0].word.token, new[-1].word.token + 1)
        yield NEW_SHARE.at(words, strength=sum(part.weight for part in new) / total)
        yield NEW_WORDS.at(words, strength=math.log1p(len(new)))
        if len(run := _longest_run(new)) > 1:
            yield NEW_PHRASE.at(range(run[0].word.token, run[-1].word.token + 1), strength=math.log2(len(run)))
        for word in (part.word for part in new):
            if word.layout & CAPITAL and word.token > clause.start and not clause[word.token - 1].layout & COLON:
                yield NEW_NAME.at(word)
    apart = [
        part for part in parts if part.charted and all(each.keys.isdisjoint(part.keys) for each in evidence.cover[:2])
    ]
    if apart:
        yield SCATTERED.at(clause, strength=sum(part.weight for part in apart) / total)


def _longest_run(new: list[Part]) -> list[Part]:
    """A new verb is mostly rewording, and new nouns in a row are mostly a new thing."""
    runs: list[list[Part]] = [[]]
    for part in new:
        if not part.word.roles & VERB:
            if runs[-1] and part.word.token > runs[-1][-1].word.token + 1:
                runs.append([])
            runs[-1].append(part)
    return max(runs, key=len)
