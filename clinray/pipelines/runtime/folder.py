"""A job's output folder: never another run's, held by one job at a time, and resumed only by the same work."""

import os
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from clinray.errors import InputError
from clinray.records.files.storage import Location

RECORD = "run.json"
_WORK, _LOCK = ".work", ".lock"
_LEASE_SECONDS = 3


def in_uploaded_folder() -> bool:
    """Under `ray job submit --working-dir`, the job runs in a copy that Ray later deletes."""
    return "working_dir_files" in Path.cwd().parts


def lasting(path: str) -> Location:
    """Where results given this path go. A relative path never points into a folder that Ray throws away."""
    is_relative = "://" not in path and not Path(path).expanduser().is_absolute()
    return Location.of(Path.home() / "clinray" / path if is_relative and in_uploaded_folder() else path)


def runs_folder() -> Location:
    return lasting(os.environ.get("CLINRAY_RUNS") or "runs")


class Folder:
    def __init__(self, out: Location, key: str) -> None:
        """`key` identifies the job, its settings and the content of its data."""
        self.out, self.key, self.work = out, key, out / _WORK

    @contextmanager
    def claimed(self) -> Iterator[dict[str, Any]]:
        """Yields the run's record, which has `closing` if it is finished. Bad input leaves nothing behind."""
        try:
            is_new = not self.out.exists()
            if not is_new and not self.out.is_folder():
                raise InputError(f"{self.out} is a file; give --out a folder")
            self.out.make_folder()
            (self.out / f"{_LOCK}.probe").write_bytes(b"")
            (self.out / f"{_LOCK}.probe").remove()
        except OSError as error:
            raise InputError(f"cannot write to {self.out} ({error.strerror or error}); choose another --out") from None
        try:
            with self._lock() if self.out.is_local else self._lease():
                record = self._resume()
                try:
                    yield record
                except InputError:
                    if "closing" not in record and not record.get("resumed"):
                        for name in (_WORK, RECORD, ".gitignore"):
                            (self.out / name).remove()
                    raise
        finally:
            if is_new and not self.out.children():
                self.out.remove()

    def _resume(self) -> dict[str, Any]:
        names = {child.name for child in self.out.children()}
        try:
            record = dict((self.out / RECORD).read_json()) if RECORD in names else {}
        except (ValueError, TypeError):
            record = {}
        if record.get("key") == self.key:
            if not names >= set(record.get("files", [])):  # Some results have been deleted, so make them again.
                record.pop("closing", None)
            return record | {"resumed": True}
        # Hidden files are ours or the system's, and a log is what a shell makes of `> out/train.log`.
        others = [name for name in names if not name.startswith(".") and not name.endswith(".log")]
        if others and not (others == [RECORD] and "key" in record and "closing" not in record):
            held = "the results of other data or settings" if "closing" in record else "other files"
            raise InputError(f"{self.out} already holds {held}; choose another --out")
        self.work.remove()  # unfinished work on other data or settings
        if self.out.is_local:
            Path(self.out.path).chmod(0o700)
        (self.out / ".gitignore").write_bytes(b"*\n")  # keeps patient data out of git, and out of Ray's uploads
        self.record(record := {"key": self.key})
        return record

    def record(self, record: dict[str, Any]) -> None:
        (self.out / RECORD).write_json(record)

    def closing(self) -> list[str]:
        """The last lines of a finished run."""
        return (self.out / RECORD).read_json()["closing"]

    def publish(self, results: Location, closing: list[str]) -> None:
        """Bring in the results. Only the record, written last, says that the run is finished."""
        files = [child.name for child in results.children()]
        (results.move if self.out.is_local else results.copy)(self.out)
        self.record({"key": self.key, "files": files, "closing": closing})
        self.work.remove()

    def _in_use(self) -> InputError:
        return InputError(f"another job is writing to {self.out}; wait for it, or choose another --out")

    @contextmanager
    def _lock(self) -> Iterator[None]:
        """The system releases it when its holder dies."""
        lock = FileLock((self.out / _LOCK).path, timeout=0, mode=0o600)
        try:
            lock.acquire()
        except Timeout:
            raise self._in_use() from None
        try:
            yield
        finally:
            (self.out / _LOCK).remove()
            lock.release()

    @contextmanager
    def _lease(self) -> Iterator[None]:
        """Object stores have no locks, so the holder keeps rewriting a file. One that stands still is a dead job's."""
        lease, done = self.out / _LOCK, threading.Event()

        def stands_still(seconds: float, content: bytes) -> bool:
            time.sleep(seconds)
            return not lease.exists() or lease.read_bytes() == content

        def renew() -> bytes:
            lease.write_bytes(content := secrets.token_bytes(16))
            return content

        def keep_renewing() -> None:
            while not done.wait(_LEASE_SECONDS):
                with suppress(OSError):  # one missed renewal does no harm
                    renew()

        if lease.exists() and not stands_still(3 * _LEASE_SECONDS, lease.read_bytes()):
            raise self._in_use()
        if not stands_still(1, renew()):  # Of two that start together, the later writer goes on.
            raise self._in_use()
        (thread := threading.Thread(target=keep_renewing, daemon=True)).start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            lease.remove()
