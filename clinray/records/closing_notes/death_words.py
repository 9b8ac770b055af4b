"""The English in which deaths are recorded, as patterns for text in lower case. `deaths.py` reasons with them."""

import re

from clinray.records.closing_notes.layout import GAP


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


# When
_CLOCK = r"(?:(?:\d\d?[:.h]\d\d|\d{3,4})(?:h|hrs?)?\b|\d\d?(?::\d\d)? ?[ap]\.?m\b|noon|midnight)"
_MASK = r"(?:\[\*\*[^\]]*\*\*\]|___(?!_))"  # MIMIC's, for a name or a date
_AT_CLOCK = rf"(?:\b(?:at|around|about|approx\w*\.?) |[@~] ?){_CLOCK}"
TIMED = _any(_AT_CLOCK, rf"\b(?:died|expired|away|pronounced|dead|deceased) (?![12][089]\d\d\b){_CLOCK}")
NOW = _any(
    TIMED.pattern,
    r"\b(?:today|tonight|overnight|now|this (?:morning|afternoon|evening|shift|admission|[ap]m)|shortly|despite)\b",
    r"\b(?:within (?:the hour|\w+ (?:minutes|hours))|(?:minutes|hours) (?:later|after)|peacefully|comfortably)\b",
    r"at (?:the |h\w+ )?(?:bed)?side|family (?:present|around)|surrounded by",
)
LONG_AGO = _any(
    r"\b(?:ago|aged? \d|at \d\d\b(?![:.h ]\d| ?[ap]\.?m| ?h)|in (?:19|20)\d\d|in h\w+ \d0'?s|last (?:week|month|year))",
    r"\b(?:at the scene|on scene|twice|in (?:infancy|childhood|utero)|as a )",
)
DYING = _any(
    r"\b(?:asystol|cmo\b|comfort (?:care|meas)|withdraw|extubat|resuscitat|cpr\b|arrest|apno?e|no pulse|pulseless)"
)

# Who
_TITLED = r"(?:mr|mrs|ms|miss|mx)\.? (?:[\w'-]+ ?){1,2}?"
_DESCRIBED = (
    r"(?:(?:this|the|our) (?:\S+ ){0,4}|\d\d ?y\S* (?:old )?)(?:gentleman|lady|(?:wo)?man|(?:fe)?male|boy|girl"
    r"|child|[mf])"
)
PATIENT = rf"(?:patient|pt\.?|resident|client|baby|infant|neonate|veteran|loved one|{_DESCRIBED}|{_TITLED})"
# As staff speak of the patient to the family.
AS_THEIR_RELATIVE = _any(
    r"\b(?:family|sons?|daughters?|children|nok)\b.{0,60}\b(?:that|why"
    r"|how) (?:(?:their|his|her) (?:mother|father)|m[ou]m|dad)\b"
)
OTHER = (
    r"(?:(?:grand|step|god)?(?:mother|father|son|daughter|parent|child(?<!the child)|children)|grand[mp]a|m[ou]m|dad"
    r"|wife|husband|spouse|partner|fianc\w+|brother|sister|sibling|twin|aunt|uncle|cousin|niece|nephew|relative"
    r"|\w*friend|(?:room|cell|class|house|flat)mate|neighbou?r|co-?worker|colleague|caregiver|carer|passenger|driver"
    r"|occupant|victim|bystander|donor|another|other|someone|[mp]g[mf]|f(?:o?e)t(?:us|al)|dog|cat|pet)s?"
)
ANOTHER = _any(rf"\b{OTHER}\b", r"\b(?:family h(?:istory|x)|fhx?|widow\w*|stillb\w+|miscarr\w+)\b")
VISITING = _any(
    rf"\b(?:with|by|to|told|called|informed|notified|updated) (?:\w+ )?{OTHER}\b(?!,? who)|\b{OTHER}'s arms",
    rf"\b{OTHER} (?:\w+ ){{0,3}}(?:bedside|present|here|aware|informed|notified|called|updated|holding|visit|arriv"
    r"|declin|request|consent|agree|chose|refus|phoned|contacted|told|attend|came in)",
)
NEVER_THE_PATIENT = _any(
    r"\b(?:donor\b(?! net| serv)|f(?:o?e)t(?:us|al)|stillb|at the scene|on scene|family h(?:istory|x))"
)
FULL_NAME = re.compile(r"\b[A-Z][a-z]+ [A-Z][a-z'-]+(?= (?:has |was )?(?:\w+ly )?(?:died|expired|passed|pronounced))")
OTHER_SEX = {
    "he": _any(r"\b(?:\w*mother|mom|mum|\w*daughter|wife|sister|aunt|niece|girlfriend)s?\b"),
    "she": _any(r"\b(?:\w*father|dad|(?:grand|step)?son|husband|brother|uncle|nephew|boyfriend)s?\b"),
}  # those whom the pronoun cannot mean
THING = _any(
    r"batter|phone|pump|machine|monitor|computer|device|pacer|pacemaker|icd|car\b|engine|line|tissue|graft|flap"
)
_ADVERB = r"(?:\w+ly|then|now|just|since|later|soon|also|thereafter|already|indeed|to have)"
_AUXILIARY = r"(?:has|had|have|was|is|been|found|noted|appears|to be|declared|pronounced|confirmed|certified)"
SUBJECT = re.compile(
    rf"(?:(?P<patient>\b{PATIENT}|{_MASK})(?:,[^,]{{3,50}},| \([^()]{{1,50}}\)|,? who)?|\b(?P<pronoun>s?he)"
    rf"|(?P<none>^|[,:>-]|\b(?:and|but|who|i))|\b(?P<noun>[\w']+))(?: ?\b(?:{_ADVERB}|{_AUXILIARY}))* ?$"
)

