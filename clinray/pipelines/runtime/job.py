"""The life of every job: open the data, claim the folder, start Ray, and publish the results whole or not at all."""

import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from types import TracebackType
from typing import TYPE_CHECKING, Self

import yaml

from clinray.errors import InputError
from clinray.options.job import SYNTHETIC_PATIENTS, JobOptions
from clinray.pipelines.runtime.folder import Folder, in_uploaded_folder, lasting, runs_folder
from clinray.records.files.storage import Location
from clinray.records.sources.registry import open_source
from clinray.records.sources.source import SYNTHETIC_MARKER, Source

if TYPE_CHECKING:
    from clinray.pipelines.runtime.cluster import Cluster
    from clinray.pipelines.runtime.tracking import Tracker

SYNTHETIC_NOTICE = "SYNTHETIC DATA: this shows that the job runs, and is no evidence of accuracy."
_SCRATCH_PREFIX = "clinray-"


class _AlreadyFinished(Exception):
    pass


class Job:
    """Use as `with Job(name, options) as job`: check `job.source`, call `begin`, write to `results`, call `finish`."""

    cluster: "Cluster"
    tracker: "Tracker"
    fingerprint: str  # of the content of every file that is read
    results: Path  # a local folder, whose content `finish` publishes
    scratch: Path  # a private local folder, removed however the job ends

    def __init__(self, name: str, options: JobOptions) -> None:
        self.name, self.options = name, options
        self._stack, self._started = ExitStack(), time.monotonic()
        self._folder: Folder | None = None
        self._closing: list[str] = []

    def __enter__(self) -> Self:
        self._stack.callback(os.umask, os.umask(0o077))
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> bool:
        finished = kind is None or kind is _AlreadyFinished
        self._stack.__exit__(*((None, None, None) if finished else (kind, error, trace)))
        if finished:
            print("", *self._closing, sep="\n", flush=True)
        return finished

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
            return open_source(where, self.options)
        from clinray.records.synthetic.hospital import write_hospital

        self._claim([])
        hospital = self.work / "hospital"
        if not (hospital / SYNTHETIC_MARKER).exists():
            self.say(f"No --data, so making up a hospital of {SYNTHETIC_PATIENTS} patients")
            write_hospital(hospital, SYNTHETIC_PATIENTS, seed=0)
        return open_source(hospital, self.options)

    @property
    def out(self) -> Location:
        assert self._folder is not None
        return self._folder.out

    @property
    def work(self) -> Location:
        """Where every node keeps unfinished work. It outlives a crash, so that the same command resumes."""
        assert self._folder is not None
        return self._folder.work

    @property
    def shared(self) -> list[Location]:
        """What a worker must be able to see."""
        return [self.source.folder, self.work / "scratch.json"]

    def check_columns(self) -> None:
        """Refuse a `--column` that is in none of the tables opened so far."""
        for ours, theirs in self.options.columns:
            if theirs not in self.source.reader.headers and (ours, theirs) != ("patient_id", "admission_id"):
                raise InputError(f"no table has the column {theirs}; check --column {ours}={theirs}")

    def begin(self, *, track: bool = True, also_reads: Iterable[Location] = ()) -> None:
        """Call it once all that headers can show has been checked, and the source's small tables have been read.

        `also_reads` names further files on which the results depend. Those that options name are found here.
        """
        self.check_columns()
        if self._folder is None:
            self._claim([*self.source.files, *also_reads])
        from clinray.pipelines.runtime import cluster as runtime

        self.say("Starting Ray")
        self.cluster = self._stack.enter_context(runtime.connected(self.scratch))
        self.cluster.warm_up(_tokenise_a_word)
        runtime.check_every_node_sees(self.shared)
        self.cluster.gpus_for(getattr(self.options, "device", "cpu"), getattr(self.options, "workers", 1))
        if track:
            from clinray.pipelines.runtime.tracking import tracked

            tags = {"source": self.source.name, "synthetic": self.source.synthetic, "out": self.out}
            tags["data_fingerprint"] = self.fingerprint
            self.tracker = self._stack.enter_context(
                tracked(self.name, self.out.name, self.options.config(), tags, self.work)
            )

    def finish(self, closing: list[str]) -> None:
        """Publish `results`. The closing lines are printed last, and again if the same command is repeated."""
        assert self._folder is not None
        (self.results / "config.yaml").write_text(yaml.safe_dump(self.options.config(), sort_keys=False), "utf-8")
        self._closing = [*([SYNTHETIC_NOTICE] if self.source.synthetic else []), *closing, "", f"Results: {self.out}"]
        self._closing.append(f"         {'  '.join(sorted(file.name for file in self.results.iterdir()))}")
        if hasattr(self, "tracker"):
            self._closing += map("{:9}{}".format, ["MLflow:", ""], self.tracker.directions)
        self._folder.publish(Location.of(self.results), self._closing)

    def _claim(self, files: list[Location]) -> None:
        config = self.options.config()
        paths = [value for value in config.values() if isinstance(value, str) and re.match(r"/|\w+://", value)]
        named = [Location.of(path) for path in paths if path != self.options.data]
        digests = {str(file): file for file in [*files, *named] if file.exists()}
        self.fingerprint = _hash(sorted((file.name, file.digest()) for file in digests.values()))[:16]
        key = _hash([self.name, config, self.fingerprint, version("clinray")])
        data = (
            re.sub(r"\W+", "-", Location.of(self.options.data).name.split(".")[0]) if self.options.data else "synthetic"
        )
        out = lasting(self.options.out) if self.options.out else runs_folder() / f"{self.name}-{data}-{key[:8]}"
        self._folder = Folder(out, key)
        record = self._stack.enter_context(self._folder.claimed())
        if "closing" in record:
            self.say("This run is already finished; to run it again, give another --out")
            self._closing = record["closing"]
            raise _AlreadyFinished
        if record.get("resumed"):
            self.say(f"Resuming {out}")
        self._make_scratch()
        self.results = Path((self.work / "results").path) if out.is_local else self.scratch / "results"
        shutil.rmtree(self.results, ignore_errors=True)
        self.results.mkdir(parents=True)

    def _make_scratch(self) -> None:
        # Ray's sockets live here, and a socket's path may have only about 100 characters.
        parent = Path(tempfile.gettempdir() if len(tempfile.gettempdir()) < 20 else "/tmp")
        note = self.work / "scratch.json"
        if note.exists():  # A killed job could not remove its own.
            shutil.rmtree(parent / f"{_SCRATCH_PREFIX}{Path(note.read_json()).name}", ignore_errors=True)
        folder = tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=parent, ignore_cleanup_errors=True)
        self.scratch = Path(self._stack.enter_context(folder))
        note.write_json(self.scratch.name.removeprefix(_SCRATCH_PREFIX))


def _tokenise_a_word() -> None:
    import clinray.pipelines.runtime.shards  # noqa: F401  It brings in Ray Data.
    from clinray.text.segment.tokens import tokenize

    tokenize(["word"])


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
