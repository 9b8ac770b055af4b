"""A job's folders: its output, named after all that decides its results, and its private scratch space."""

import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from clinray.options.job import JobOptions
from clinray.pipelines.runtime.folder import Folder, lasting, runs_folder
from clinray.records.files.storage import Location

_SCRATCH_PREFIX = "clinray-"
_PATH = r"/|(?!https?:)\w+://"  # A server has no content to hash.


class AlreadyFinished(Exception):
    def __init__(self, closing: list[str]) -> None:
        self.closing = closing


@dataclass(frozen=True)
class Workspace:
    folder: Folder
    fingerprint: str  # of the content of every file that is read
    results: Path  # a local folder, whose content is published at the end
    scratch: Path  # a private local folder, removed however the job ends
    sentinel: Location  # a file by which a node can tell that it sees the work folder


@contextmanager
def claimed(
    job: str, options: JobOptions, files: Sequence[Location], say: Callable[[str], None]
) -> Iterator[Workspace]:
    """`files` are those of the data. Any others that options name are found here."""
    config = options.config()
    paths = [value for value in config.values() if isinstance(value, str) and re.match(_PATH, value)]
    named = [Location.of(path) for path in paths if path != options.data]
    read = {str(file): file for file in [*files, *named] if file.exists()}
    fingerprint = _hash(sorted((file.name, file.digest()) for file in read.values()))[:16]
    key = _hash([job, config, fingerprint, _code()])
    data = re.sub(r"\W+", "-", Location.of(options.data).name.split(".")[0]) if options.data else "synthetic"
    folder = Folder(lasting(options.out) if options.out else runs_folder() / f"{job}-{data}-{key[:8]}", key)
    with folder.claimed() as record:
        if "closing" in record:
            say("This run is already finished; to run it again, give another --out")
            raise AlreadyFinished(record["closing"])
        if record.get("resumed"):
            say(f"Resuming {folder.out}")
        with _scratch(sentinel := folder.work / "scratch.json") as scratch:
            results = Path((folder.work / "results").path) if folder.out.is_local else scratch / "results"
            shutil.rmtree(results, ignore_errors=True)
            results.mkdir(parents=True)
            yield Workspace(folder, fingerprint, results, scratch, sentinel)


@contextmanager
def _scratch(note: Location) -> Iterator[Path]:
    """`note` keeps its name, so that a resumed job can remove what a killed one could not."""
    # Ray's sockets live here, and a socket's path may have only about 100 characters.
    parent = Path(tempfile.gettempdir() if len(tempfile.gettempdir()) < 18 else "/tmp")
    if note.exists():
        shutil.rmtree(parent / f"{_SCRATCH_PREFIX}{Path(note.read_json()).name}", ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=parent, ignore_cleanup_errors=True) as folder:
        note.write_json(Path(folder).name.removeprefix(_SCRATCH_PREFIX))
        yield Path(folder)


def _code() -> str:
    """A hash of clinray itself, word lists and weights included, since a user may edit those."""
    digest, package = hashlib.sha256(), Path(str(resources.files("clinray")))
    for file in sorted(package.rglob("*")):
        if file.is_file() and "__pycache__" not in file.parts:
            digest.update(file.read_bytes())
    return digest.hexdigest()


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