# What
DIED = _any(
    r"\b(?:died|demised|succumbed|perished|deceased(?![ -]donor)|(?:passed|slipped) (?:\w+ly )?away)\b",
    rf"\bexp\b\.?(?= {_AT_CLOCK}|$)",
    r"\bexpired\b(?! (?:tidal|vol|air|gas|co2|t?v\b|vt|minute|med))",
    rf"\bpassed(?= (?:peacefully|comfortably|quietly|{_AT_CLOCK}|on\W*$|with (?:\w+ )?family"
    r"|this \w+(?:$| with)))|\bpassed(?=\W*$)",
    r"\b(?:brain(?:stem)?[ -])?dead\b(?=\W*$|[,:?]"
    r"| (?:at|on|in|by|as|after|per|when|upon|this|and|with|following|@|\d))",
    r"\b(?:(?:could|was) not be|unable to be) (?:revived|resuscitated|saved)\b",
    r"\b(?:ceased (?:to breathe|breathing)|(?:took|drew) (?:his|her|their) (?:last|final) breath"
    r"|breathed (?:his|her) last|did not survive)\b",
    r"(?<!more )(?<!most )(?<!less )\bpronounced(?=(?: (?:him|her|patient|pt))?(?: by [\w. ]{2,30}?)?"
    rf"(?: on \S+)?(?: {_AT_CLOCK}| {_CLOCK}| (?:at|on) {_MASK}|\W*$))",
)
ALSO_OF_THINGS = _any(r"(?:exp\w*\.?|dead|passed|pronounced)$|ceased|did not|.*saved")
DECLARED = _any(r"(?:pronounced|declared|certified|confirmed) $")
_VALUE = r"(?!n/?a\b|none|nil|not\b|no\b|unk|null|tb[cd]\b|pending|\w+(?: \w+){0,2} ?:)[a-z0-9(]"
# These have no subject. The first are done or written only for the ward's own dead.
OF_THE_WARD = _any(
    rf"\btime(?: of (?:brain )?(?:death|expiration)| pronounced)(?: was| is| at|[\s:=@-])*(?:\d|{_MASK}"
    rf"|[a-z]{{3,9}} \d)",
    rf"\btod[ :@]*{_CLOCK}|\bdeath(?: by \w+ criteria)? {_AT_CLOCK}|\blife (?:\w+ )?extinct",
    r"\b(?:dispo\w*|outcome|patient status|^status"
    r"|discharged?(?: \w+)?)\s*[:=-][\s\d(-]*(?:died|expired|decea|dead\b|death)",
    r"(?<!other )\b(?:patient|pt|decedent)(?:'?s)? (?:death|passing|demise)\b(?=\W*$|[,.]"
    r"| (?:at|on|was|and|by|this|today|to|in|from|with|per)\b)",
    r"\b(?:death|passing) of (?:the |this )?(?:patient|pt)\b(?!')",
    r"\b(?:to:?|now in|by|for) (?:\w+ ){0,2}(?:morgue|mortuary)"
    r"|\b(?:morgue|mortuary) (?:\w+ )?(?:notif|call|inform|aware)",
    r"\b(?:coroner|medical examiner|me)(?:'s)? case"
    r"|\b(?:released?|picked up|collected) (?:to|by):? (?:\w+ ){0,3}funeral"
    r"|\bfuneral \w+ (?:has )?(?:picked|collected|arrived|here)",
    r"\b(?:md|np|rn|doctor|physician|intern|dr\.? \w+) (?:has )?pronounced\W*$|\bshroud(?:ed| applied)",
    r"\b(?:post-? ?mortem|after-? ?death) care|\bcare after death|\blast offices",
    r"(?<!foreign )(?<!loose )\bbody (?:(?:was|has been|to be) )?(?:released|collected|picked up|viewed|washed|bagged)",
    r"\b(?:body|remains) (?:\w+ ){0,2}(?:to|in) (?:the )?(?:funeral|coroner|morgue|mortuary|me\b|medical ex)",
    r"\b(?:view(?:ed|ing)|released?|prepared) (?:of )?the body"
    r"|\bpronounced (?:him|her|(?:the )?patient|pt)\b(?! (?:fit|well|cured))",
    r"\bthe body is (?:that of|received|presented)|\b(?:rigor|livor) mortis",
)
OF_ANYONE = _any(
    rf"\bdate of (?:death|expiration)(?: was| is|[\s:=-])*(?:\d|{_MASK}|[a-z]{{3,9}} \d)",
    rf"\b(?:cause|manner) of death(?: ?[:=-]+\s*| was | is |\s+(?=[1i]\W?a\b)){_VALUE}",
    r"\bdeath (?:by \w+ criteria )?(?:was |has been |is )?(?:pronounced|confirmed|verified|certified|declared"
    r"|occurred)",
    r"\bdeath was (?!n|disc|expl|ment|a poss|a risk|immin|likel|prev|aver|avoid|ruled|feared)",
    r"\b(?:pronounced|confirm(?:ed|s)|verified|certified|declared) (?:the |brain(?:stem)? )?death",
    r"\b(?:verification|pronouncement|confirmation|certification|declaration) of (?:\w+ )?death",
    r"\b(?:informed|notified|told|aware) of (?:the |his |her )?(?:death|passing)\b(?! of)",
    r"\b(?:after|following|before|prior to|time of|until|of|to) (?:his|her) (?:death"
    r"|passing)\b(?! (?:urine|gas|stool|out))",
    r"\b(?:the|of) (?:deceased|decedent)\b(?![ -]donor)|\bvital status\s*[:=-]\s*(?:died|expired|dec?ea|dead)",
)
# The noun by itself is mostly of what may come, of others, or of deaths in general.
DEATH = _any(
    r"\b(?:death|demise)\b(?!s| of| in (?:the )?family| wish| rate| rattle|[ -]?bed| benefit| anxiety| ?[:=?/])"
)
DEATH_IN_GENERAL = _any(
    r"\b(?:risks?|complications?|includ\w+|consent\w*|chance|likel\w+|lead to|result in|caus(?:e|es|ing) (?!of)"
    r"|common|leading"
    r"|near|imminent|impending|approach\w+|inevitabl\w+|possib\w+|prevent\w*|avoid\w*|sudden|cell|tissue"
    r"|thoughts?|ideation"
    r"|fear\w*|afraid|scared|about|discuss\w*|ask\w*|understand\w*|explain\w*|accept\w*|want\w*|wish\w*"
    r"|prefer\w*|den(?:y|ies)"
    r"|allow\w*|natural|hasten\w*|will|would|may|might|can|could|until|if|when|(?:no|not) (?:\w+ )?death"
    r"|is expected|expected (?:in|within|soon)"
    r"|anticipat\w+|prognos\w+|concern\w*|suspect\w*|test\w*|exam|evaluat\w+|protocol|history|h/o|anniversary"
    r"|plan\w*|directive)\b",
    r"\bbrain(?:stem)? death|n/a|___",
)
PLACES_A_DEATH = _any(
    NOW.pattern,
    rf"\bdeath {_CLOCK}|\b(?:(?:un)?expected|leading to|time of|at|after|following|prior to|before) (?:the )?death",
)
TITLE = re.compile(
    r"(?:^|\n)[\W_]*(?:\w+ ){0,3}?(?:(?:autopsy|necropsy|post-? ?mortem) (?:report|exam\w*|findings|protocol|summary)"
    r"|(?:death|expiration|pronouncement|mortality) (?:note|summary|certificate|report|record|pronouncement"
    r"|verification)"
    r"|certificate of (?:cause of )?death)\b(?! (?:of|from|for|was|is|will|to|show\w*|not|pending)\b)"
    r"|^\W*(?:autopsy|necropsy|post-? ?mortem)\s*[:\n](?!\s*(?:no|n/a|yes|y/n|decl)|\s*$)"
)

