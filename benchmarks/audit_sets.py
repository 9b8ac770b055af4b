"""The judged drafts on which the audit is fitted and measured, and a checker that is never asked twice."""

import argparse
import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from provenance_corpus import CHARTS, add_data_option

from clinray.api.tables import read_notes
from clinray.auditing.checkers import DEFAULT_CHECKER, Pair, load_checker
from clinray.provenance.chart import by_admission
from clinray.records.files.tables import Reader
from clinray.records.schema import EVENTS, NOTES, SUMMARY, TIME, conform

SETS, CHART_SETS = ("drafts", "primock", "ragtruth"), ("drafts", "development")


@dataclass(frozen=True)
class Judged:
    """A folder with notes.jsonl and drafts.jsonl, and perhaps events.jsonl, errors.jsonl and omissions.jsonl."""

    folder: Path

    def rows(self, name: str) -> list[dict]:
        file = self.folder / f"{name}.jsonl"
        return list(map(json.loads, file.read_text().splitlines())) if file.exists() else []

    def table(self, name: str) -> pa.Table:
        return pa.Table.from_pylist(self.rows(name))

    @property
    def drafts(self) -> pa.Table:
        return conform(read_notes([row | {"category": SUMMARY} for row in self.rows("drafts")], Reader()), NOTES)

    def admissions(self) -> Iterator[tuple[pa.Table, pa.Table | None]]:
        """Each admission's notes and drafts, and its events."""
        notes, events = conform(read_notes(self.rows("notes"), Reader()), NOTES), self.table("events")
        if len(events):
            events = conform(
                events.set_column(events.column_names.index("time"), "time", pc.cast(events["time"], TIME)), EVENTS
            )
        listed = by_admission(events) if len(events) else {}
        for admission, own in by_admission(pa.concat_tables([notes, self.drafts])).items():
            yield own, listed.get(admission)


class Remembering:
    """The default checker, with its answers kept in a file."""

    def __init__(self, file: Path) -> None:
        self.answers = sqlite3.connect(file, timeout=60)
        self.answers.execute("create table if not exists answers (pair text primary key, supported, contradicted)")

    def check(self, pairs: Sequence[Pair]) -> np.ndarray:
        if new := [pair for pair in pairs if self._answer(pair) is None]:
            rows = zip(map(json.dumps, new), *load_checker(DEFAULT_CHECKER).check(new).T.tolist(), strict=True)
            with self.answers:
                self.answers.executemany("insert or replace into answers values (?, ?, ?)", list(rows))
        return np.array(list(map(self._answer, pairs)))

    def _answer(self, pair: Pair) -> tuple[float, float] | None:
        query = "select supported, contradicted from answers where pair = ?"
        return self.answers.execute(query, [json.dumps(pair)]).fetchone()


def parser_for(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_data_option(parser)
    parser.add_argument(
        "--answers", type=Path, default=":memory:", help="a file in which to keep the checker's answers"
    )
    return parser


def judged_sets(arguments: argparse.Namespace) -> dict[str, Judged]:
    return {
        folder.name: Judged(folder) for folder in (*(arguments.data / name for name in SETS), CHARTS / "development")
    }
