"""Discharge summaries and drafts, put together from a chart's facts, so that their links and faults are known."""

from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from clinray.records.synthetic.charts import Chart, Note, Source
from clinray.records.synthetic.facts import LISTS, Error, Subject
from clinray.records.synthetic.language import capitalised, content, pick, wrapped

_WIDTH = 64
_SHORTENED = 0.35  # of sentences, though not all have a word to spare


class Line(NamedTuple):
    topic: str
    text: str
    source: Source | None = None
    error: str = ""  # its kind


class Span(NamedTuple):
    start: int
    end: int
    line: Line


class Link(NamedTuple):
    start: int
    end: int
    note: Note
    source_start: int
    source_end: int


@dataclass
class Summary:
    text: str
    spans: list[Span] = field(default_factory=list)
    omissions: list[tuple[str, Source]] = field(default_factory=list)  # the kind, and where the chart first says it

    def links(self) -> list[Link]:
        """One for each line that has a source. Lines that were pasted together, word for word, share one."""
        links, pasted_to = list[Link](), None
        for start, end, line in self.spans:
            if not (source := line.source):
                continue
            verbatim = line.text == source.fact.text
            if verbatim and pasted_to == (start - 1, source.note, source.start - 1):
                links[-1] = links[-1]._replace(end=end, source_end=source.end)
            else:
                links.append(Link(start, end, source.note, source.start, source.end))
            pasted_to = (end, source.note, source.end) if verbatim else None
        return links


def summarise(chart: Chart, errors: int, omissions: int) -> Summary:
    """With up to so many errors, each of another kind, and omissions."""
    random, layout = chart.random, content("summary")
    subjects: dict[Subject, Source] = {}
    for source in chart.sources:
        if source.fact.subject and not chart.course.died:
            subjects.setdefault(source.fact.subject, source)
    left_out = random.sample(list(subjects), min(omissions, len(subjects)))
    lines = [
        Line(source.fact.topic, _shortened(random, source.fact.text), source)
        for source in chart.sources
        if source.fact.subject not in left_out
    ]
    if not chart.course.died and chart.course.patient.age:
        lines.append(Line("advice", chart.blanks.fill(layout["advice"])))
    _plant(chart, lines, errors)
    summary = Summary(chart.blanks.fill(layout["header"]) + "\n\n")
    summary.omissions = [(subject.kind, subjects[subject]) for subject in left_out]
    for heading, topics in layout["sections"].items():
        if own := [line for topic in topics for line in lines if line.topic == topic]:
            _add_section(summary, heading, own)
    return summary


def _add_section(summary: Summary, heading: str, lines: list[Line]) -> None:
    summary.text += f"{heading}:\n"
    body, listed = "", lines[0].topic in LISTS
    for number, line in enumerate(lines, 1):
        body += f"{number}. " if listed else ""
        start = len(summary.text) + len(body)
        summary.spans.append(Span(start, start + len(line.text), line))
        body += line.text + ("\n" if listed else " ")
    summary.text += (body[:-1] if listed else wrapped(body[:-1], _WIDTH)) + "\n\n"


def _plant(chart: Chart, lines: list[Line], count: int) -> None:
    random, course = chart.random, chart.course
    possible: dict[str, list[tuple[int, str, Error]]] = {}  # by kind: the line to replace or the end, and the topic
    for at, line in enumerate(lines):
        if line.source and (error := line.source.fact.error):
            possible.setdefault(error.kind, []).append((at, line.topic, error))
    added = [("events", Error("invented", text)) for text in content("summary")["invented"]]
    for order in course.orders if not course.died else ():
        if order.stop and (order.from_home or " PO " in order.written()):
            added.append(("discharge drugs", Error("stopped drug", capitalised(order.written()))))
    for topic, error in added:
        possible.setdefault(error.kind, []).append((-1, topic, error))
    for kind in random.sample(list(possible), min(count, len(possible))):
        at, topic, error = pick(random, possible[kind])
        if at < 0:
            lines.append(Line(topic, error.text, error=kind))
        else:
            lines[at] = Line(topic, error.text, error=kind)


def _shortened(random: Random, text: str) -> str:
    """A lone sentence is sometimes without the small words that a clinician in a hurry leaves out."""
    words, spare = text.split(" "), content("summary")["spare words"]
    if len(words) < 3 or ". " in text or random.random() > _SHORTENED:
        return text
    return " ".join([words[0], *(word for word in words[1:-1] if word not in spare), words[-1]])
