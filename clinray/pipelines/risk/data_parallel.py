"""The main fit, on Ray Train: data-parallel, with checkpoints that outlast a lost worker, node or driver."""

import json
import secrets
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ray
import ray.train
import torch
import torch.distributed as dist
from ray.train.collective import broadcast_from_rank_zero
from ray.train.torch import TorchConfig, get_device

from clinray.pipelines import EMBEDDED
from clinray.pipelines.risk.curve import CURVE, CurveOfCheckpoints, following
from clinray.pipelines.risk.fits import Curve, Fit, Fitter, finite
from clinray.pipelines.runtime.cluster import require_visible, silence, users_errors
from clinray.pipelines.runtime.ray_private import data_parallel_trainer

CHECKPOINT_SECONDS = 2  # An epoch ends in a checkpoint unless the last one is younger than this.
_MAX_FAILURES = 3


def run_on_ray_train(
    fitter: Fitter, fit: Fit, workers: int, scratch: Path, on_epoch: Callable[[dict[str, float]], None]
) -> None:
    """`on_epoch` is called on the driver, from another thread, with each point of the curve."""
    if fit.step.done:
        return
    runner, features = fitter.runner, fitter.features(fit)
    with users_errors():
        ray.get(features)  # The workers are about to take the CPUs that this task needs.
    threads = runner.cluster.threads_for(workers)
    config = {"fit": fit, "inputs": [fitter.shared_corpus, features], "gpus": fitter.gpus, "threads": threads}
    # torch's own meeting point listens on every address, so on one machine the workers meet at a file instead.
    config |= {"shared": runner.shared, "meet_in": scratch if EMBEDDED and workers > 1 else None}
    curve = fit.step.folder / CURVE
    silence("ray.train")
    trainer = data_parallel_trainer()(
        _work,
        train_loop_config=config,
        backend_config=TorchConfig() if workers > 1 and not EMBEDDED else None,
        scaling_config=ray.train.ScalingConfig(
            num_workers=workers, use_gpu=bool(fitter.gpus), resources_per_worker={"CPU": threads}
        ),
        run_config=ray.train.RunConfig(
            name="checkpoints",
            storage_path=fit.step.folder.path,
            storage_filesystem=fit.step.folder.filesystem,
            failure_config=ray.train.FailureConfig(max_failures=_MAX_FAILURES),
            checkpoint_config=ray.train.CheckpointConfig(num_to_keep=2),
            callbacks=[CurveOfCheckpoints(curve)],  # type: ignore[list-item]
        ),
    )
    with following(lambda: fit.step.facts if fit.step.done else curve.read_json(), on_epoch), users_errors():
        trainer.fit()


def _work(config: dict[str, Any]) -> None:
    fit: Fit = config["fit"]
    context, (corpus, features) = ray.train.get_context(), ray.get(config["inputs"])
    leads, together = context.get_world_rank() == 0, context.get_world_size() > 1
    require_visible(config["shared"])
    torch.set_num_threads(config["threads"])
    if config["gpus"]:
        torch.cuda.set_device(get_device())
    if config["meet_in"]:
        meeting = (config["meet_in"] / broadcast_from_rank_zero(secrets.token_hex(8))).as_uri()
        rank, size = context.get_world_rank(), context.get_world_size()
        dist.init_process_group("nccl" if config["gpus"] else "gloo", meeting, rank=rank, world_size=size)
    curve: Curve = []
    resume, saved = None, float("-inf")
    if checkpoint := ray.train.get_checkpoint():
        with checkpoint.as_directory() as folder:
            resume, curve = Path(folder, "state").read_bytes(), json.loads(Path(folder, CURVE).read_bytes())

    def on_epoch(point: dict[str, float], state: Callable[[], bytes]) -> None:
        nonlocal saved
        curve.append(finite(point))
        due = [time.monotonic() - saved >= CHECKPOINT_SECONDS]
        if together:
            dist.broadcast_object_list(due)
        if not due[0]:
            return
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "state").write_bytes(state())
            Path(folder, CURVE).write_text(json.dumps(curve))
            ray.train.report(curve[-1], ray.train.Checkpoint.from_directory(folder) if leads else None)
        saved = time.monotonic()

    model = fit.train(corpus, features, config["gpus"], resume=resume, on_epoch=on_epoch)
    if leads:
        fit.finish(model, corpus, curve)
