"""Work in steps that leave their tables in the job's work folder, so that no finished step is ever done again."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import pyarrow as pa

from clinray.records.files.storage import Location

Tables = Mapping[str, pa.Table]
# Steps whose names begin so have such a table: the notes that they turned into plain text.
CONVERTING, CONVERTED = "converting", "converted"


@dataclass(frozen=True)
class Step:
    """One step's folder. Its marker, written last, holds any JSON that the step has to tell."""

    folder: Location

    @property
    def done(self) -> bool:
        return (self.folder / "done.json").exists()

    @property
    def facts(self) -> Any:
        return (self.folder / "done.json").read_json()["facts"]

    def table(self, name: str) -> pa.Table:
        with (self.folder / f"{name}.arrow").open_seekable() as stream:
            return pa.ipc.open_stream(stream).read_all()

    def tables(self) -> dict[str, pa.Table]:
        return {name: self.table(name) for name in (self.folder / "done.json").read_json()["tables"]}

    def finish(self, tables: Tables, facts: Any = None) -> None:
        for name, table in tables.items():
            with (self.folder / f"{name}.arrow").writer() as stream, pa.ipc.new_stream(stream, table.schema) as writer:
                writer.write_table(table)
        (self.folder / "done.json").write_json({"tables": list(tables), "facts": facts})


class Steps(Protocol):
    """Runs steps, and says how far they are."""

    @property
    def work(self) -> Location: ...

    @property
    def say(self) -> Callable[[str], None]: ...

    def map(self, name: str, count: int, do: Callable[[int, Step], None], *, gpus: int = 0) -> Sequence[Step]:
        """Call `do(number, step)` for each unfinished step. It must end with `step.finish`."""


@dataclass(frozen=True)
class InProcess:
    work: Location

    def say(self, progress: str) -> None:
        """A call from Python prints nothing."""

    def map(self, name: str, count: int, do: Callable[[int, Step], None], *, gpus: int = 0) -> Sequence[Step]:
        steps = [Step(self.work / name / f"{number:05d}") for number in range(count)]
        for number, step in enumerate(steps):
            do(number, step)
        return steps
