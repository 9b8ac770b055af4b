"""Notes that close a stay, told by what they say as well as by their category.

A summary is never an input of a prediction, nor a source of another summary. A record of death, or a nurse's or
pharmacist's note of discharge, is never an input either; but it is first-hand, so a summary may draw on it.
"""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinray.records.columns import with_column
from clinray.records.schema import DEATH, DISCHARGE, SUMMARY, category_words, is_summary

_AT = r"(?:on|at|upon|at (?:the )?time of) discharge"
_TITLE = re.compile(
    r"(?im)^[\W_]*(?:[a-z/]+ ){0,3}(?:discharge|death|expiration)(?:/\w+)? (?:summary|letter)[ *#]*(?:$|[:,(–-])"
)
_TITLE_CHARACTERS = 300
_NOT_A_TITLE = re.compile(
    r"(?i)\b(?:per|see|from|of|the|last|prior|previous|outside|review\w*|await\w*|need\w*|pending)\b"
)
# The sections that tell of a finished stay. The first two are its story; a ward's last note may have the others.
_SECTIONS = [
    re.compile(rf"(?im)(?:^|[.,;:] *|  )[ \t#*\d.]*(?:{heading})[ *]*(?::|$)")
    for heading in (
        r"(?:brief )?(?:summary of )?hospital course(?: by \w+| and \w+)?|course in (?:the )?hospital",
        rf"(?:primary |principal )?discharge diagnos[ie]s|diagnos[ie]s {_AT}",
        rf"discharge (?:medications?|meds)|medications {_AT}",
        rf"discharge (?:condition|status)|condition (?:of (?:the )?patient )?{_AT}",
        r"discharge (?:disposition|destination)|discharged to",
        r"discharge instructions?|instructions (?:given )?to (?:the )?patient",
        r"discharge date|date of discharge",
        r"final diagnos[ie]s|cause of death",
        r"admi(?:tting|ssion) diagnos[ie]s|diagnos[ie]s (?:on|at) admission",
    )
]
_LEFT = re.compile(r"(?i)\b(?:was|being) discharged (?!from)|\bdischarged home|\bat the time of discharge")
_MAY_BE_A_SUMMARY = r"(?i)discharge|hospital course|course in|(?:death|expiration) summary"

_DEAD = r"(?:expired|died|passed away|deceased|dead)"
_DEATH = re.compile(
    rf"\b(?:patient|pt\.?) (?:\w+ly |then |has |had |was |is |found )*{_DEAD}\b"
    r"(?! (?:tidal|vol|air|gas|co2|space|set))"
    rf"|\b(?:s?he) (?:\w+ly |then )?{_DEAD} (?:\w+ly )?"
    r"(?:at \d\d?:?\d\d|today|this (?:morning|afternoon|evening)|overnight)"
    rf"|(?:^|\. )(?:expired|died|passed away) (?:\w+ly )?at \d\d?:?\d\d"
    r"|\b(?:pronounced|declared|certified) (?:dead|deceased)|\b(?:time|date) of death(?: was| is| at|[:\s])* ?[\d\[_]"
    r"|\bdeath (?:was )?(?:pronounced|confirmed|verified|certified|declared)|\bverification of death"
    rf"|\b(?:disposition|discharge (?:status|condition)|discharged to)\s*:\s*{_DEAD}"
    r"|\bto (?:the )?(?:morgue|mortuary)|\bpost-? ?mortem care|\blast offices",
    re.IGNORECASE | re.MULTILINE,
)
_MAY_TELL_OF_DEATH = r"(?i)expired|\bdied|passed\s+away|deceased|\bdea(?:d|th)\b|morgue|mortuary|mortem|last offices"
_OF_ANOTHER_OR_NOT_YET = re.compile(
    r"(?i)\b(?:if|when|until|once|should|before|whether|not|nearly|almost|thought|dream\w*|another|roommate|friend|partner"
    r"|(?:grand)?(?:mother|father|son|daughter|parent)|wife|husband|spouse|brother|sister|aunt|uncle|fetal|fetus)\b"
)
_CLOSING_CATEGORY = (
    rf"{DISCHARGE} ?(?:note|letter|report|doc|instruction)"
    rf"|{DEATH}(?:$| ?(?:patient )?(?:note|letter|report|doc|cert|record))"
    r"|of death|autopsy|post ?mortem|pronouncement"
)


def reads_as_summary(texts: pa.ChunkedArray) -> np.ndarray:
    """Which texts have a summary's title, or sections that only the account of a finished stay has.

    >>> texts = ["HOSPITAL COURSE: Uneventful.\\nDISCHARGE MEDICATIONS: None.", "Plan: write the discharge summary."]
    >>> reads_as_summary(pa.chunked_array([texts])).tolist()
    [True, False]
    """

    def is_one(text: str) -> bool:
        title = _TITLE.search(text, 0, _TITLE_CHARACTERS)
        if title and not _NOT_A_TITLE.search(title[0]):
            return True
        found = [bool(section.search(text)) for section in _SECTIONS]
        found.append(bool(_LEFT.search(text, len(text) // 2)))
        return sum(found) >= (2 if any(found[:2]) else 4)

    return _among(texts, _MAY_BE_A_SUMMARY, is_one)


def records_death(texts: pa.ChunkedArray) -> np.ndarray:
    """Which texts say that the patient has died.

    >>> records_death(pa.chunked_array([["Pt expired at 04:10.", "Her father was pronounced dead in 1990."]])).tolist()
    [True, False]
    """

    def says_so(text: str) -> bool:
        text = re.sub(r"(?<=[a-z,]) *\r?\n(?=[a-z])|  +", " ", text)  # unwrapped
        openings = (
            re.split(r"[.;!?\n]", text[max(at.start() - 60, 0) : at.start()])[-1] for at in _DEATH.finditer(text)
        )
        return any(not _OF_ANOTHER_OR_NOT_YET.search(opening) for opening in openings)

    return _among(texts, _MAY_TELL_OF_DEATH, says_so)


def has_closing_category(categories: pa.ChunkedArray) -> pa.ChunkedArray:
    """Which categories name a summary, or any other record of a discharge or a death."""
    distinct = categories.unique()
    named = distinct.filter(pc.match_substring_regex(category_words(distinct), _CLOSING_CATEGORY))
    return pc.or_(pc.is_in(categories, named), is_summary(categories))


def with_summaries_named(notes: pa.Table) -> pa.Table:
    """Whole admissions' notes, with `Discharge summary` as the category of each that reads as one.

    Where that would leave an admission with no other note, its notes stay what they were given as: its sources.
    """
    found = reads_as_summary(notes["text"]) | np.asarray(is_summary(notes["category"]))
    charted = pc.is_in(notes["admission_id"], notes["admission_id"].filter(~found).unique())
    return with_column(notes, "category", pc.if_else(pc.and_(charted, pa.array(found)), SUMMARY, notes["category"]))


def _among(texts: pa.ChunkedArray, sieve: str, test: Callable[[str], bool]) -> np.ndarray:
    """Arrow's fast search passes over most texts, and Python judges the rest."""
    found = np.array(pc.match_substring_regex(texts, sieve).fill_null(False))
    found[found] = [test(text) for text in texts.filter(found).to_pylist()]
    return found
