"""What each of Ray Train's workers does."""

import json
import secrets
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import ray
import ray.train
import torch
import torch.distributed as dist
from ray.train.collective import broadcast_from_rank_zero
from ray.train.torch import get_device

from clinray.pipelines.risk.curve import CURVE
from clinray.pipelines.risk.fits import Order
from clinray.pipelines.runtime.cluster import require_visible
from clinray.studies.fits import Curve, finite

CHECKPOINT_SECONDS = 2  # An epoch ends in a checkpoint unless the last one is younger than this.


def work(order: Order, threads: int, meet_in: Path | None) -> None:
    fit, context, corpus = order.fit, ray.train.get_context(), ray.get(order.corpus)
    features = ray.get(order.features) if order.features else fit.features(corpus, fit.seed)
    leads, together = context.get_world_rank() == 0, context.get_world_size() > 1
    require_visible(order.shared)
    torch.set_num_threads(threads)
    if order.gpus:
        torch.cuda.set_device(get_device())
    if meet_in:
        meeting = (meet_in / broadcast_from_rank_zero(secrets.token_hex(8))).as_uri()
        rank, size = context.get_world_rank(), context.get_world_size()
        dist.init_process_group("nccl" if order.gpus else "gloo", meeting, rank=rank, world_size=size)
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

    model = fit.train(corpus, features, order.gpus, resume=resume, on_epoch=on_epoch)
    if leads:
        fit.finish(model, corpus, curve)
