"""The main fit's curve, on its way from Ray Train's workers to the driver. Ray Train's controller imports no torch."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import ray.train

from clinray.records.files.storage import Location

CURVE = "curve.json"


class CurveOfCheckpoints(ray.train.UserCallback):
    """Copies each checkpoint's curve once Ray has recorded it, so that no epoch is shown that a fault could undo."""

    def __init__(self, file: Location) -> None:
        self.file = file

    def after_report(self, run_context: Any, metrics: Any, checkpoint: ray.train.Checkpoint | None) -> None:
        if checkpoint:
            Location(checkpoint.filesystem, f"{checkpoint.path}/{CURVE}", self.file.scheme).copy(self.file)


@contextmanager
def following(read: Callable[[], list[Any]], on_epoch: Callable[[dict[str, float]], None]) -> Iterator[None]:
    """Call `on_epoch`, from another thread, with each point that `read` comes to give."""
    done = threading.Event()

    def follow() -> None:
        seen, last_look = 0, False
        while not last_look:
            last_look = done.wait(1)
            with suppress(FileNotFoundError):
                for point in read()[seen:]:
                    on_epoch(point)
                    seen += 1

    (thread := threading.Thread(target=follow, daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()
