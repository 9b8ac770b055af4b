"""Every use of what Ray does not promise to keep. A test fails when a release of Ray changes any of it."""

from pathlib import Path
from typing import Any

import ray


def embedded_options(scratch: Path, preload: str) -> dict[str, Any]:
    """Arguments of `ray.init` that keep its files in `scratch`, and have each worker import a module first."""
    return {"_temp_dir": str(scratch), "_system_config": {"preload_python_modules": [preload]}}


def most_resources() -> dict[str, int]:
    """What the autoscaler may grow the cluster to; nothing if there is no autoscaler."""
    return ray._private.state.state.get_max_resources_from_cluster_config() or {}


def worker_errors(error: BaseException) -> list[BaseException]:
    """What Ray Train's workers raised, if this is its report of their failure."""
    return [getattr(failure, "_base_exc", failure) for failure in getattr(error, "worker_failures", {}).values()]


def data_parallel_trainer() -> Any:
    """`TorchTrainer`'s base. It can go without torch's process group, which would listen on every address."""
    from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

    return DataParallelTrainer
