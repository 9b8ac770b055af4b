"""Real prose and labelled links for the provenance benchmarks."""

import argparse
import csv
import gzip
import os
import re
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import pyarrow as pa

from clinray.provenance.chart import by_admission
from clinray.records.files.storage import Location
from clinray.records.schema import NOTES, SUMMARY, conform
from clinray.records.sources.registry import open_source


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
    """A folder of plain tables, as each admission's notes and all the gold links."""
    source = open_source(Location.of(folder))
    notes = pa.concat_tables(block for part in source.note_parts for block in source.notes(part))
    return list(by_admission(notes.select(NOTES.names)).values()), source.matches()
