"""Ray: the cluster that `RAY_ADDRESS` names, or else an embedded one that stays on this machine."""

import logging
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from clinray.errors import InputError
from clinray.pipelines import EMBEDDED, QUIET, USERS_HOME
from clinray.pipelines.runtime import ray_private
from clinray.records.files.storage import Location

_OBJECT_STORE_BYTES = 2 << 30  # Only tokens pass through it; text goes through files.
_WARM_WORKERS = 2  # as many as the smallest data has shards


@dataclass(frozen=True)
class Cluster:
    """What the cluster has, or can grow to."""

    cpus: int
    gpus: int

    def gpus_for(self, device: str, workers: int = 1) -> int:
        """The GPUs for each worker, 0 or 1. Ray itself would wait for ever on a request that cannot be met."""
        gpus = int(device == "gpu" or (device == "auto" and self.gpus > 0))
        if gpus * workers > self.gpus:
            fix = "lower --workers, or add --device cpu" if self.gpus else "leave out --device gpu"
            raise InputError(f"this needs {workers} GPUs, and the cluster can have at most {self.gpus}; {fix}")
        if workers > self.cpus:
            fix = "lower --workers" if self.cpus else "add a worker node"
            raise InputError(f"this needs {workers} CPUs, and the cluster can have at most {self.cpus}; {fix}")
        return gpus

    def warm_up(self, load: Callable[[], object]) -> None:
        """While the driver gets ready, have this machine's idle workers load what they will need."""
        for _ in range(min(self.cpus, _WARM_WORKERS) if EMBEDDED else 0):
            ray.remote(load).remote()

    def threads_for(self, workers: int) -> int:
        """The CPUs for each of so many workers: few enough that the smallest node could serve them all."""
        nodes = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
        return min(max(min(filter(None, nodes), default=1) // workers, 1), 8)


@contextmanager
def connected(scratch: Path) -> Iterator[Cluster]:
    """An embedded Ray keeps its logs and spilled objects in `scratch`."""
    environment = {**QUIET, "PYTHONWARNINGS": "ignore"}
    options: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.CRITICAL}
    handler = signal.getsignal(signal.SIGTERM)
    warnings.filterwarnings("ignore", module=r"ray\b")
    if EMBEDDED:
        # Ray's head asks the cloud metadata addresses where it runs, unless it finds this file in the home folder.
        (scratch / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        loopback = "lo0" if sys.platform == "darwin" else "lo"
        environment |= {"GLOO_SOCKET_IFNAME": loopback, "NCCL_SOCKET_IFNAME": loopback}
        environment |= {"HOME": str(scratch), USERS_HOME: str(Path.home())}
        # Ray Train asks a dashboard about its controller. With none here, it would try that of the last `ray start`.
        environment["RAY_API_SERVER_ADDRESS"] = "http://127.0.0.1:9"
        memory = min(_OBJECT_STORE_BYTES, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 5)
        options |= {"include_dashboard": False, "object_store_memory": memory}
        options |= ray_private.embedded_options(scratch, "clinray.pipelines.runtime.embedded_worker")
        with _environment(environment):
            ray.init("local", **options)
    else:
        try:
            ray.init(runtime_env={"env_vars": environment}, **options)
        except ConnectionError:
            raise InputError("no Ray cluster answers at RAY_ADDRESS; start it, or unset RAY_ADDRESS") from None
    signal.signal(signal.SIGTERM, handler)  # Ray's own handler would exit without cleaning up.
    try:
        limits = ray_private.most_resources()
        present = ray.cluster_resources()
        cluster = Cluster(*(int(max(present.get(kind, 0), limits.get(kind, 0))) for kind in ("CPU", "GPU")))
        cluster.gpus_for("cpu")
        yield cluster
    finally:
        ray.shutdown()


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """For the processes that are started within the block."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def silence(library: str) -> None:
    """Keep a Ray library's chatter out of the terminal. Call it after the import, which sets up its logging."""
    logger = logging.getLogger(library)
    logger.handlers.clear()
    logger.addHandler(logging.NullHandler())
    logger.propagate = False


def require_visible(locations: list[Location]) -> None:
    """On a worker: refuse paths that only the driver's machine has."""
    for location in locations:
        if location.is_local and not location.exists():
            raise InputError(
                f"{location} is not there on the node {ray.util.get_node_ip_address()}; "
                "put --data and --out on storage that every node shares"
            )


def check_every_node_sees(locations: list[Location]) -> None:
    here, probe = ray.get_runtime_context().get_node_id(), ray.remote(num_cpus=0)(require_visible)
    probes = [
        probe.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=True)).remote(locations)
        for node in ray.nodes()
        if node["Alive"] and node["NodeID"] != here
    ]
    with users_errors():
        ray.get(probes)


@contextmanager
def users_errors() -> Iterator[None]:
    """Raise an `InputError` from a worker as itself, without Ray's traceback in its message."""
    try:
        yield
    except Exception as error:
        causes: list[Any] = [error]
        while causes:
            cause = causes.pop()
            if type(cause) is InputError:
                raise InputError(str(cause)) from None
            causes += filter(None, [getattr(cause, "cause", None) or cause.__cause__])
            causes += ray_private.worker_errors(cause)
        raise
