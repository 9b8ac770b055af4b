"""Jobs as users run them: separate processes, on an embedded Ray or on a cluster of this machine's processes."""

import os
import signal
import subprocess
import sys
import time
from contextlib import chdir, suppress
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest

from clinray.pipelines import QUIET

ROOT = Path(__file__).parents[2]
PATIENCE = 300  # seconds; only a hung job takes this long


@dataclass
class Running:
    process: subprocess.Popen
    log: Path

    @property
    def printed(self):
        return self.log.read_text()

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            assert self.process.poll() is None, f"the job ended first:\n{self.printed}"
            assert time.monotonic() < deadline, self.printed
            time.sleep(0.02)
        return found

    def ends(self, code=0):
        assert self.process.wait(PATIENCE) == code, self.printed
        return self.printed

    def kill(self):
        self.process.kill()
        self.process.wait()


class Launcher:
    def __init__(self, folder):
        self.folder, self.started = folder, []
        self.mlflow = f"sqlite:///{folder}/runs/mlflow.db"

    def __call__(self, job, *arguments, on=None, keeping=()):
        """Starts a job. Unless it is `on` a cluster, it gets none of the guards: it has to set its own."""
        environment = {
            k: v for k, v in os.environ.items() if k not in QUIET and not k.startswith(("RAY_", "MLFLOW_", "CLINRAY_"))
        }
        environment |= {name: os.environ[name] for name in keeping}
        log = self.folder / f"job-{len(self.started)}.log"
        with log.open("w") as stream:
            command = [sys.executable, ROOT / "jobs" / f"{job}.py", *map(str, arguments)]
            environment |= on.environment if on else {}
            # A shell that runs the tests in the background ignores Ctrl-C, and a job would inherit that.
            handler = signal.signal(signal.SIGINT, signal.default_int_handler)
            process = subprocess.Popen(command, stdout=stream, stderr=stream, cwd=self.folder, env=environment)
            signal.signal(signal.SIGINT, handler)
        self.started.append(process)
        return Running(process, log)

    def close(self):
        for process in self.started:
            if process.poll() is None:
                for member in [*psutil.Process(process.pid).children(recursive=True), process]:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()
                process.wait()


@pytest.fixture(scope="module")
def launch(tmp_path_factory):
    yield (launcher := Launcher(tmp_path_factory.mktemp("jobs")))
    launcher.close()


class Nodes:
    """A head with no CPU, and two workers with one each, all on loopback."""

    def __init__(self, home):
        from ray.cluster_utils import Cluster

        (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        self.home, self.ray = home, Cluster()
        with self._as_a_node():
            self.ray.add_node(
                _system_config={"health_check_period_ms": 1000, "health_check_initial_delay_ms": 0},
                num_cpus=0,
                include_dashboard=True,
                dashboard_host="127.0.0.1",
                dashboard_port=0,
                object_store_memory=2**28,
            )
        self.workers = [self._add_worker() for _ in range(2)]
        self.environment = {name: value for name, value in os.environ.items() if name.startswith("RAY_")}
        self.environment["RAY_ADDRESS"] = self.ray.address
        self.logs = Path(self.ray.head_node.get_logs_dir_path())
        self.dashboard = f"http://{self.ray.head_node.webui_url}"

    def _as_a_node(self):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        hub = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))
        return patch.dict(
            os.environ, HOME=str(self.home), PATH=path, HF_HOME=hub, CLINRAY_RUNS="runs", GLOO_SOCKET_IFNAME="lo"
        )

    def _add_worker(self):
        with self._as_a_node():
            return self.ray.add_node(num_cpus=1, object_store_memory=2**28)

    def busy_with(self, title):
        """The worker node, if any, that has a process of this title."""
        for node in self.workers:
            with suppress(psutil.Error):
                raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
                if any(title in " ".join(child.cmdline()) for child in raylet.children(recursive=True)):
                    return node
        return None

    def replace(self, node):
        """Kill a node without warning, and add another, as an autoscaler would."""
        self.ray.remove_node(node, allow_graceful=False)
        self.workers[self.workers.index(node)] = self._add_worker()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    home = tmp_path_factory.mktemp("head")
    with chdir(home):
        nodes = Nodes(home)
    yield nodes
    nodes.ray.shutdown()
