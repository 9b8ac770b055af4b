"""Small tables for tests, written from lists of dicts."""

import csv
import json
from datetime import datetime, timedelta

import pyarrow.parquet as pq

START = datetime(2150, 3, 20, 10)


def hour(hours):
    return START + timedelta(hours=hours)


def stay(name, **columns):
    return {"stay_id": name, "patient_id": f"p-{name}", "start": START, "end": hour(200), "label": 0} | columns


def note(name, admission, hours=1, **columns):
    time = None if hours is None else hour(hours)
    return {
        "note_id": name,
        "admission_id": admission,
        "category": "Nursing",
        "time": time,
        "text": f"text {name}",
    } | columns


def write_csv(file, rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list({key: None for row in rows for key in row}))
        writer.writeheader()
        writer.writerows(rows)
    return file


def read_csv(file):
    with file.open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def write_tables(folder, **tables):
    for name, rows in tables.items():
        write_csv(folder / f"{name}.csv", rows)
    return folder


def rows(out, name):
    return pq.read_table(out / f"{name}.parquet").to_pylist()


def metrics(out):
    return json.loads((out / "metrics.json").read_text())
