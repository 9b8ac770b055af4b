"""Whether a text is the account of a finished stay: by its title, by its sections, or by the story that it tells.

Nothing here needs a line break. A heading is known by what follows it, or by its capitals.
"""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.closing_notes.layout import GAP, among
from clinray.records.columns import with_column
from clinray.records.schema import SUMMARY, is_summary

_HEAD = 300  # characters in which a title stands
_DISCHARGE = r"(?:discharge|disch\.?|dschg|d/c|dc)"
_STAY = r"(?:(?:the|this|your) )?(?:(?:hospital|inpatient) )?(?:stay|admission|hospitali[sz]ation|episode)"
_DRUGS = r"(?:medications?|medicines?|meds|drugs|prescriptions?|rx)"


def _phrase(pattern: str) -> re.Pattern[str]:
    """For a text in lower case, which is much faster than ignoring it."""
    return re.compile(rf"\b(?:{pattern})\b".replace(" ", r"[ \t]+"))


def _at_discharge(thing: str) -> str:
    return rf"{_DISCHARGE} {thing}|{thing} (?:of (?:the )?patient )?(?:on|at|upon|at (?:the )?time of|for) {_DISCHARGE}"


_TITLE = _phrase(
    rf"(?:e-?)?(?:{_DISCHARGE}|death|expiration|transfer|separation)(?:\s*/\s*\w+)? summ(?:ary)?"
    rf"|{_DISCHARGE} (?:letter|note|notification|report|document|narrative)|after[\s-]visit summary"
    rf"|(?:hospital|hospitali[sz]ation|stay|inpatient|episode) summary|summary of {_STAY}|your hospital stay"
)
_STORY = _phrase(
    r"(?:hospital|inpatient|clinical|ward|floor|[a-z]?[ic]cu) (?:course|narrative)(?: (?:by|and) \w+)?"
    r"|course (?:in|of|during) (?:the )?\w+"
    rf"|(?:summary|course|history) of {_STAY}|(?:admission|hospital|hospitali[sz]ation|stay|clinical) summary"
    rf"|(?:treatment|management|progress|problems|events) (?:in (?:the )?hospital|(?:during )?{_STAY})"
    r"|inpatient (?:management|treatment)|wh(?:y|at)(?: \w+){1,4} (?:hospital|here|admitted|you in)"
)
_ELSEWHERE = re.compile(r"course (?:in|of|during) (?!(?:the )?(?:hospital|ward|stay|admission|treatment))")
_DIAGNOSIS = _phrase(_at_discharge(r"(?:diagnos[ie]s|dx)"))
# What only the end of a stay settles. A ward's last note may have some of these.
_ENDINGS = [
    _DIAGNOSIS,
    _phrase(_at_discharge(_DRUGS) + rf"|(?:take[\s-]home|going[\s-]home) {_DRUGS}|{_DRUGS} to take home|tt[oa]s?"),
    _phrase(_at_discharge("(?:condition|status)")),
    _phrase(rf"{_DISCHARGE} (?:disposition|dispo|destination)|discharged to"),
    _phrase(
        _at_discharge("(?:instructions?|advice)")
        + r"|instructions (?:given )?to (?:the )?patient|(?:actions?|information|plan) (?:for|to) (?:the )?(?:gp|pcp)"
        r"|gp (?:actions?|to do)"
    ),
    _phrase(rf"{_DISCHARGE} date|date (?:of )?discharged?|discharged(?: on)?(?=\s*[:\n]\s*\d)"),
    _phrase(_at_discharge(r"(?:(?:physical )?exam(?:ination)?|labs|weight|vitals)")),
    _phrase(r"final diagnos[ie]s|cause of death"),
]
# A note of any day may have one of these.
_LOOSE_ENDS = [_phrase(r"follow[\s-]?up(?: \w+)?"), _phrase(rf"disposition|{_DISCHARGE} plan")]
_OPENING = _phrase(
    r"reason for (?:admission|hospitali[sz]ation)|"
    r"admi(?:t|tting|ssion) (?:diagnos[ie]s|date)|diagnos[ie]s (?:on|at) admission|date of admission"
)

