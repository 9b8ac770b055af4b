"""The main fit, on Ray Train: data-parallel, with checkpoints that outlast a lost worker, node or driver."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import ray
import ray.cloudpickle
import ray.train

from clinray.pipelines import EMBEDDED
from clinray.pipelines.risk.curve import CURVE, CurveOfCheckpoints, following
from clinray.pipelines.runtime.cluster import silence, users_errors
from clinray.pipelines.runtime.ray_private import HEAD, data_parallel_trainer
from clinray.records.files.storage import Location
from clinray.steps.steps import Step

if TYPE_CHECKING:
    from clinray.pipelines.risk.fits import Fitter, Order
    from clinray.studies.fits import Fit

OnEpoch = Callable[[dict[str, float]], None]  # called on the driver, from another thread, with each point of the curve
_MAX_FAILURES = 3


def run_on_ray_train(fitter: "Fitter", fit: "Fit", workers: int, scratch: Path, on_epoch: OnEpoch) -> None:
    if fit.step.done:
        return
    order, threads = fitter.order(fit, with_features=True), fitter.runner.cluster.threads_for(workers)
    with users_errors():
        ray.get(fitter.features(fit))  # The workers are about to take the CPUs that this task needs.
    scaling = ray.train.ScalingConfig(
        num_workers=workers, use_gpu=bool(fitter.gpus), resources_per_worker={"CPU": threads}
    )
    # torch's own meeting point listens on every address, so on one machine the workers meet at a file instead.
    work = partial(_work, order, threads, scratch if EMBEDDED and workers > 1 else None)
    with _following(fit.step, on_epoch), users_errors():
        _fit(work, scaling, fit.step.folder)


class HeadStart:
    """Ray Train, with one worker on this machine, started before there is anything to fit.

    Its five processes take longer to start than a small fit takes to run, so they start while the notes are read. Until
    its order comes the worker only waits, so it holds no CPU.
    """

    def __init__(self, step: Step, model: str, threads: int, scratch: Path) -> None:
        self._step, self._file = step, scratch / "order"
        scaling = ray.train.ScalingConfig(resources_per_worker={"CPU": 0, HEAD: 0.001})
        work = partial(_work_when_ordered, self._file, model, threads)
        self._running = ray.remote(num_cpus=0, max_retries=0)(_fit).remote(work, scaling, step.folder)

    def order(self, order: "Order") -> None:
        (draft := self._file.with_suffix(".part")).write_bytes(ray.cloudpickle.dumps(order))
        draft.rename(self._file)

    def wait(self, on_epoch: OnEpoch) -> None:
        with _following(self._step, on_epoch), users_errors():
            ray.get(self._running)


def _following(step: Step, on_epoch: OnEpoch) -> AbstractContextManager[None]:
    return following(lambda: step.facts if step.done else (step.folder / CURVE).read_json(), on_epoch)


def _fit(work: Callable[[], None], scaling: ray.train.ScalingConfig, folder: Location) -> None:
    silence("ray.train")
    backend = None
    if scaling.num_workers != 1 and not EMBEDDED:
        from ray.train.torch import TorchConfig

        backend = TorchConfig()
    run = ray.train.RunConfig(
        name="checkpoints",
        storage_path=folder.path,
        storage_filesystem=folder.filesystem,
        failure_config=ray.train.FailureConfig(max_failures=_MAX_FAILURES),
        checkpoint_config=ray.train.CheckpointConfig(num_to_keep=2),
        callbacks=[CurveOfCheckpoints(folder / CURVE)],  # type: ignore[list-item]
    )
    data_parallel_trainer()(lambda: work(), backend_config=backend, scaling_config=scaling, run_config=run).fit()


def _work(order: "Order", threads: int, meet_in: Path | None) -> None:
    from clinray.pipelines.risk.train_worker import work  # Only the workers need torch.

    work(order, threads, meet_in)


def _work_when_ordered(file: Path, model: str, threads: int) -> None:
    from clinray.pipelines.risk.train_worker import work
    from clinray.risk.settings import MODELS

    MODELS[model].load()
    while not file.exists():
        time.sleep(0.05)
    work(ray.cloudpickle.loads(file.read_bytes()), threads, None)
