"""Whether a text records the patient's own death.

It does if a sentence states a death and is about the patient, now; or if the note tells of two different things that
are done when someone has died. A relative's death, a feared one, and a form's empty field are none.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from clinray.records.closing_notes.layout import GAP, among

_CLOCK = r"(?:\d\d?[:.h]?\d\d\b(?! ?(?:mg|ml|cc|units))|\d\d?(?::\d\d)? ?[ap]\.?m\b|noon|midnight|\[\*\*|___)"
_AT_CLOCK = rf"(?:at|@|around|about|approx\w*\.?) ?{_CLOCK}"
_ADVERB = r"(?:\w+ly|then|now|just|since|later|soon|also|thereafter)"
_AUXILIARY = r"(?:has|had|have|was|is|been|found|noted|appears|to be|declared|pronounced|confirmed|certified)"
_NAMED = r"(?:(?:mr|mrs|ms|miss|mx)\.? (?:[\w'-]+ ?){1,2}?|\[\*\*[^\]]*\*\*\]|___)"
_PATIENT = rf"(?:patient|pt\.?|resident|client|baby|infant|(?:this|the) (?:gentleman|lady|man|woman|child)|{_NAMED})"
_OTHER = (
    r"(?:(?:grand|step|god)?(?:mother|father|son|daughter|parent|child|children)|grand[mp]a|m[ou]m|dad|wife|husband"
    r"|spouse|partner|fianc\w+|brother|sister|sibling|twin|aunt|uncle|cousin|niece|nephew|relative|\w*friend|\w+mate"
    r"|neighbou?r|passenger|driver|occupant|victim|bystander|donor|another|other|someone|f(?:o?e)t(?:us|al)|dog|cat|pet)s?"
)
_EXPIRED = r"expired(?! (?:tidal|vol|air|gas|co2|t?v\b|vt|minute|med))"
_DIED = re.compile(
    rf"\b(?:died|{_EXPIRED}|deceased(?! donor)|demised|succumbed|perished|(?:passed|slipped) (?:\w+ly )?away"
    rf"|passed(?= (?:peacefully|comfortably|quietly|{_AT_CLOCK}|on\W*$))|(?:brain(?:stem)?[ -])?dead(?! ?(?:space|weight|set|tired))"
    r"|ceased (?:to breathe|breathing)|(?:took|drew) (?:his|her|their) (?:last|final) breath|did not survive"
    rf"|(?<!more )(?<!most )(?<!less )pronounced(?=(?: (?:him|her|patient|pt))?(?: by [\w. ]{{2,30}}?)?(?: {_AT_CLOCK}| {_CLOCK}|\W*$)))\b"
)
_ITS_SUBJECT = re.compile(
    rf"(?:(?P<patient>\b{_PATIENT}|\[\*\*[^\]]*\*\*\])(?:,[^,]{{3,50}},)?|\b(?P<pronoun>s?he)|(?P<none>^|[,:>-]|\b(?:and|but|who|i))"
    rf"|\b(?P<noun>[\w']+))(?: ?\b(?:{_ADVERB}|{_AUXILIARY}))* ?$"
)
_NOW = re.compile(
    rf"{_AT_CLOCK}|\bpronounced \d|\b(?:today|tonight|overnight|now|this (?:morning|afternoon|evening|shift|[ap]m)|shortly"
    r"|peacefully|comfortably|despite|within (?:the hour|\w+ (?:minutes|hours))|(?:minutes|hours) (?:later|after))\b"
    r"|at (?:the |h\w+ )?bedside|family present|surrounded by"
)
_AT_THE_END = re.compile(r"\b(?:asystol|cmo\b|comfort (?:care|meas)|withdraw|extubat|resuscitat|cpr\b|arrest|apn?o?e)")
_LONG_AGO = re.compile(
    r"\b(?:ago|aged? \d|at \d\d\b(?![:.h]\d| ?[ap]\.?m)|in (?:19|20)\d\d|in h\w+ \d0'?s|last (?:week|month|year)"
    r"|at the scene|on scene|twice|in (?:infancy|childhood|utero)|as a )"
)
_UNREAL = re.compile(
    r"\b(?:if|until|unless|once|should|would|could|might|may|will|whether|in case|in the event|not|never|nearly|almost"
    r"|thought|think|dream\w*|fear\w*|wish\w*|believ\w*|feels?|felt|afraid|worr\w+|concern\w*|risk|rather|prepar\w+"
    r"|anticipat\w+|impending|imminent|possible|suspect\w*|plan\w*|discuss\w*|no)\b|n't\b"
)
_NEW_CLAUSE = re.compile(r",|\b(?:and|but|then)\b")
_CONDITION = re.compile(r"\b(?:if|unless|should|in case|in the event|when (?:the )?(?:patient|pt|s?he) (?:dies|pass))")
_DENIED = re.compile(r" ?\??[ :=-]*(?:\[ ?\]|(?:no?|false|n/?a|0|y/n|yes/no)\W*(?:$|\w+(?: \w+){0,2} ?:))|\?")
_ANOTHER = re.compile(rf"\b{_OTHER}\b")
_VISITING = re.compile(
    rf"\b(?:with|by|to|told|called|informed|notified|updated) (?:\w+ )?{_OTHER}\b|\b{_OTHER}'s arms"
    rf"|\b{_OTHER} (?:\w+ ){{0,2}}(?:bedside|present|here|aware|informed|notified|called|updated|holding|visit\w+)"
)
_FAMILY_HISTORY = re.compile(r"\b(?:family h(?:istory|x)|fhx?|widow\w*)\b")

_EMPTY = r"(?!n/?a\b|none|nil|not\b|no\b|unk|null|tb[cd]\b|pending|\w+(?: \w+){0,2} ?:)"
# Phrases that have no subject, and so are about the patient unless the sentence is about another.
_RECORD = re.compile(
    rf"\b(?:time|date)(?: of (?:brain )?(?:death|expiration)| pronounced)(?: was| is| at|[\s:=@-])* ?(?:\d|\[\*\*|___(?!_)|[a-z]{{3,9}} \d)"
    rf"|\btod[ :@]*{_CLOCK}|\bcause of death(?: ?[:=-]+\s*| was |\s+(?=[1i]\W?a\b)){_EMPTY}[a-z0-9(]"
    r"|\bdeath (?:by \w+ criteria )?(?:was |has been )?(?:pronounced|confirmed|verified|certified|declared|occurred)"
    rf"|\bdeath(?: by \w+ criteria)? {_AT_CLOCK}|\b(?:pronounced|confirmed|verified|certified|declared) (?:the |brain )?death"
    r"|\blife (?:\w+ )?extinct|\b(?:verification|pronouncement|confirmation|certification|declaration) of death"
    r"|\b(?:dispo\w*|outcome|(?:discharge|vital|patient) (?:status|condition)|discharged to)\s*[:=-]\s*(?:died|expired|dec?ea|dead)"
    rf"|(?:\b(?:patient|pt)|\bdecedent)'?s (?:death|passing|demise)\b|\b(?:death|passing) of (?:the|this) patient\b(?!')"
    r"|\b(?:informed|notified|told|aware) of (?:the )?(?:death|passing)\b(?! of)|\bthe (?:deceased|decedent)\b(?! donor)"
    r"|\b(?:to|in) (?:the )?(?:morgue|mortuary)|\b(?:post-? ?mortem|after-? ?death) care|\bcare after death|\blast offices"
    r"|\bthe body is (?:that of|received|presented)|\b(?:rigor|livor) mortis|\bmanner of death ?: ?(?:natur|accid|homi|sui|undet)"
    r"|\b(?:body|remains) (?:\w+ ){0,2}(?:released|collected|picked up|to (?:the )?(?:funeral|coroner|medical ex))"
)
_TITLE = re.compile(
    r"(?:^|\n)[\W_]*(?:\w+ ){0,3}?(?:(?:autopsy|necropsy|post-? ?mortem) (?:report|exam\w*|findings|protocol|summary)"
    r"|(?:death|expiration|pronouncement|mortality) (?:note|certificate|report|record)|certificate of (?:cause of )?death)"
    r"[ *#]*(?:$|[\n:(-]| \w+ ?:)"
)
_HEAD = 200  # characters
_NONE = r"\b(?:no|absent|absence of|without|w/o)\b(?: [\w/,]+){0,5}? "
# Any one of these is also seen in the living. The first three are seen in those whom resuscitation saves.
_SIGNS = {
    "still": re.compile(_NONE + r"(?:heart (?:or \w+ )?(?:sounds|tones|beat)|apical|cardiac activity)|\basystol"),
    "breathless": re.compile(_NONE + r"(?:respirations|(?:respiratory|breathing) effort|signs of life)"),
    "in vain": re.compile(_NONE + r"(?:rosc|return of (?:spontaneous )?circ)|\brosc (?:was )?(?:not|never)"),
    "given up": re.compile(
        r"\b(?:code(?: blue)?|cpr|resus\w*|efforts|acls)(?: \w+){0,2} (?:terminated|stopped|ceased|ended|abandoned|unsucc)"
        r"|\b(?:stop|cease|terminate|abandon|unsuccessful|called)(?:ed)? (?:the )?(?:cpr|resus|code\W*$|code at)"
    ),
    "called": re.compile(r"\bcode (?:was )?called"),
    "pronounced": re.compile(r"\bto (?:pronounce|verify death|certify)\b|\brip\b|\brest in peace"),
    "autopsy": re.compile(r"\bautopsy|\bpost-? ?mortem"),
    "coroner": re.compile(r"\b(?:coroner|medical examiner|procurator fiscal)"),
    "certificate": re.compile(r"\bdeath certificate|\bmccd\b|\bcremation form"),
    "funeral": re.compile(r"\bfuneral (?:home|director|parlou?r)|\bundertaker"),
    "condolences": re.compile(r"\bcondolences"),
}
_OF_AN_ARREST = {"still", "breathless", "in vain", "called"}
_PLANNED_AHEAD = {"autopsy", "funeral", "condolences"}
_REVIVED = re.compile(
    r"\brosc (?:was )?(?:at|after|achieved|obtained|x)|\b(?:with|achiev\w+|obtained|then) rosc|\bregained|\bpulses? return"
    r"|\brestored|\becmo\b|\becpr\b"
)
_CUE = (
    r"died|expir|dece(?:as|d)|demise|succumb|perish|passing|dea(?:d|th)\b|pronounce|tod\b|extinct|mor(?:gue|tuary|tem|tis|tality)"
    r"|autopsy|necropsy|coroner|examiner|fiscal|mccd|cremation|funeral|undertaker|condolenc|asystol|rosc\b|rip\b"
)
_PHRASES = (
    r"(?:passed|slipped) (?:away|on\b|at\b|@|\w+ly)|ceased|(?:last|final) (?:breath|offices)|not survive|return of"
    r"|(?:body|remains) (?:\w+ )?(?:\w+ )?(?:released|collected|picked)|rest in peace|the body is"
    r"|(?:code|cpr|resus\w*|efforts|acls) (?:\w+ )?(?:\w+ )?(?:called|termin|stopp|ended|aband|unsucc)"
    r"|(?:no|absent|without|w/o) (?:\w+ )?(?:heart (?:or|sounds|tones|beat)|apical|signs of life|respirations)"
)
_SIEVE = rf"(?:\b|\\[nr])(?:{_CUE}|post-?mortem|{_PHRASES.replace(' ', GAP)})"
_MAY_MATTER = re.compile(rf"{_CUE}|{_PHRASES}|effort|cpr|code|resus|heart|cardiac act|certify")
_SENTENCE_END = re.compile(
    r"(?<!\bmr)(?<!\bmrs)(?<!\bms)(?<!\bdr)(?<!\bpt)(?<!\bapprox)(?:[.!;](?:\s+|$))|(?<![:\s])[ ]*\n\s*"
)


class _Sentence(NamedTuple):
    text: str
    earlier: str  # the sentence before it


def records_death(texts: pa.ChunkedArray) -> np.ndarray:
    """
    >>> texts = ["Mr. Ng died at 04:10.", "No heart sounds. Coroner told.", "Her father was pronounced dead in 1990."]
    >>> records_death(pa.chunked_array([texts])).tolist()
    [True, True, False]
    """
    return among(texts, _SIEVE, _records_death)


def _records_death(text: str) -> bool:
    text = re.sub(r"(?<=[a-z,]) *\n *(?=[a-z])|[ \t]{2,}|\t", " ", text).lower()  # unwrapped
    if (title := _TITLE.search(text[:_HEAD])) and not _ANOTHER.search(text, 0, title.end() + 20):
        return True
    signs = set[str]()
    for sentence in _sentences(text):
        if any(_is_the_patients(sentence, at) for at in _DIED.finditer(sentence.text)):
            return True
        if any(_holds(sentence, at) for at in _RECORD.finditer(sentence.text)):
            return True
        if not _CONDITION.search(sentence.text) and not _is_of_another(sentence, len(sentence.text)):
            signs |= {name for name, sign in _SIGNS.items() if sign.search(sentence.text)}
    if _REVIVED.search(text):
        signs -= {*_OF_AN_ARREST, "given up"}
    if {"in vain", "called"} <= signs:
        return True
    return len(signs) > 1 and not signs <= _OF_AN_ARREST and not signs <= _PLANNED_AHEAD


def _sentences(text: str) -> Iterator[_Sentence]:
    sentences = ["", *_SENTENCE_END.split(text)]
    for place, sentence in enumerate(sentences):
        if _MAY_MATTER.search(sentence):
            yield _Sentence(" ".join(sentence.split()), sentences[place - 1])


def _is_of_another(sentence: _Sentence, end: int) -> bool:
    """Whether someone else, who is more than a visitor, is spoken of before `end`."""
    opening = _VISITING.sub("", sentence.text[max(end - 150, 0) : end])
    return bool(_ANOTHER.search(opening) or _FAMILY_HISTORY.search(opening))


def _follows_another(sentence: _Sentence) -> bool:
    earlier = _VISITING.sub("", sentence.earlier[-150:])
    return bool(_ANOTHER.search(earlier) or _FAMILY_HISTORY.search(earlier))


def _is_real(sentence: _Sentence, at: re.Match[str]) -> bool:
    """Neither supposed, feared nor denied, nor a form's question that is answered with no."""
    opening = sentence.text[max(at.start() - 100, 0) : at.start()]
    is_denied = _DENIED.match(sentence.text, at.end()) or re.search(r"\[ ?\] ?$|☐ ?$", opening)
    return not (is_denied or _CONDITION.search(opening) or _UNREAL.search(_NEW_CLAUSE.split(opening)[-1]))


