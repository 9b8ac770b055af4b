"""Where the patient goes, against the chart's last word on it."""

from collections.abc import Iterator

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.findings import UNSUPPORTED, Finding, Signal
from clinray.auditing.record.history import History
from clinray.auditing.record.passages import Passage, Word
from clinray.text.clinical.context import DENIED, DOUBTED, perhaps
from clinray.text.clinical.lexicon import Lexicon

ELSEWHERE = Signal("destination_differs", "term", 3.5)
NOWHERE_SAID = Signal("destination_new", UNSUPPORTED, 2)
_NEAR = 4  # words from "discharged" to the place


def check(evidence: Evidence) -> Iterator[Finding]:
    places, leaving = evidence.lexicon.compiled(_places), evidence.lexicon.words("audit", "discharged")
    clause = evidence.clause
    for start in (word.token for word in clause.words if word.text in leaving) if clause.has(leaving) else ():
        for ours in _named(clause.between(start, start + _NEAR + 1), places)[:1]:
            charted = evidence.history.remembered(_destinations)
            if not charted:
                yield NOWHERE_SAID.at(ours)
            elif all(places[theirs.text] != places[ours.text] for theirs in charted):
                yield ELSEWHERE.at(ours, charted[-1])


def _destinations(history: History) -> list[Word]:
    """The places in the last note that says where the patient is going."""
    places, found = history.lexicon.compiled(_places), dict[int, list[Word]]()
    for passage in history.passages(map(history.lexicon.stem, places)):
        if _speaks_of_going(passage):
            found.setdefault(passage.note, []).extend(_named(passage.words, places))
    return next((words for words in reversed(found.values()) if words), [])


def _speaks_of_going(passage: Passage) -> bool:
    going = passage.reading.lexicon.words("audit", "going")
    opens = passage.words[0].text in passage.reading.lexicon.compiled(_places) and len(passage.words) > 1
    return passage.section == "Discharge disposition" or passage.has(going) or (opens and not passage.words[1].terms)


def _named(words: list[Word], places: dict[str, str]) -> list[Word]:
    return [word for word in words if word.text in places and not word.states & (perhaps(DENIED) | DOUBTED)]


def _places(lexicon: Lexicon) -> dict[str, str]:
    return {word: place for place, words in lexicon.lists("audit")["destinations"].items() for word in words.split()}
