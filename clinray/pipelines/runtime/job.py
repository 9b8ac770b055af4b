"""The life of every job: open the data, claim the folder, start Ray, and publish the results whole or not at all.

with Launch("train", options) as launch:
    ...  # check all that `launch.source` can show without its notes
    job = launch.begin()
    ...  # run steps with `job.runner`, and write to `job.results`
    job.finish(closing_lines)
"""

import os
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Self

import yaml

from clinray.errors import InputError
from clinray.options.job import JobOptions
from clinray.pipelines.runtime.folder import in_uploaded_folder
from clinray.pipelines.runtime.workspace import AlreadyFinished, Workspace, claimed
from clinray.records.files.storage import Location
from clinray.records.sources.registry import open_source
from clinray.records.sources.source import SYNTHETIC_MARKER, Source
from clinray.steps.steps import CONVERTED, CONVERTING, Step

if TYPE_CHECKING:
    from clinray.pipelines.runtime.runner import Runner
    from clinray.pipelines.runtime.tracking import Tracker

PLAIN_NOTES = "plain_notes.parquet"
SYNTHETIC_NOTICE = "SYNTHETIC DATA: this shows that the job runs, and is no evidence of accuracy."


@dataclass(frozen=True)
class Job:
    """A job that has its folder and its cluster."""

    name: str
    options: JobOptions
    source: Source
    workspace: Workspace
    runner: "Runner"

    @property
    def results(self) -> Path:
        return self.workspace.results

    @property
    def out(self) -> Location:
        return self.workspace.folder.out

    def say(self, progress: str) -> None:
        self.runner.say(progress)

    def finish(self, closing: list[str], tracker: "Tracker | None" = None) -> None:
        """Publish `results`. The closing lines are printed last, and again if the same command is repeated."""
        if count := self._write_converted():
            closing = [
                *closing,
                f"{count:,} notes were turned into plain text. Offsets refer to that text, which is in {PLAIN_NOTES}",
            ]
        (self.results / "config.yaml").write_text(yaml.safe_dump(self.options.config(), sort_keys=False), "utf-8")
        lines = [*([SYNTHETIC_NOTICE] if self.source.synthetic else []), *closing, "", f"Results: {self.out}"]
        lines.append(f"         {'  '.join(sorted(file.name for file in self.results.iterdir()))}")
        if tracker:
            lines += map("{:9}{}".format, ["MLflow:", "", ""], tracker.directions)
        self.workspace.folder.publish(Location.of(self.results), lines)

    def _write_converted(self) -> int:
        """For the jobs whose results hold offsets."""
        import pyarrow.parquet as pq

        folders = [
            own
            for own in self.runner.work.children()
            if own.name.startswith(CONVERTING) and self.name in ("predict", "provenance", "audit")
        ]
        count = 0
        with ExitStack() as stack:
            for table in filter(len, (Step(step).table(CONVERTED) for folder in folders for step in folder.children())):
                if not count:
                    writer = stack.enter_context(pq.ParquetWriter(self.results / PLAIN_NOTES, table.schema))
                writer.write_table(table)
                count += len(table)
        return count


class Launch:
    """Opens what a job needs, each thing as late as it can, and closes them all however the job ends."""

    def __init__(self, name: str, options: JobOptions, mappings: Mapping[str, list[str]] | None = None) -> None:
        """`mappings` are those by which a model's own data was read."""
        self.name, self.options, self._mappings = name, options, mappings
        self._stack, self._started = ExitStack(), time.monotonic()
        self._claimed: Workspace | None = None

    def __enter__(self) -> Self:
        self._stack.callback(os.umask, os.umask(0o077))
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> bool:
        if error and not isinstance(error, AlreadyFinished):
            self._stack.__exit__(kind, error, trace)
            return False
        self._stack.close()
        closing = error.closing if isinstance(error, AlreadyFinished) else self._workspace().folder.closing()
        print("", *closing, sep="\n", flush=True)
        return True

    def say(self, progress: str) -> None:
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        print(f"[{minutes:d}:{seconds:02d}] {progress}", file=sys.stderr, flush=True)

    @cached_property
    def source(self) -> Source:
        """The data, with its headers checked."""
        if self.options.data:
            where = Location.of(self.options.data)
            if where.is_local and in_uploaded_folder() and "working_dir_files" in where.path and not where.exists():
                raise InputError("data is never uploaded with the code; give --data as a path on the cluster, or a URI")
            return open_source(where, self.options, self._mappings)
        from clinray.records.synthetic.hospital import write_hospital

        hospital = self._workspace().folder.work / "hospital"
        if not (hospital / SYNTHETIC_MARKER).exists():
            self.say(f"No --data, so making up a hospital of {self.options.synthetic_patients} patients")
            write_hospital(hospital, self.options.synthetic_patients, seed=0)
        return open_source(hospital, self.options)

    def begin(self, *, also_reads: Iterable[Location] = ()) -> Job:
        """Call it once all that headers can show has been checked, and the source's small tables have been read.

        `also_reads` names further files on which the results depend.
        """
        source, options = self.source, self.options
        source.reader.check_mapped_columns()
        workspace = self._workspace([*source.files, *source.reader.attached.values(), *also_reads])
        from clinray.pipelines.runtime import cluster as ray_cluster
        from clinray.pipelines.runtime.runner import Runner

        self.say("Starting Ray")
        cluster = self._stack.enter_context(ray_cluster.connected(workspace.scratch))
        cluster.warm_up(_tokenise_a_word)
        shared = [source.folder, workspace.sentinel]
        ray_cluster.check_every_node_sees(shared)
        cluster.check(getattr(options, "device", "cpu"), getattr(options, "workers", 1))
        return Job(self.name, options, source, workspace, Runner(cluster, workspace.folder.work, shared, self.say))

    def track(self, job: Job) -> "Tracker":
        """The job's MLflow run, which ends when the job does."""
        from clinray.pipelines.runtime.tracking import tracked

        tags = {"source": job.source.name, "synthetic": job.source.synthetic, "out": job.out}
        tags["data_fingerprint"] = job.workspace.fingerprint
        return self._stack.enter_context(tracked(self.name, job.out.name, self.options.config(), tags, job.runner.work))

    def _workspace(self, files: Sequence[Location] = ()) -> Workspace:
        """Claimed at the first call: for the synthetic hospital, which is written into it, before there are files."""
        if self._claimed is None:
            self._claimed = self._stack.enter_context(claimed(self.name, self.options, files, self.say))
        return self._claimed


def _tokenise_a_word() -> None:
    import clinray.steps.shards  # noqa: F401  It brings in Ray Data.
    from clinray.text.segment.tokens import tokenize

    tokenize(["word"])
