"""Steps on a cluster, by Ray Data."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import ray
import ray.data
from tqdm import tqdm

from clinray.errors import InputError
from clinray.pipelines.runtime import ray_private
from clinray.pipelines.runtime.cluster import Cluster, require_visible, silence
from clinray.records.files.storage import Location
from clinray.steps.steps import Step


def progress(items: Iterable[Any], title: str, total: int) -> Iterable[Any]:
    """A bar on a terminal, and nothing in a log."""
    return tqdm(items, title, total, leave=False, disable=None)


@dataclass(frozen=True)
class Runner:
    """Runs steps on a cluster, and says how far they are."""

    cluster: Cluster
    work: Location  # where every node keeps unfinished work; it outlives a crash, so that the same command resumes
    shared: list[Location]  # what a worker must be able to see
    say: Callable[[str], None]
    actors: int = 0  # the most that run steps; with none, plain tasks do
    threads: int = 1  # the CPUs of each actor

    def on_actors(self, actors: int, threads: int = 1) -> "Runner":
        """For steps that load much, such as a model: an actor keeps what it has loaded."""
        return replace(self, actors=actors, threads=threads)

    def map(self, name: str, count: int, do: Callable[[int, Step], None], *, gpus: int = 0) -> Sequence[Step]:
        """Have Ray Data call `do(number, step)` for each unfinished step. It must end with `step.finish`."""
        steps = [Step(self.work / name / f"{number:05d}") for number in range(count)]
        if pending := {number: step for number, step in enumerate(steps) if not step.done}:
            _run(self, name, do, pending, gpus)
        return steps


def _run(runner: Runner, name: str, do: Callable[[int, Step], None], pending: dict[int, Step], gpus: int) -> None:
    shared, work = runner.shared, ray.put((do, pending))

    def attempt(row: dict[str, Any]) -> dict[str, str]:
        try:
            require_visible(shared)  # This node may have joined since the job began.
            do, steps = ray.get(work)
            do(int(row["number"]), steps[row["number"]])
        except InputError as error:
            return {"refusal": str(error)}
        return {"refusal": ""}

    class Actor:
        """Ray ends a GPU task's process after each call; an actor keeps what it has loaded."""

        def __call__(self, row: dict[str, Any]) -> dict[str, str]:
            return attempt(row)

    silence("ray.data")
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    numbers = ray.data.from_items([{"number": number} for number in pending], override_num_blocks=len(pending))
    if actors := min(runner.actors or (runner.cluster.gpus if gpus else 0), len(pending)):
        ray_private.spend_restart_warning()
        # One step at a time each, or the first actor to be ready would queue up the work of the others.
        pool = ray.data.ActorPoolStrategy(
            min_size=1, initial_size=actors, max_size=actors, max_tasks_in_flight_per_actor=1
        )
        outcomes = numbers.map(Actor, compute=pool, num_cpus=runner.threads, num_gpus=gpus)
    else:
        outcomes = numbers.map(attempt, num_cpus=1)
    for outcome in progress(outcomes.iter_rows(), name.capitalize(), len(pending)):
        if outcome["refusal"]:
            raise InputError(outcome["refusal"])
