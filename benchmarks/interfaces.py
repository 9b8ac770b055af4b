"""python benchmarks/interfaces.py [--patients N] [--models [NAME ...]] [--skip WORD] [--submit ADDRESS]

Times clinray as users call it, on a synthetic hospital: the command's help and refusals, and each job from the command
line or, with --submit, through `ray job submit` to a cluster on this machine. With --models it times one epoch of
`train` with each kind of model instead, and then a warm prediction from Python.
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
from clinray.records.files.storage import Location
from clinray.records.synthetic.hospital import write_hospital
from clinray.risk.settings import MODELS

CLINRAY = [sys.executable, "-m", "clinray"]


def seconds(command: list, code: int = 0) -> float:
    started = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode != code:
        raise subprocess.SubprocessError(done.stdout + done.stderr)
    return time.perf_counter() - started


def warm_prediction(model_folder: Path, cohort: Path) -> float:
    """The median over 15 stays, in seconds, with their notes as a list of dicts."""
    model, notes = clinray.load_model(model_folder), pq.read_table(cohort / "notes.parquet")
    stays = [notes.filter(pc.field("admission_id") == id_).to_pylist() for id_ in notes["admission_id"].unique()[:15]]
    return median(min(repeat(lambda stay=stay: model.predict(stay), number=1, repeat=3)) for stay in stays)


def time_jobs(folder: Path, prefix: list, skip: str | None) -> None:
    jobs = {
        "prepare": [],
        "train": [],
        "predict": ["--model", folder / "train"],
        "compare --models tm-hgnn --seeds 2": [],
        "provenance": [],
        "provenance --method dsprov": [],
        "tune --space cascade --trials 4": [],
    }
    for name, more in jobs.items():
        if skip in name.split():
            continue
        out = folder / name.replace(" ", "")
        took = seconds([*prefix, *CLINRAY, *name.split(), *more, "--data", folder / "hospital", "--out", out])
        print(f"{name}: {took:.0f} s", flush=True)


def time_models(folder: Path, names: list[str]) -> None:
    seconds([*CLINRAY, "prepare", "--data", folder / "hospital", "--out", folder / "cohort"])
    # The ablations are settings of tm-hgnn, and the synthetic hospital has no chart events.
    kinds = {entry.scorer: name for name, entry in reversed(MODELS.items()) if entry.reads != "events"}
    for name in names or reversed(kinds.values()):
        entry = MODELS[name]
        settings = ["--set", "epochs=1"] * entry.neural + ["--set", "pieces_per_stay=254"] * (entry.reads == "text")
        took = seconds(
            [*CLINRAY, "train", "--model", name, *settings, "--data", folder / "hospital", "--out", folder / name]
        )
        warm = warm_prediction(folder / name, folder / "cohort")
        print(f"{name:<18}train {took:4.0f} s   one stay {warm * 1000:.1f} ms", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--patients", type=int, default=100)
    parser.add_argument("--models", nargs="*")
    parser.add_argument("--skip", metavar="WORD", help="leave out the jobs with this word, such as dsprov")
    parser.add_argument("--submit", metavar="ADDRESS")
    options = parser.parse_args()
    print(f"--help: {min(seconds([*CLINRAY, '--help']) for _ in range(3)):.2f} s")
    print(f"a refused option: {min(seconds([*CLINRAY, 'train', '--set', 'epoch=3'], 2) for _ in range(3)):.2f} s")
    submit = [Path(sys.executable).parent / "ray", "job", "submit", "--address", options.submit, "--"]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CLINRAY_RUNS"] = scratch
        write_hospital(Location.of(scratch) / "hospital", options.patients, seed=7)
        if options.models is not None:
            time_models(Path(scratch), options.models)
        else:
            time_jobs(Path(scratch), submit if options.submit else [], options.skip)


if __name__ == "__main__":
    main()
