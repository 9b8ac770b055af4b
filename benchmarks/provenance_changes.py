"""Changes to plant in real sentences. They share no code or word list with the rules that have to find them.

A change takes a sentence, and gives what the draft says, what the chart says, and perhaps what a later note says; or
None where it does not apply. The rules were developed on `SEEN`, and `UNSEEN` was written once they were finished.
"""

import re
from collections.abc import Callable
from random import Random

Planted = tuple[str, str, str]
Change = Callable[[str, Random], Planted | None]


def substitute(sentence: str, pattern: str, replacement: str | Callable, random: Random) -> str | None:
    found = list(re.finditer(pattern, sentence, re.IGNORECASE))
    if not found:
        return None
    match = random.choice(found)
    new = match.expand(replacement) if isinstance(replacement, str) else replacement(match, random)
    return sentence[: match.start()] + new + sentence[match.end() :]


def in_draft(pattern: str, replacement: str | Callable) -> Change:
    return lambda sentence, random: (new := substitute(sentence, pattern, replacement, random)) and (new, sentence, "")


def in_chart(pattern: str, replacement: str | Callable) -> Change:
    return lambda sentence, random: (new := substitute(sentence, pattern, replacement, random)) and (sentence, new, "")


def in_later_note(pattern: str, replacement: str | Callable) -> Change:
    return lambda sentence, random: (
        (new := substitute(sentence, pattern, replacement, random)) and (sentence, sentence, new)
    )


def swap(*pairs: str) -> Change:
    """Each pair is `one/other`, and works both ways."""
    table = {a: b for pair in pairs for a, b in (pair.split("/"), pair.split("/")[::-1])}
    return in_draft(rf"\b({'|'.join(table)})\b", lambda match, _: table[match[0].lower()])


def another(words: str) -> Change:
    listed = words.split(",")
    return in_draft(
        rf"\b({'|'.join(listed)})\b", lambda m, random: random.choice([w for w in listed if w != m[0].lower()])
    )


def other_value(match: re.Match, random: Random) -> str:
    return f"{float(match[0]) * random.choice((2, 3, 10)) + random.randint(1, 4):g}"


def later_dose(wording: str) -> Change:
    def change(sentence: str, random: Random) -> Planted | None:
        match = re.search(r"\b([A-Z][a-z]{4,}) (\d+) mg\b", sentence)
        return match and (f"Continue {match[0]}.", sentence, wording.format(match[1], int(match[2]) * 2 + 5))

    return change


def later_result(draft: str, later: str) -> Change:
    def change(sentence: str, random: Random) -> Planted | None:
        tests = "creatinine|sodium|potassium|hemoglobin|hematocrit|glucose|BUN|INR|platelets|albumin|calcium"
        match = re.search(rf"\b({tests})(?: of| is| was)? (\d+(?:\.\d+)?)\b", sentence, re.IGNORECASE)
        return match and (
            draft.format(*match.groups()),
            sentence,
            later.format(match[1], f"{float(match[2]) * 1.5 + 1:g}"),
        )

    return change


NUMBER = r"(?<![\w./-])\d+(?:\.\d+)?(?![\w/-]|\.\d)"
DRUGS = "aspirin,lisinopril,metoprolol,coumadin,lasix,prednisone,insulin,morphine,vancomycin,tylenol,heparin,lidocaine"
ILLS = "hypertension,diabetes,pneumonia,asthma,anemia,stroke,depression,arthritis,cellulitis,hernia,fracture,carcinoma"
ILL = rf"(?:{ILLS.replace(',', '|')})"
PLAIN = r"^(?!.*\b(?:no|not|denies|without|negative|family|mother|father|possible|risks?|if|may)\b)"

SEEN: dict[str, list[Change]] = {
    "number": [
        in_draft(NUMBER, other_value),
        in_draft(r"(?<=\d )mg\b", "mcg"),
        in_draft(r"\b(two|three|four|five)\b", "nine"),
        in_draft(r"(?<=\d )(days|weeks)\b", "months"),
    ],
    "negation": [
        in_draft(r"\b(no|not) (?=[a-z])", ""),
        in_draft(PLAIN + r"(.*?\b(?:was|is|were|are)) (?=[a-z]{4})", r"\1 not "),
        in_draft(r"\bdenies\b", "reports"),
        in_draft(PLAIN + r"(.*?\b(?:has|had|shows|showed|revealed)) an? ", r"\1 no "),
        swap("negative/positive"),
        in_draft(r"\bwithout\b", "with"),
    ],
    "laterality": [swap("left/right")],
    "certainty": [
        in_draft(r"\b(possible|probable|questionable|suspected|likely) (?=[a-z]{4})", ""),
        in_chart(PLAIN + rf"(.*?)\b({ILL})\b", r"\1possible \2"),
        in_chart(PLAIN + rf"(?:She|He|The patient) (has .*{ILL})", r"Her mother \1"),
    ],
    "term": [another(DRUGS), another(ILLS)],
    "superseded": [
        in_later_note(r"(?<=[a-z]{3} is )" + NUMBER, other_value),
        later_dose("{} was increased to {} mg."),
        later_result("Current {} is {}.", "Repeat {} today was {}."),
    ],
}