_CITES = re.compile(
    r"\b(?:per|see|from|of|the|a|an|his|her|their|in|on|for|with|to|review\w*|await\w*|need\w*|request\w*|obtain\w*"
    r"|write|dictate|complete|prepare|reconcile|send|print|pending|to ?do:|tasks:"
    r"|(?:last|prior|previous|recent|old|outside|osh|anticipated|expected|estimated|planned|projected|proposed"
    r"|tentative|target|likely|possible|predicted|recommended|interim)(?: (?:hospital|admission|date of))?)[ \t]+$"
)
_UNSETTLED = re.compile(
    r"[\s:*=-]*(?:\?|(?:[\w/]+ ){0,2}(?:likely|probabl|possibl|anticipat|expect|pending|await|tb[acd]\b|undetermined"
    r"|unclear|unknown|to be (?:determ|decid|confirm|reconc|compl)|not yet|n/a\b|tomorrow|when\b|once\b|vs\b))"
)
_SPOKEN_OF = re.compile(
    r"[ \t:-]*(?:(?i:pending|from|will|not|is|was|has|dictated|done|faxed|sent|given|printed|reviewed|requested"
    r"|received"
    r"|completed?|states?|says|shows|notes|dated|to (?:follow|be))\b|(?:to|in|and|for|of) [a-z\d])"
)
_FIRST_HAND = re.compile(r"nurs|\brn\b|pharmac|therap|\b[po]t\b|social|case manag|dietit")
_UNDER_WAY = re.compile(
    r"progress note|\b(?:hospital day|hd|icu day|pod)[ #:]*\d|admission note|\bh ?& ?p\b|history and physical"
)
_STILL_TO_COME = re.compile(
    rf"(?:anticipated|expected|estimated|projected|tentative|target) (?:date of )?{_DISCHARGE}\b|barriers? to discharge"
)

_ADMITTED = re.compile(
    r"\badmitted\b|\bunder (?:our|my) care|\bwas an inpatient|\bhospitali[sz]ed\b"
    r"|\byou (?:came (?:in)?to|were (?:brought|in (?:the )?hospital))"
)
_LEFT = re.compile(
    r"\b(?:was|were|being|is|are|been|be) (?:\w+ly |then )?discharged\b(?! from)"
    r"|\bdischarged (?:home|to|on|in|with|today)\b"
    r"|\b(?:time|day) of discharge|\bwent home|\b(?:ready|able|fit|well enough) to (?:go|return) home"
)
_NOT_NOW = re.compile(
    r"\b(?:if|when|once|until|not|may|might|can|could|will|should|hop\w+|plan\w*|ago|last|recent\w*|previous\w*"
    r"|prior)\b"
)
_AFTERCARE = re.compile(r"follow[\s-]?up|\bf/u\b|\bappointment|\bplease\b|\bgrateful")
_SALUTATION = re.compile(r"(?m)^\W*dear \w")
_CAME_BACK = re.compile(
    r"\b(?:now|today|tonight|re-?)\W?(?:presents|presenting|returns|admitted)|\bpresents\b|\breturns\b|\bsince\b"
    r"|\bplan ?:|\bassessment\b|\bimpression\b|\bexam(?:ination)? ?:|please admit|\breadmi"
)
_SIEVE = (
    rf"disch|dschg|\bd/?c{GAP}(?:summ|dx|diag|med|cond|instr|date)|hospital{GAP}(?:course|stay|summ)|went{GAP}home"
    rf"|(?:death|expiration|transfer|separation|visit|hospitali[sz]ation|stay|inpatient|episode){GAP}summ"
    rf"|summary{GAP}of"
    rf"|(?:go|return|take|going){GAP}home|\btt[oa]s?\b|final{GAP}diagnos"
)


def reads_as_summary(texts: pa.ChunkedArray) -> np.ndarray:
    """
    >>> texts = ["HOSPITAL COURSE Uneventful<br>DISCHARGE MEDICATIONS None", "Plan: write the discharge summary."]
    >>> reads_as_summary(pa.chunked_array([texts])).tolist()
    [True, False]
    """
    return among(texts, _SIEVE, _is_summary)


