"""python benchmarks/scale.py [--full] [--jobs parsing,prepare,tm-hgnn,predict,provenance,links] [--keep FOLDER]

Times `clinray prepare` on a synthetic MIMIC-III, at a tenth of its real size or with --full at all of it, against
pyarrow merely parsing the same NOTEEVENTS.csv. Other jobs are timed on request. Memory is the peak of the summed
proportional set size of all the job's processes, Ray's object store included. The driver's is its peak resident
size, and its share of the CPU time is what no second machine could take. It needs Linux.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.csv as pacsv

from clinray.records.files.storage import Location
from clinray.records.synthetic.hospital import write_hospital

MIMIC_PATIENTS = 46_520


def hospital(folder: Path, patients: int) -> Path:
    if not (folder / f"{patients}" / "synthetic.json").exists():
        write_hospital(Location.of(folder / f"{patients}"), patients, seed=1)
    return folder / f"{patients}"


def parse_seconds(file: Path) -> float:
    """With all of pyarrow's threads, in blocks, since the whole file would not fit the memory allowed."""
    started = time.perf_counter()
    types = pacsv.ConvertOptions(column_types={"HADM_ID": pa.int64(), "ISERROR": pa.int8(), "TEXT": pa.string()})
    blocks = pacsv.open_csv(
        file, pacsv.ReadOptions(block_size=16 << 20), pacsv.ParseOptions(newlines_in_values=True), types
    )
    rows = sum(len(block) for block in blocks)
    seconds = time.perf_counter() - started
    print(f"pyarrow parses {rows:,} notes, {file.stat().st_size / 1e9:.2f} GB, in {seconds:.2f} s", flush=True)
    return seconds


def job_seconds(label: str, *arguments: object, memory: bool = True) -> float:
    """Reading every process's memory takes time, so runs that go into the ratio are not watched."""
    started, peak, driver, used = time.perf_counter(), 0, 0, dict[int, float]()
    with tempfile.NamedTemporaryFile("w+", prefix="scale-", suffix=".log") as log:
        job = psutil.Popen([sys.executable, "-m", "clinray", *map(str, arguments)], stdout=log, stderr=log)
        while job.poll() is None:
            with suppress(psutil.Error, OSError, IndexError):
                if memory:
                    members = [job, *job.children(True)]
                    used |= {member.pid: sum(member.cpu_times()[:2]) for member in members}
                    driver = int(Path(f"/proc/{job.pid}/status").read_text().split("VmHWM:")[1].split()[0]) << 10
                    peak = max(peak, sum(member.memory_full_info().pss for member in members))
                job.wait(1)
        seconds = time.perf_counter() - started
        if job.returncode:
            log.seek(0)
            raise subprocess.SubprocessError(log.read())
    print(f"{label}: {seconds:.1f} s", end=", " if memory else "\n", flush=True)
    if memory:
        share = used[job.pid] / sum(used.values())
        print(
            f"{peak / 2**30:.2f} GiB; the driver {driver / 2**30:.2f} GiB and {share:.0%} of the CPU time", flush=True
        )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--full", action="store_true")
    parser.add_argument(
        "--jobs", default="parsing", help="any of parsing, prepare, tm-hgnn, tm-hgnn-plus, predict, provenance, links"
    )
    parser.add_argument("--model", type=Path, help="for predict; left out, the last model that is trained")
    parser.add_argument("--keep", type=Path, help="keep the generated hospitals here, for the next run")
    options = parser.parse_args()
    jobs = options.jobs.split(",")
    models = [name for name in jobs if name.startswith("tm-hgnn")]
    if "predict" in jobs and not (models or options.model):
        parser.error("predict uses the last model that is trained; add one to --jobs, or give --model")
    with tempfile.TemporaryDirectory() as scratch:
        runs = Path(scratch, "runs")
        os.environ["CLINRAY_RUNS"] = str(runs)
        folder, patients = options.keep or Path(scratch), MIMIC_PATIENTS if options.full else MIMIC_PATIENTS // 10
        data, tiny = hospital(folder, patients), hospital(folder, 10)
        if "prepare" in jobs:
            job_seconds("prepare", "prepare", "--data", data, "--out", runs / "watched")
        for model in models:
            forced = ["--model", model, "--set", "epochs=30", "--set", "patience=30", "--out", runs / model]
            job_seconds(f"train {model}, 30 epochs", "train", "--data", data, *forced)
        if "predict" in jobs:
            job_seconds("predict", "predict", "--data", data, "--model", options.model or runs / models[-1])
        if "provenance" in jobs:
            job_seconds("provenance", "provenance", "--data", data)
        if "links" in jobs:
            job_seconds("provenance --no-flags", "provenance", "--data", data, "--no-flags")
        if "parsing" not in jobs:
            return
        overhead = min(
            job_seconds("prepare, tiny", "prepare", "--data", tiny, "--seed", n, memory=False) for n in range(3)
        )
        whole = min(job_seconds("prepare", "prepare", "--data", data, "--seed", n, memory=False) for n in range(3))
        parsing = min(parse_seconds(data / "NOTEEVENTS.csv") for _ in range(3))
    print(f"prepare, less start-up, over parsing alone: {(whole - overhead) / parsing:.1f}x")


if __name__ == "__main__":
    main()
