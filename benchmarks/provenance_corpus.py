"""Real prose and labelled links for the provenance benchmarks."""

import argparse
import csv
import gzip
import os
import re
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from random import Random

import pyarrow as pa

from clinray.auditing.drafts import read_drafts, with_drafts
from clinray.provenance.chart import by_admission
from clinray.records.columns import with_column
from clinray.records.files.storage import Location
from clinray.records.schema import MATCHES, NOTES, SUMMARY, conform
from clinray.records.sources.registry import open_source

CHARTS = Path(__file__).parent / "charts"


def add_data_option(parser: argparse.ArgumentParser) -> None:
    folder = os.environ.get("CLINRAY_TEST_DATA")
    parser.add_argument("--data", type=Path, default=folder, required=not folder, help="the folder of open data sets")


def transcriptions(data: Path) -> list[str]:
    """MTSamples' distinct texts, with the line breaks that its export turned into commas."""
    with gzip.open(data / "mtsamples" / "mtsamples.csv.gz", "rt", encoding="utf-8", newline="") as file:
        texts = dict.fromkeys(row["transcription"] for row in csv.DictReader(file))
    return [re.sub(r"(?<=[.:]) *,(?! ?[a-z]) *", "\n", text) for text in texts if len(text) > 500]


@cache
def _sentences(text: str) -> tuple[str, ...]:
    pieces = re.split(r"(?<=\.) {2,}|\n", text)
    return tuple(p for p in map(str.strip, pieces) if re.fullmatch(r"[A-Z][^:]+\.", p) and 4 <= len(p.split()) <= 50)


def sentences(text: str) -> list[str]:
    """Plain whole sentences, found without the code under test."""
    return list(_sentences(text))


def admission(summary: str, notes: list[str]) -> pa.Table:
    """The notes a day apart, and then the summary."""
    count = len(notes) + 1
    columns = {
        "note_id": [str(number) for number in range(count)],
        "admission_id": ["admission"] * count,
        "category": ["Physician"] * len(notes) + [SUMMARY],
        "time": [datetime(2100, 1, 1) + timedelta(days) for days in range(count)],
        "text": [*notes, summary],
    }
    return conform(pa.table(columns), NOTES)


def read_set(folder: Path) -> tuple[list[pa.Table], pa.Table]:
    """A folder of plain tables, as each admission's notes with any drafts, and all the gold links."""
    source = open_source(Location.of(folder))
    notes = pa.concat_tables(block for part in source.note_parts for block in source.notes(part)).select(NOTES.names)
    if (folder / "drafts.jsonl").exists():
        notes = with_drafts(notes, read_drafts(Location.of(folder / "drafts.jsonl"), source.reader)[0])
    return list(by_admission(notes).values()), source.matches()


Piece = tuple[str, int, str]  # a summary's words, and the note and its words that they came from


def _quoted(notes: list[list[str]], others: list[str], random: Random) -> list[Piece | str]:
    """One to three pieces of sentences, with at most a few other words between."""
    parts: list[Piece | str] = []
    for at in range(random.choice((1, 1, 2, 2, 3))):
        first = random.randrange(len(others))
        parts += others[first : first + random.choice((0, 0, 0, 1, 1, 2))]
        if not at or random.random() < 0.5:
            words = random.choice(notes[note := random.randrange(len(notes))]).rstrip(".").split(" ")
        first = random.randrange(len(words) - 1)
        parts.append((piece := " ".join(words[first : first + random.randint(2, 25)]), note, piece))
    return parts


def _condensed(notes: list[list[str]], others: list[str], random: Random) -> list[Piece | str]:
    """One or two sentences of one note, with some words dropped and some put in. It comes from the whole of each."""
    sources, words = random.sample(notes[note := random.randrange(len(notes))], random.randint(1, 2)), []
    for word in " ".join(sources).replace(".", "").split():
        words += random.choices([[word], [], [random.choice(others)]], (15, 3, 2))[0]
    return [(" ".join(words or others[:1]), note, source) for source in sources]


def made_up(texts: list[str], count: int, random: Random) -> tuple[list[pa.Table], pa.Table]:
    """Summaries and their links. Half are strings of quotations, and half condense their sources."""
    texts, admissions, rows = [text for text in texts if len(sentences(text)) >= 8], [], []
    for number in range(count):
        *chosen, stranger = (sentences(text)[:8] for text in random.sample(texts, 4))
        notes, others, summary = [" ".join(own) for own in chosen], " ".join(stranger).replace(".", "").split(), ""
        for _ in range(random.randint(1, 4)):
            last = None
            for part in (_quoted if number % 2 else _condensed)(chosen, others, random):
                words, *source = (part,) if isinstance(part, str) else part
                summary, last = summary + f"{words} " * (words != last), words
                if source:
                    end, at = len(summary) - 1, notes[source[0]].index(source[1])
                    link = str(number), str(len(notes)), end - len(words), end, str(source[0]), at, at + len(source[1])
                    rows.append(dict(zip(MATCHES.names, link, strict=True)))
            summary = summary[:-1] + ".\n\n"
        admissions.append(
            with_column(admission(summary, notes), "admission_id", pa.repeat(str(number), len(notes) + 1))
        )
    return admissions, pa.Table.from_pylist(rows, MATCHES)