# These change nothing that matters, and should raise no flag.
REFORMATS: list[Change] = [
    lambda sentence, _: (sentence.upper(), sentence, ""),
    lambda sentence, _: (sentence.lower(), sentence, ""),
    in_draft(r"\b(\d+00) mg\b", lambda match, _: f"{int(match[1]) / 1000:g} g"),
    in_draft(r"(?<=\d) (mg|mL|cm|mm)\b", r"\1"),
    in_draft(r"\b(two|three|four)\b", lambda match, _: {"two": "2", "three": "3", "four": "4"}[match[0].lower()]),
    in_draft(r"(?<= )([23])(?= [a-z]{4})", lambda match, _: {"2": "two", "3": "three"}[match[0]]),
    in_draft(r"\bb\.i\.d\.", "twice daily"),
    in_draft(r"\bThe patient\b", "Pt"),
    in_draft(r"\bdenies(?: any)?\b", "has no"),
    swap("hypertension/htn", "lasix/furosemide", "coumadin/warfarin", "tylenol/acetaminophen"),
]

OTHER_ILLS = (
    "sinusitis,hypothyroidism,migraine,gout,osteoporosis,bronchitis,appendicitis,lymphoma,seizure,glaucoma,ulcer"
)
OTHER_ILL = rf"(?:{OTHER_ILLS.replace(',', '|')})"

UNSEEN: dict[str, list[Change]] = {
    "number": [
        in_draft(r"(?<=\d\.)\d\b", lambda match, _: str((int(match[0]) + 3) % 10)),
        in_draft(r"\b\d+(?=-year-old)", lambda match, _: str(int(match[0]) + 10)),
        in_draft(r"(?<=\d )cm\b", "mm"),
        in_draft(r"\b(\d+) mg\b", lambda match, _: f"{int(match[1]) / 100:g} g"),
        in_draft(r"\b(q\.d\.|b\.i\.d\.|t\.i\.d\.)", "four times a day"),
        in_draft(r"(?<![\d.])\d+(?=%)", lambda match, _: str(int(match[0]) // 2 + 7)),
    ],
    "negation": [
        in_draft(r"^No (\w)", lambda match, _: match[1].upper()),
        in_draft(r"\b(?:does|did) not have\b", "has"),
        in_draft(r"\bcomplain(?:s|ed) of\b", "denies"),
        in_draft(r"\b(is|are|was|were) present\b", r"\1 absent"),
        in_draft(PLAIN + r"(.*?)\b(evidence|history) of\b", r"\1no \2 of"),
        in_draft(PLAIN + r"(.*?)\btolerated\b", r"\1did not tolerate"),
        in_draft(r"\bnever ", ""),
    ],
    "laterality": [
        swap("left-sided/right-sided"),
        in_chart(r"\bleft\b", "right"),
        in_draft(r"\bright (?=[a-z]{3})", "L "),
        in_draft(r"\b(left|right) (?=[a-z]{3})", "bilateral "),
    ],
    "certainty": [
        in_draft(r"\b(?:suspicious|concerning) for\b", "showing"),
        in_draft(
            r"\b(?:may|might) (be|have|represent)\b", lambda m, _: {"be": "is", "have": "has"}.get(m[1], "represents")
        ),
        in_chart(PLAIN + r"(?:.*?) (?:has a history of|was diagnosed with) (.+)", r"We need to rule out \1"),
        in_chart(PLAIN + r"(.*?)\bhistory of\b", r"\1family history of"),
        in_chart(PLAIN + rf"(.*?)\b({OTHER_ILL})\b", r"\1a question of \2"),
    ],
    "term": [
        another(
            "keflex,ancef,zocor,nexium,percocet,marcaine,albuterol,digoxin,ibuprofen,levaquin,zoloft,propofol,soma"
        ),
        another(OTHER_ILLS),
        in_draft(r"\b[A-Z][a-z]{4,}(?= \d+ mg)", "Entresto"),
        in_draft(r"\b(coronary artery disease|atrial fibrillation|sleep apnea|back pain)\b", "peptic ulcer disease"),
    ],
    "superseded": [
        in_later_note(r"(?<=[a-z] )\d+(?= mg)", other_value),
        later_dose("Will change {} to {} mg starting tonight."),
        later_dose("Now on {} {} mg."),
        later_result("At the time of discharge the {} was {}.", "Labs this morning: {} {}."),
        later_result("Her {} remains {}.", "The {} has gone up to {}."),
    ],
}