# Whether it is so
SUPPOSED = _any(r"\b(?:if|unless|should|in case|in the event|when (?:the )?(?:patient|pt|s?he) (?:dies|pass))")
UNREAL = _any(
    r"\b(?:until|once|would|could|might|may(?! \d)|will|whether|thought|think|sure|convinced|voices|delusion\w*"
    r"|dream\w*|fear\w*|wish(?:es|ed)? s?he"
    r"|believ\w*|feels?|afraid|worr\w+|concern\w*|risk|rather|prepar\w+ for|plan\w* for|anticipat\w+|impending"
    r"|imminent|possible|suspect\w*|nearly|almost|wants?|hasten\w*)\b",
    r"(?:\bno|\bnot|\bnever|n't) (?:yet |been |be )*$|\[ ?\] ?$|☐ ?$",
)
ANSWERED_NO = _any(
    r" ?\?(?! ?y)| ?\[ ?\]",
    r" ?[:=](?! ?(?:y\b(?!/)|yes\b(?!/)|true|\[?x\b|\d\d|\d/"
    r"|1\b))",
    r"(?: \w+ ?[:=])?[ -]*(?:no?|n/a|false)\W*$",
)

# What is found and done when someone has died. Any one of them is also seen in the living.
_NO = r"\b(?:no|absent|absence of|without|w/o)\b(?: [\w/,]+){0,5}? "


