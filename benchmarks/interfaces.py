"""python benchmarks/interfaces.py [--patients N] [--only NAME,NAME] [--submit ADDRESS]

Times clinray as users call it, on a synthetic hospital: the command's help and refusals, each job from the command
line (or with --submit, through `ray job submit` to a cluster on this machine), and a warm prediction from Python.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from timeit import repeat

import pyarrow.compute as pc
import pyarrow.parquet as pq

import clinray
from clinray.records.storage import Location
from clinray.records.synthetic.hospital import write_hospital

CLINRAY = [sys.executable, "-m", "clinray"]


def seconds(command: list, code: int = 0) -> float:
    started = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode != code:
        raise subprocess.SubprocessError(done.stdout + done.stderr)
    return time.perf_counter() - started


def warm_prediction(model_folder: Path, cohort: Path) -> float:
    """The median over 30 stays, in seconds, with their notes as a list of dicts."""
    model, notes = clinray.load_model(model_folder), pq.read_table(cohort / "notes.parquet")
    stays = [notes.filter(pc.field("admission_id") == id_).to_pylist() for id_ in notes["admission_id"].unique()[:30]]
    return median(min(repeat(lambda stay=stay: model.predict(stay), number=1, repeat=3)) for stay in stays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--patients", type=int, default=100)
    parser.add_argument("--only", help="names of jobs, as printed")
    parser.add_argument("--submit", metavar="ADDRESS")
    options = parser.parse_args()
    print(f"--help: {min(seconds([*CLINRAY, '--help']) for _ in range(3)):.2f} s")
    print(f"a refused option: {min(seconds([*CLINRAY, 'train', '--set', 'epoch=3'], 2) for _ in range(3)):.2f} s")
    submit = [Path(sys.executable).parent / "ray", "job", "submit", "--address", options.submit, "--"]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CLINRAY_RUNS"] = scratch
        data, took = Path(scratch, "hospital"), {}
        write_hospital(Location.of(data), options.patients, seed=7)
        jobs = {
            "prepare": ["prepare"],
            "train": ["train"],
            "train-tm-hgnn": ["train", "--model", "tm-hgnn"],
            "train-tfidf": ["train", "--model", "tfidf"],
            "predict": ["predict", "--model", Path(scratch, "train")],
            "compare": ["compare", "--models", "tm-hgnn", "--seeds", "2"],
            "provenance": ["provenance"],
            "provenance-dsprov": ["provenance", "--method", "dsprov"],
            "tune": ["tune", "--space", "cascade", "--trials", "4"],
        }
        for name in options.only.split(",") if options.only else jobs:
            command = [*CLINRAY, *jobs[name], "--data", data, "--out", Path(scratch, name)]
            took[name] = seconds(submit + command if options.submit else command)
            print(f"{name}: {took[name]:.0f} s", flush=True)
        for name in sorted((name for name in took if name.startswith("train") and "prepare" in took), reverse=True):
            warm = warm_prediction(Path(scratch, name), Path(scratch, "prepare"))
            print(f"one stay from Python, warm, with the model of {name}: {warm * 1000:.1f} ms")


if __name__ == "__main__":
    main()
