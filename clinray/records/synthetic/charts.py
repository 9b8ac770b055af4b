"""The notes of one synthetic admission, with sections, copy-forward, and a summary whose sources are known."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import islice
from math import exp
from random import Random
from typing import NamedTuple

from clinray.records.schema import SUMMARY
from clinray.records.synthetic.language import GRAVE, HOPEFUL, wrapped


class Kind(NamedTuple):
    share: float  # of MIMIC-III's notes
    sentences: int  # per section, on average
    headings: tuple[str, ...]
    copies_forward: bool = False


# Two of the names end in a space, as they do in MIMIC-III.
KINDS = {
    "Nursing/other": Kind(0.395, 4, ("NEURO", "RESP", "CV", "PLAN"), True),
    "Radiology": Kind(0.251, 5, ("INDICATION", "FINDINGS", "IMPRESSION")),
    "Nursing": Kind(0.107, 7, ("Assessment", "Response", "Plan"), True),
    "ECG": Kind(0.100, 3, ("",)),
    "Physician ": Kind(0.068, 19, ("History of Present Illness", "Physical Examination", "Assessment and Plan"), True),
    "Echo": Kind(0.022, 11, ("Findings", "Conclusions")),
    "Respiratory ": Kind(0.015, 7, ("Assessment", "Plan"), True),
    "Nutrition": Kind(0.005, 9, ("Assessment", "Plan")),
    "General": Kind(0.004, 8, ("",)),
}
_SUMMARY_HEADINGS = ("History of Present Illness", "Physical Exam", "Pertinent Results", "Brief Hospital Course")


class Link(NamedTuple):
    start: int
    end: int
    source: "Note"
    source_start: int
    source_end: int


@dataclass
class Note:
    category: str
    time: datetime
    text: str = ""
    retracted: bool = False
    is_addendum: bool = False
    sections: list[list[str]] = field(default_factory=list)
    new_text: list[tuple[int, list[str]]] = field(default_factory=list)  # where it starts, and its sentences
    links: list[Link] = field(default_factory=list)


@dataclass
class Author:
    random: Random
    sentences: Iterator[str]

    def chart(self, times: list[datetime], severity: float) -> list[Note]:
        """A note at each time. The higher the severity, the likelier a grave word is than a hopeful one."""
        random, notes, latest = self.random, [], dict[str, Note]()
        categories = random.choices(list(KINDS), [kind.share for kind in KINDS.values()], k=len(times))
        for category, time in zip(categories, times, strict=True):
            note, kind = Note(category, time, retracted=random.random() < 0.0005), KINDS[category]
            earlier = latest.get(category) if kind.copies_forward else None
            for position, heading in enumerate(kind.headings):
                count = random.randint(1, 2 * kind.sentences - 1)
                old = earlier.sections[position][-count // 2 :] if earlier and random.random() < 0.4 else []
                new = list(islice(self.sentences, max(1, count - len(old))))
                if random.random() < 0.4:
                    hint = random.choice(GRAVE if random.random() < 1 / (1 + exp(0.6 - severity)) else HOPEFUL)
                    new[0] = f"{new[0][:-1]} {hint}."
                note.text += f"{heading}:\n" if heading else ""
                note.new_text.append((len(note.text) + sum(len(sentence) + 1 for sentence in old), new))
                note.text += wrapped(" ".join(old + new), 78) + "\n\n"
                note.sections.append(old + new)
            notes.append(note)
            if not note.retracted:
                latest[category] = note
        return notes

    def summary(self, notes: list[Note], discharged: datetime, died: bool) -> Note:
        """Passages of the notes, rewrapped and sometimes edited, among sentences that have no source."""
        random, summary = self.random, Note(SUMMARY, discharged)
        summary.text = "Admission Date: [**2150-3-14**]   Discharge Date: [**2150-3-21**]\n\n"
        passages = [(note, *new) for note in notes if not note.retracted for new in note.new_text]
        passages = random.sample(passages, min(len(passages), 20))
        for heading in _SUMMARY_HEADINGS:
            summary.text += f"{heading}:\n"
            paragraph = ""
            for _ in range(5):
                paragraph += " ".join(islice(self.sentences, random.randint(1, 5))) + " "
                if passages:
                    source, source_start, sentences = passages.pop()
                    original = " ".join(sentences[: random.randint(1, 5)])
                    pasted = self._edited(original) if random.random() < 0.4 else original
                    start = len(summary.text) + len(paragraph)
                    summary.links.append(
                        Link(start, start + len(pasted), source, source_start, source_start + len(original))
                    )
                    paragraph += pasted + " "
            summary.text += wrapped(paragraph.rstrip(), 64) + "\n\n"
        summary.text += f"Discharge Disposition:\n{'Expired' if died else 'Home'}\n"
        return summary

    def addendum(self, discharged: datetime) -> Note:
        text = "Addendum:\n" + wrapped(" ".join(islice(self.sentences, 6)), 64)
        return Note(SUMMARY, discharged + timedelta(days=1), text, is_addendum=True)

    def _edited(self, passage: str) -> str:
        words = passage.split(" ")
        keep = [n in (0, len(words) - 1) or not w.isalpha() or self.random.random() > 0.15 for n, w in enumerate(words)]
        return " ".join(word for word, kept in zip(words, keep, strict=True) if kept)