def _absent(finding: str) -> re.Pattern[str]:
    return _any(f"{_NO}(?:{finding})", rf"\b(?:{finding})\w*(?: \w+){{0,3}}:? (?:absent|ceased|not heard)")


SIGNS = {
    "silent": _absent(r"heart ?(?:(?:or|and) \w+ )?(?:sounds|tones|beat)|apical|cardiac (?:(?:or|and) \w+ )?activity"),
    "stopped": _any(r"\bstopped breathing|\b(?:resp\w*|breathing|heart) (?:\w+ ){0,3}(?:stopped|ceased)"),
    "breathless": _absent(
        r"respirations|spontaneous breath|breathing|resp\b|(?:respiratory|breathing) (?:effort|activity)"
        r"|signs of life|chest rise"
        r"|(?:breath|lung) sounds(?!.{0,20}(?:left|right|base))"
    ),
    "pulseless": _any(_absent(r"pulses?\b(?! deficit)").pattern, r"\bpulseless|\bpupils (?:\w+ ){0,3}fixed"),
    "arrest": _any(r"\basystol|\bstandstill|\bflat ?line|\b(?:cardiac|cardiopulmonary|vf|pea) arrest"),
    "in vain": _any(_NO + r"(?:rosc|return of (?:spontaneous )?circ)", r"\brosc (?:was )?(?:not|never)"),
    "given up": _any(
        r"\b(?:code(?: blue)?|cpr|resus\w*|efforts|acls)(?: \w+){0,2} (?:terminated|stopped|ceased|ended|aband|unsucc"
        r"|discontinued|halted|futile)",
        r"\b(?:stop|cease|terminate|abandon|unsuccessful|called)(?:p?ed|d)? (?:the )?(?:cpr|resus|code\W*$|code at)",
    ),
    "called": _any(r"\bcode (?:was )?called"),
    "pronounced": _any(r"\bto (?:pronounce|(?:verify|confirm) death|certify)\b|\brip\b|\brest in peace"),
    "autopsy": _any(r"\bautopsy|\bpost-? ?mortem"),
    "dissected": _any(r"\banatomic(?:al)? diagnos|\b(?:external|internal) examination ?:|\bbody cavities"),
    "coroner": _any(r"\b(?:coroner|medical examiner|procurator fiscal)"),
    "certificate": _any(r"\bdeath (?:certificate|packet|paperwork)|\bmccd\b|\bcremation form"),
    "funeral": _any(r"\bfuneral (?:home|director|parlou?r)|\bundertaker"),
    "condolences": _any(
        r"\bcondolences|\b(?:grief|bereavement) (?:support|resources|pack|book|office)|\bfamily grieving"
    ),
    "donation": _any(
        r"\borgan (?:procurement|recovery|retrieval) (?:\w+ )?(?:complet|perform|done)|\b(?:eye|tissue) bank"
    ),
}
OF_AN_ARREST = {"silent", "stopped", "breathless", "pulseless", "arrest", "in vain", "called"}
PLANNED_AHEAD = {"autopsy", "funeral"}
RESUSCITATING = _any(r"\b(?:cpr|compressions|acls|code (?:blue|called)|lvad|intubated)\b")
REVIVED = _any(
    r"(?<!no )(?<!without )\brosc (?:was )?(?:at|after|achieved|obtained|x)|\b(?:with|achiev\w+|obtained|then) rosc",
    r"(?<!never )(?<!not )\b(?:regained|restored)|\bpulses? return|\becmo\b|\becpr\b",
)

