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

UNSEEN: dict[str, list[Change]] = {}
