"""How the audit's time, without a checker, grows with the chart. Each case is run at one size and at twice that.

python benchmarks/audit_scale.py [--drafts FOLDER]

`--drafts` also times each draft of a folder, with the default checker and without.
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

import pyarrow as pa
from audit_sets import Judged

from clinray.auditing.admission import trace_admission
from clinray.auditing.audit import audit_admission
from clinray.auditing.checkers import load_checker
from clinray.provenance.settings import CascadeSettings
from clinray.records.schema import EVENTS, NOTES, SUMMARY

START = datetime(2100, 1, 1)
LABS = ("Sodium", "Potassium", "Creatinine", "Glucose", "Hemoglobin", "Lactate", "Chloride", "Calcium")
DRUGS = ("furosemide", "metoprolol", "lisinopril", "warfarin", "prednisone", "amlodipine")

Admission = tuple[pa.Table, pa.Table | None]


def notes_of(sources: list[str], summaries: list[str]) -> pa.Table:
    """The summaries are spread through the notes, and the last comes after them all."""
    rows = [("Note", text, hour) for hour, text in enumerate(sources)]
    rows += [(SUMMARY, text, len(sources) * at // len(summaries)) for at, text in enumerate(summaries, 1)]
    listed = [
        {
            "note_id": str(at),
            "admission_id": "a",
            "category": category,
            "time": START + timedelta(hours=hour),
            "text": text,
        }
        for at, (category, text, hour) in enumerate(rows)
    ]
    return pa.Table.from_pylist(listed, NOTES)


def labs(random: Random, count: int) -> str:
    return " ".join(f"{random.choice(LABS)} was {random.randrange(10, 2000) / 10} at discharge." for _ in range(count))


def prose(random: Random, count: int) -> str:
    lines = (
        f"Gave {random.choice(DRUGS)} {random.randrange(1, 99)} mg daily. {labs(random, 1)}" for _ in range(count // 2)
    )
    return " ".join(lines)


def many_events(size: int) -> Admission:
    random = Random(0)
    rows = [("a", START, random.choice(LABS), str(random.randrange(10, 2000) / 10), "mg/dL") for _ in range(size)]
    return notes_of(["Seen today."], [labs(random, 80)]), pa.table(list(zip(*rows, strict=True)), schema=EVENTS)


def long_table(size: int) -> Admission:
    random = Random(0)
    rows = (
        f"{random.choice(LABS)} " + " ".join(str(random.randrange(2000)) for _ in range(10)) for _ in range(size // 10)
    )
    return notes_of(["\n".join(rows)], [labs(random, 80)]), None


def many_summaries(size: int) -> Admission:
    random = Random(0)
    return notes_of([prose(random, 50) for _ in range(size)], [prose(random, 20) for _ in range(size)]), None


CASES: dict[str, tuple[Callable[[int], Admission], int]] = {
    "events, against 80 lab statements": (many_events, 100_000),
    "numbers in a table, against 80 lab statements": (long_table, 50_000),
    "summaries, each after a further note": (many_summaries, 200),
}


def time_drafts(judged: Judged) -> None:
    admissions = list(judged.admissions())
    for name, checker in (("the rules alone", None), ("the default checker", load_checker())):
        audit_admission(*many_events(10), checker=checker)
        start = time.perf_counter()
        for admission in admissions:
            audit_admission(*admission, checker=checker)
        print(f"A draft, with {name}: {(time.perf_counter() - start) / len(judged.drafts):.3f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--drafts", type=Path)
    if folder := parser.parse_args().drafts:
        time_drafts(Judged(folder))
    works = {
        "audit": audit_admission,
        "provenance": lambda notes, events: trace_admission(notes, "cascade", CascadeSettings(), events=events),
    }
    for name, (build, size) in CASES.items():
        for job, work in works.items():
            work(*build(10))
            seconds = []
            for admission in (build(size // 2), build(size)):
                start = time.process_time()
                work(*admission)
                seconds.append(time.process_time() - start)
            tracemalloc.start()
            work(*admission)
            peak = tracemalloc.get_traced_memory()[1] / 2**20
            tracemalloc.stop()
            print(
                f"{size:,} {name}, {job}: {seconds[1]:.2f} s and {peak:.0f} MiB; half as many, {seconds[0]:.2f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