def with_summaries_named(notes: pa.Table) -> pa.Table:
    """Whole admissions' notes, with `Discharge summary` as the category of each that reads as one.

    Where that would leave an admission with no other note, its notes stay what they were given as: its sources.
    """
    found = reads_as_summary(notes["text"]) | np.asarray(is_summary(notes["category"]))
    charted = pc.is_in(notes["admission_id"], notes["admission_id"].filter(~found).unique())
    return with_column(notes, "category", pc.if_else(pc.and_(charted, pa.array(found)), SUMMARY, notes["category"]))


def _is_summary(text: str) -> bool:
    lower = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
    says_under_way = _UNDER_WAY.search(lower, 0, _HEAD // 3)
    for title in _headings(_TITLE, text, lower, _HEAD):
        if _FIRST_HAND.search(lower, 0, title.end()) and title[0].endswith("note"):
            continue
        if not _SPOKEN_OF.match(text, title.end()) and not (says_under_way and says_under_way.start() < title.start()):
            return True

    def settled(section: re.Pattern[str]) -> bool:
        return any(not _UNSETTLED.match(lower, at.end()) for at in _headings(section, text, lower))

    left = _has_left(lower)
    story = any(not _ELSEWHERE.match(at[0]) for at in _headings(_STORY, text, lower))
    endings = [section for section in _ENDINGS if settled(section)]
    if story and sum(map(settled, _LOOSE_ENDS)) > 1:
        endings.append(_LOOSE_ENDS[0])
    if not endings and not left:  # Any note may tell the story so far.
        return False
    signs = story + len(endings) + bool(left)
    if says_under_way or _STILL_TO_COME.search(lower):
        return story and signs >= 4
    if story or _DIAGNOSIS in endings:
        return signs + settled(_OPENING) >= 2
    return signs + settled(_OPENING) >= 3 or (left is not None and _is_told_to_the_end(lower, left))


def _headings(phrase: re.Pattern[str], text: str, lower: str, end: int | None = None) -> Iterator[re.Match[str]]:
    """Where a phrase heads what follows, and is not just spoken of."""
    for at in phrase.finditer(lower, 0, end or len(lower)):
        written, before = text[at.start() : at.end()], lower[max(at.start() - 30, 0) : at.start()]
        before = before.removesuffix("summary of ") + " " * before.endswith("summary of ")
        after = text[at.end() : at.end() + 12].lstrip(" \t*#_)]")
        opens = not before.strip() or before.rstrip(" \t*#_[(0123456789")[-1:] in ("", *"\n.:;|,")
        is_closed = after[:1] in ("", *":\n|=?") or after[:2] in ("- ", "– ", "— ", "--", "/ ")
        has_capitals = all(word[0].isupper() for word in written.split() if len(word) > 4) and written[0].isupper()
        stands_out = (has_capitals and not after[:1].islower()) or (written.isupper() and not text.isupper())
        if (is_closed or stands_out or (opens and (at.start() == 0 or after[:1] in "(,"))) and not _CITES.search(
            before
        ):
            yield at


def _has_left(lower: str) -> re.Match[str] | None:
    """The last statement, in the text's second half, that this stay has ended."""
    for at in reversed(list(_LEFT.finditer(lower, max(min(len(lower) // 2, len(lower) - 200), 0)))):
        opening = re.split(r"[.;\n]", lower[max(at.start() - 40, 0) : at.start()])[-1]
        closing = re.split(r"[.;,\n]", lower[at.end() : at.end() + 30])[0]
        if not _NOT_NOW.search(opening) and not re.search(r"\b(?:ago|last|if|when|once|tomorrow)\b|^:", closing):
            return at
    return None


def _is_told_to_the_end(lower: str, left: re.Match[str]) -> bool:
    """Prose, as in a letter: admitted, gone home, and what is to be done there; with no return."""
    admitted = _ADMITTED.search(lower, 0, left.start())
    hands_over = _AFTERCARE.search(lower, left.start()) or _SALUTATION.search(lower, 0, _HEAD)
    return bool(admitted and hands_over and not _CAME_BACK.search(lower, left.end()))