def _holds(sentence: _Sentence, at: re.Match[str]) -> bool:
    if not _is_real(sentence, at):
        return False
    if re.search(r"\b(?:patient|pt)'?s?\b", at[0]):
        return not re.search(r"\b(?:another|other) $", sentence.text[: at.start()])
    is_past = _LONG_AGO.search(sentence.text) or (at[0].startswith("cause") and _follows_another(sentence))
    return not is_past and not _is_of_another(sentence, at.start())


def _is_the_patients(sentence: _Sentence, at: re.Match[str]) -> bool:
    """The less plainly the subject is the patient, the more plainly the death must be now."""
    text = sentence.text
    opening, rest = text[max(at.start() - 120, 0) : at.start()], text[at.end() : at.end() + 80]
    subject = _ITS_SUBJECT.search(opening)
    if not subject or not _is_real(sentence, at):
        return False
    before = opening[: subject.start()]
    if subject["patient"]:
        is_anothers = re.search(rf"\b(?:{_OTHER},?|his|her|their|'s) ?$", before)
        is_plain = subject["patient"].startswith(("patient", "pt"))
        return (
            not is_anothers
            and not _LONG_AGO.search(rest if not is_plain else rest[:12])
            and (is_plain or not _is_of_another(sentence, at.start()))
        )
    if _LONG_AGO.search(text) or _is_of_another(sentence, at.start()):
        return False
    is_now = bool(_NOW.search(text))
    is_declared = at[0] == "pronounced" or bool(re.search(r"(?:pronounced|declared|certified|confirmed) $", opening))
    if subject["noun"]:  # A first name stands alone, and things do not pass away.
        is_of_people = is_declared or not re.match("died|expired|dead|passed$|ceased|did|deceased|perished", at[0])
        return not before.strip() and is_now and (is_of_people and at[0] != "pronounced" or "peacefully" in rest)
    if subject["pronoun"]:
        is_timed = bool(re.search(_AT_CLOCK, text))
        return is_timed or not _follows_another(sentence) and (is_now or is_declared or _is_dying(sentence) or not rest)
    if at[0] == "dead" and not is_declared:
        return bool(re.search(r"found $", opening)) and not before
    is_of_things = re.match("expired|passed$|died", at[0]) and before.strip(" -*") and not _is_dying(sentence)
    if is_of_things and not re.search(rf"\b(?:{_PATIENT}|s?he)(?!'|\w)", before):
        return "peacefully" in rest
    if re.search(_AT_CLOCK, text):
        return True
    return not _follows_another(sentence) and (
        is_now
        or (is_declared and at[0] != "pronounced")
        or _is_dying(sentence)
        or bool(re.match(rf"(?:the )?{_PATIENT} ", before))
    )


def _is_dying(sentence: _Sentence) -> bool:
    return bool(_AT_THE_END.search(f"{sentence.earlier} {sentence.text}"))