# A note, or a sentence, with none of these needs no closer look.
_WORDS = (
    r"died|expir(?:ed|ation note)|dece(?:as|d)|demise|succumb|perish|passing|dea(?:d|th)\b|pronounce|tod\b"
    r"|extinct|rip\b"
    r"|mor(?:gue|tuary|tem|tis|tality)|autopsy|necropsy|coroner|fiscal|mccd|cremation|funeral|undertaker|condolenc"
    r"|shroud|exp\b|asystol|rosc\b|ceased|revived|procurement"
)
_PHRASES = (
    r"(?:passed|slipped) (?:away|on\b|at\b|\d|with|this|\w+ly)|(?:has|had|pt|patient|he|she) passed"
    r"|stopped breathing|(?:resp\w*|breathing|heart) (?:\w+ ){0,3}stopped|me case"
    r"|(?:last|final) (?:breath|offices)|breathed h|not survive"
    r"|return of (?:spont|circ)"
    r"|(?:body|remains) (?:\w+ )?(?:\w+ )?(?:released|collected|picked|viewed|washed|bagged)|the body is|rest in peace"
    r"|(?:view\w+|release\w?|prepared) (?:of )?the body|body (?:\w+ )?to (?:me\b|medical)|be (?:resuscitated|saved)"
    r"|(?:code|cpr|resus\w*|efforts|acls) (?:\w+ )?(?:\w+ )?(?:called|termin|stopp|ended|aband|unsucc|discon"
    r"|halt|futile)|medical examiner"
    r"|(?:no|absent|absence of|without|w/o) (?:\w+ ){0,3}(?:heart (?:or|and|sounds|tones)|heartbeat|heart beat"
    r"|apical|cardiac)"
    r"|heart (?:\w+ ){1,4}absent|signs of life"
)
SIEVE = rf"(?:\b|\\[nr])(?:{_WORDS}|post-?mortem|{_PHRASES.replace(' ', GAP)})"
CUE = _any(
    _WORDS,
    r"passed|slipped|breath|offices|surviv|circ|body|remains|peace|code|cpr|resus|effort|acls|examiner",
    r"heart|apical|cardiac|respira|lung sounds|life|chest rise|certify|pulse|pupils|arrest|standstill|flat"
    r"|grief|bereav|bank|saved|organ|anatomic|ternal exam",
)
