"""Where the evidence means what a claim says, a checker is given it in the same words."""

from itertools import product

from clinray.auditing.claims.evidence import Evidence
from clinray.auditing.claims.wording import Rewrites, plain
from clinray.auditing.record.passages import Passage
from clinray.text.clinical.context import PLANNED, perhaps
from clinray.text.clinical.quantities import FREQUENCY, HINTED, TIME, equal
from clinray.text.segment.layout import COLON, COMMA, SEMICOLON
from clinray.text.segment.signs import DASH


def carried_out(passage: Passage) -> Rewrites:
    """A model takes "Stop warfarin" to mean that it has not been stopped."""
    done, words = passage.reading.lexicon.lists("audit")["carried_out"], passage.words
    return {
        word.token: (word.token + 1, done[word.text])
        for before, word in zip([None, *words], words, strict=False)
        if word.text in done and not word.states & perhaps(PLANNED)
        if before is None or before.layout & (COMMA | COLON | SEMICOLON) or passage.reading.signs[before.token] & DASH
    }


def in_the_claims_words(evidence: Evidence, passage: Passage) -> Rewrites:
    """Lasix as furosemide, 3/12 as three months, and 10/2 as February 10, where that is how the claim has them."""
    clause, reading, rewrites = evidence.clause, evidence.record.reading, Rewrites()
    text, starts = reading.prose.readable[clause.note], reading.prose.tokens.starts[passage.start : passage.end]
    named = {mention.start for mention in clause.mentions}
    for full, places in evidence.short_forms.values():
        if len(full) == 1 and full.start not in named:
            continue  # "Heart" is no clipping of "heartbroken".
        for token in places[(passage.start <= places) & (places < passage.end)].tolist():
            rewrites[token] = token + 1, " ".join(reading.words(full.start, full.stop))
    for theirs in reading.quantities[passage.quantities]:
        if theirs["dimension"] == TIME and reading.words(theirs["end"] - 1, theirs["end"]) == ["52"]:
            rewrites[int(theirs["start"])] = int(theirs["end"]), f"{theirs['value']:g} weeks"
    for ours in clause.mentions:
        for theirs in passage.mentions:
            said = reading.words(ours.start, ours.end)
            whole = (
                len(set(reading.prose.tokens.starts[theirs.start - 1 : theirs.end + 1].tolist()))
                == theirs.end - theirs.start + 2
            )
            if ours.concept == theirs.concept and whole and said != reading.words(theirs.start, theirs.end):
                rewrites[theirs.start] = theirs.end, " ".join(said)
    for ours in reading.quantities[clause.quantities]:
        for theirs in reading.quantities[passage.quantities] if ours["dimension"] and ours["form"] != HINTED else ():
            reworded = ours["dimension"] == FREQUENCY or ours["size"] != theirs["size"] or ours["dimension"] == TIME
            alone = reading.prose.tokens.starts[theirs["end"] - 1] not in starts[theirs["end"] - passage.start :]
            if reworded and alone and ours["dimension"] == theirs["dimension"] and equal(ours, theirs):
                rewrites[int(theirs["start"])] = (
                    int(theirs["end"]),
                    plain(reading, ours["start"], ours["end"]).rstrip("."),
                )
    for date, charted in product(clause.dates, passage.dates):
        start, end = (passage.start + starts.searchsorted((charted.start, charted.end))).tolist()
        if date.days & charted.days and start < end:
            rewrites[start] = end, text[date.start : date.end]
    return rewrites
