"""Ray: the cluster that `RAY_ADDRESS` names, or else an embedded one that stays on this machine."""

import logging
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import ray
from ray.exceptions import TaskUnschedulableError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from clinray.errors import InputError
from clinray.pipelines import EMBEDDED, QUIET, USERS_HOME
from clinray.pipelines.runtime import ray_private
from clinray.pipelines.runtime.capacity import Growth, gpu_fault
from clinray.records.files.storage import Location

_OBJECT_STORE_BYTES = 2 << 30  # Only tokens pass through it; text goes through files.
_WARM_WORKERS = 2  # as many as the smallest data has shards


class Cluster:
    """What the cluster has, or can grow to. Where that cannot be told, the counts are those known so far."""

    def __init__(self, cpus: int, gpus: int, growth: Growth | None = None) -> None:
        """Without `growth`, the counts are taken as given, and Ray is asked nothing about them."""
        self._cpus, self._gpus, self._growth = cpus, gpus, growth
        self._fault: str | None = None  # once a GPU has been tried: why torch cannot use it, or ""
        self._told = False

    @property
    def cpus(self) -> int:
        return max(self._cpus, self._present("CPU"))

    @property
    def gpus(self) -> int:
        """None count if torch cannot use those of some node, since Ray might put any task there."""
        return 0 if self._gpu_fault() else max(self._gpus, self._present("GPU"))

    def check(self, device: str, workers: int = 1) -> None:
        """Refuse a request that can never be met, on which Ray itself would wait for ever. This adds no node."""
        if device == "gpu" and (fault := self._gpu_fault()):
            raise InputError(f"--device gpu cannot be used: {fault}; leave out --device gpu")
        if not self._bounded:
            return
        if self._wants_gpus(device) and workers > self.gpus:
            fix = "lower --workers, or add --device cpu" if self.gpus else "leave out --device gpu"
            raise InputError(f"this needs {_some(workers, 'GPU')}, and the cluster can have at most {self.gpus}; {fix}")
        if workers > self.cpus:
            fix = "lower --workers" if self.cpus else "add a worker node"
            raise InputError(f"this needs {_some(workers, 'CPU')}, and the cluster can have at most {self.cpus}; {fix}")

    def gpus_for(self, device: str, workers: int = 1) -> int:
        """The GPUs for each worker, 0 or 1. If none is there yet, this has one added, to see that torch can use it."""
        self.check(device, workers)
        if self._growth and self._wants_gpus(device) and not self._present("GPU"):
            _say("Waiting for the cluster to add a GPU; --device cpu goes without")
            self._await_gpu(device, workers)
            self.check(device, workers)
        if device == "auto" and self._fault and not self._told:
            self._told = True
            _say(f"Running on CPUs: {self._fault}")
        return int(self._wants_gpus(device))

    def at_once(self, gpus: int) -> int:
        """How many tasks of one CPU, and one GPU or none, to have under way.

        Where the limit is not known, it is a quarter more than fit now: an autoscaler adds a node for those that wait.
        """
        fit = self.gpus if gpus else self.cpus
        return fit if self._bounded else fit + fit // 4 + 1

    def warm_up(self, load: Callable[[], object]) -> None:
        """While the driver gets ready, have this machine's idle workers load what they will need."""
        for _ in range(min(self.cpus, _WARM_WORKERS) if EMBEDDED else 0):
            ray.remote(load).remote()

    def threads_for(self, workers: int) -> int:
        """The CPUs for each of so many workers: few enough that the smallest node, there or to come, has them all."""
        nodes = [int(node["Resources"].get("CPU", 0)) for node in _nodes()]
        nodes += self._growth.node_cpus if self._growth else ()
        return min(max(min(filter(None, nodes), default=1) // workers, 1), 8)

    @property
    def _bounded(self) -> bool:
        return not self._growth or len(_nodes()) - 1 >= self._growth.known_at

    def _present(self, kind: str) -> int:
        return int(ray.cluster_resources().get(kind, 0)) if self._growth else 0

    def _wants_gpus(self, device: str) -> bool:
        return device == "gpu" or (device == "auto" and self.gpus > 0)

    def _gpu_fault(self) -> str:
        """The first GPUs to be seen are tried, without taking them, since another job may hold them."""
        if self._growth and self._fault is None:
            nodes = [node["NodeID"] for node in _nodes() if node["Resources"].get("GPU")]
            places = [NodeAffinitySchedulingStrategy(node, soft=False) for node in nodes]
            for attempt in [_try_gpu.options(scheduling_strategy=place).remote() for place in places]:
                with suppress(TaskUnschedulableError):  # The node has gone.
                    self._note(ray.get(attempt))
        return self._fault or ""

    def _await_gpu(self, device: str, workers: int) -> None:
        attempt = _try_gpu.options(num_gpus=1).remote()
        while not ray.wait([attempt], timeout=1)[0]:
            if not self._present("GPU"):
                self.check(device, workers)  # The last machine may have joined, and without one.
        try:
            self._note(ray.get(attempt))
        except TaskUnschedulableError:
            self._note("the autoscaler can add none")

    def _note(self, fault: str) -> None:
        self._fault = self._fault or fault


@ray.remote(num_cpus=0, max_calls=1)  # Its process ends, and so gives back the GPU's memory.
def _try_gpu() -> str:
    fault = gpu_fault()
    return f"on the node {ray.util.get_node_ip_address()}, {fault}" if fault and len(_nodes()) > 1 else fault


def _nodes() -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"]]


def _some(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _measure() -> Cluster:
    nodes = [node["Resources"] for node in _nodes()]
    head: dict[str, float] = next((node for node in nodes if ray_private.HEAD in node), {})
    growth = Growth.of({} if EMBEDDED else ray_private.autoscaler_config())
    cluster = Cluster(int(head.get("CPU", 0)) + growth.cpus, int(head.get("GPU", 0)) + growth.gpus, growth)
    cluster.check("cpu")
    if not any(node.get("CPU") for node in nodes):
        _say("The cluster has no workers yet, so the first step waits for one")
    return cluster


@contextmanager
def connected(scratch: Path) -> Iterator[Cluster]:
    """An embedded Ray keeps its logs and spilled objects in `scratch`."""
    environment = {**QUIET, "PYTHONWARNINGS": "ignore"}
    options: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.CRITICAL}
    handler = signal.getsignal(signal.SIGTERM)
    warnings.filterwarnings("ignore", module=r"ray\b")
    if EMBEDDED:
        (scratch := scratch / "r").mkdir()  # Ray opens its own folder to everyone, so it gets one within ours.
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
        yield _measure()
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
        for node in _nodes()
        if node["NodeID"] != here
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
