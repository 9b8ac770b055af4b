"""Every use of what Ray does not promise to keep. A test fails when a release of Ray changes any of it."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import ray
import yaml

HEAD = "node:__internal_head__"  # a resource that only the head has


def embedded_options(scratch: Path, preload: str) -> dict[str, Any]:
    """Arguments of `ray.init` that keep its files in `scratch`, and have each worker import a module first."""
    return {"_temp_dir": str(scratch), "_system_config": {"preload_python_modules": [preload]}}


def autoscaler_config() -> dict[str, Any] | None:
    """What the autoscaler may add: {} if there is no autoscaler, and None if that cannot be told.

    The keys are `max_workers` and `types`, a list of each node type's `resources` and `max_workers`. A count of -1
    has no bound.
    """
    if published := ray._private.state.state.get_cluster_config():  # Ray's own autoscalers publish nothing.
        groups = published.node_group_configs
        if types := [{"resources": dict(group.resources), "max_workers": group.max_count} for group in groups]:
            return {"max_workers": -1, "types": types}
    here = ray.get_runtime_context().get_node_id()
    if any(node["NodeID"] == here and HEAD in node["Resources"] for node in ray.nodes()):
        return _config_of_this_head()
    return ray.get(ray.remote(num_cpus=0, resources={HEAD: 0.001})(_config_of_this_head).remote())


def _config_of_this_head() -> dict[str, Any] | None:
    node: Any = ray._private.worker._global_node
    return config_of_monitor(node.get_logs_dir_path())


def config_of_monitor(logs: str) -> dict[str, Any] | None:
    """Both autoscalers run in the head's monitor process, whose command line names their file.

    KubeRay's runs in another container, and its head has no monitor.
    """
    import psutil  # Ray brings its own.

    for process in psutil.process_iter(["cmdline"]):
        words = process.info["cmdline"] or []
        if f"--logs-dir={logs}" not in words or not any(Path(word).name == "monitor.py" for word in words):
            continue
        names = [word.partition("=")[2] for word in words if word.startswith("--autoscaling-config=")]
        if not names:
            return {}
        try:
            name = names[0].replace("~", process.environ()["HOME"], 1) if names[0].startswith("~/") else names[0]
            return limits_in(yaml.safe_load(Path(process.cwd(), name).read_bytes()))
        except (OSError, KeyError, psutil.Error, yaml.YAMLError):
            return None
    return None


def limits_in(cluster_file: dict[str, Any]) -> dict[str, Any]:
    """As `autoscaler_config` gives them, with the defaults that the autoscaler fills in."""
    from ray.autoscaler._private.util import prepare_config

    config = prepare_config(cluster_file)
    types = [
        {"resources": kind.get("resources", {}), "max_workers": kind.get("max_workers", 0)}
        for kind in config["available_node_types"].values()
    ]
    return {"max_workers": config["max_workers"], "types": types}


def worker_errors(error: BaseException) -> list[BaseException]:
    """What Ray Train's workers raised, if this is its report of their failure."""
    return [getattr(failure, "_base_exc", failure) for failure in getattr(error, "worker_failures", {}).values()]


def data_parallel_trainer() -> Any:
    """`TorchTrainer`'s base. It can go without torch's process group, which would listen on every address."""
    from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

    return DataParallelTrainer


@cache
def spend_restart_warning() -> None:
    """Ray Data gives its actors their arguments by reference, and holds those, but Ray's core still prints an error.

    No setting stops that alone. It is printed once in a process, so this sets it off while nothing is listening.
    """

    class Unused:
        def __init__(self, argument: None) -> None: ...

    unused: Any = ray.remote(num_cpus=0, max_restarts=1)(Unused)
    argument, terminal = ray.put(None), os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            actor = unused.remote(argument)
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)
    ray.kill(actor)
