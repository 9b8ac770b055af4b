"""Whatever `--checker` names, from the driver's first look at it to the actors that keep it loaded."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from clinray.auditing.checkers import NO_CHECKER, Checker, Pair, load_checker
from clinray.auditing.checkers.entailment import Entailment, announce
from clinray.auditing.checkers.server import Server, ServerChecker
from clinray.errors import InputError
from clinray.pipelines import EMBEDDED
from clinray.pipelines.runtime.job import Job
from clinray.records.files.storage import Location
from clinray.text.vectors import hub

if TYPE_CHECKING:
    from clinray.pipelines.runtime.runner import Runner

_COPIES = 8  # of a model on one machine, about; a larger machine gives each more threads
_REQUESTS_EACH = 4  # that one actor's rules can keep a server busy with


class CheckerFailed(InputError):
    """No fault of one admission's, so it stops the job."""


@contextmanager
def _in_one_line() -> Iterator[None]:
    """Other errors' messages than ours may quote a note, so only their kind is kept."""
    try:
        yield
    except InputError as error:
        raise CheckerFailed(str(error)) from None
    except Exception as error:
        remedy = "add --device cpu" if type(error).__name__ == "OutOfMemoryError" else "check its files"
        raise CheckerFailed(
            f"the checker fails ({type(error).__name__}); {remedy}, or give another --checker"
        ) from None


def try_model(name: str, say: Callable[[str], None]) -> None:
    """On the driver, so that a model is downloaded once, or refused before Ray starts. The driver keeps no copy."""
    with _in_one_line():
        announce(name, say)
        Entailment(name, gpu=False)


class Checking(NamedTuple):
    runner: "Runner"
    load: Callable[[], Checker | None]  # on a worker, which loads only once
    gpus: int = 0


def arrange(job: Job, checker: str | Server, device: str, pieces: int) -> Checking:
    runner, cluster = job.runner, job.runner.cluster
    if isinstance(checker, Server):
        actors = max(min(checker.requests // _REQUESTS_EACH, cluster.cpus, pieces), 1)
        return Checking(
            runner.on_actors(actors), partial(_client, replace(checker, requests=checker.requests // actors))
        )
    if checker == NO_CHECKER:
        return Checking(runner, lambda: None)
    gpus = cluster.gpus_for(device)
    threads = 1 if gpus else cluster.threads_for(max(min(pieces, _COPIES), 1))
    load = partial(_model, checker if EMBEDDED else _shared(job, checker), bool(gpus), threads)
    return Checking(runner.on_actors(cluster.gpus if gpus else cluster.cpus // threads, threads), load, gpus)


def _shared(job: Job, name: str) -> str:
    """A copy in the work folder, since other nodes may have neither the driver's files nor a way to the hub."""
    from clinray.steps.steps import Step

    if not (step := Step(job.runner.work / "checker")).done:
        with tempfile.TemporaryDirectory(dir=job.workspace.scratch) as folder:
            hub.load_model(name, "AutoModelForSequenceClassification", "checker").save_pretrained(folder)
            hub.load_tokenizer(name, "checker").save_pretrained(folder)
            Location.of(folder).copy(step.folder / "model")
        step.finish({})
    return str(step.folder / "model")


@lru_cache(maxsize=1)
@_in_one_line()
def _model(name: str, gpu: bool, threads: int) -> Checker | None:
    import torch

    torch.set_num_threads(threads)
    if "://" not in name:
        return load_checker(name, gpu=gpu)
    with tempfile.TemporaryDirectory(prefix="clinray-") as folder:
        Location.of(name).copy(Location.of(folder))
        return load_checker(folder, gpu=gpu)


@lru_cache(maxsize=1)
def _client(server: Server) -> ServerChecker:
    return ServerChecker(server)


class Remembering:
    """A checker that is asked nothing twice, and counts what it is asked and what it cannot answer."""

    def __init__(self, checker: Checker) -> None:
        self._checker, self.answers = checker, dict[Pair, np.ndarray]()
        self._before = Counter(self._faults())

    def check(self, pairs: Sequence[Pair]) -> np.ndarray:
        if new := [pair for pair in pairs if pair not in self.answers]:
            with _in_one_line():
                self.answers.update(zip(new, self._checker.check(new), strict=True))
        return np.array([self.answers[pair] for pair in pairs]).reshape(-1, 2)

    @property
    def unusable(self) -> Counter[str]:
        return self._faults() - self._before

    def _faults(self) -> Counter[str]:
        return self._checker.unusable if isinstance(self._checker, ServerChecker) else Counter()
