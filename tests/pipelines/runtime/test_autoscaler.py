"""Jobs under Ray's real autoscalers, from a head of no CPUs and no workers. The nodes are this machine's processes."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from textwrap import indent

import psutil
import pyarrow.parquet as pq
import pytest
import ray
import torch
import yaml
from ray.autoscaler._private.fake_multi_node.node_provider import FAKE_HEAD_NODE_ID, FakeMultiNodeProvider

from clinray.records.files.storage import Location
from clinray.records.synthetic.hospital import write_hospital
from tests.pipelines.conftest import PATIENCE, ROOT

HEAD, MEMORY = "ray.head.default", 2**27
SMALL = ["--set", "word2vec_words=1", "--set", "hidden=16", "--set", "epochs=2"]
WAITS = "The cluster has no workers yet"
SEARCH_THAT_NEEDS_THREE_AT_ONCE = """
import os, time
from clinray.options.space import Space
from clinray.pipelines.runtime.runner import Runner
from clinray.pipelines.tune.search import search
from clinray.provenance.settings import CascadeSettings
from clinray.records.files.storage import Location

def meet(settings, report):
    (folder / f"here-{os.getpid()}").touch()
    while len(list(folder.glob("here-*"))) < 3:
        time.sleep(0.1)
    return {"score": 0.0}

cluster.check("gpu", workers=50)
answer = {"at first": cluster.at_once(0), "gpus": cluster.gpus_for("auto")}
runner = Runner(cluster, Location.of(folder), [], print)
answer["trials"] = len(search(runner, Space.load("cascade"), CascadeSettings(), 3, meet, lambda trial: None, 0)[0])
"""


class Autoscaled:
    """`types` gives each type of worker its resources and its greatest number."""

    def __init__(self, types, version, sidecar):
        self.home = Path(tempfile.mkdtemp())  # short, since Ray's sockets go in it
        self.processes, self.logs = [], self.home / "ray/session_latest/logs"
        with ExitStack() as stack:
            listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
            port, client_port, metrics_port = (listener.getsockname()[1] for listener in listeners)
        address = f"127.0.0.1:{port}"
        provider = {"type": "external", "module": f"{FakeMultiNodeProvider.__module__}.FakeMultiNodeProvider"}
        provider |= dict.fromkeys(["use_node_id_as_ip", "disable_node_updaters", "disable_launch_config_check"], True)
        nodes = {HEAD: {"resources": {"CPU": 0}, "max_workers": 0, "node_config": {}}}
        for name, (resources, most) in types.items():
            resources = resources | {"object_store_memory": MEMORY}
            nodes[name] = {"resources": resources, "min_workers": 0, "max_workers": most, "node_config": {}}
        # The autoscaler of the first version fills in no defaults: it is given what `ray up` has filled in.
        config = yaml.safe_load((Path(ray.__file__).parent / "autoscaler/local/defaults.yaml").read_text())
        config |= {"provider": provider | {"gcs_address": address, "launch_multiple": True}}
        config |= {"head_node_type": HEAD, "available_node_types": nodes, "max_workers": 8}
        (self.home / "ray_bootstrap_config.yaml").write_text(yaml.safe_dump(config))

        self.environment = {name: value for name, value in os.environ.items() if name.startswith("RAY_")}
        self.environment |= {"RAY_TMPDIR": str(self.home), "RAY_enable_autoscaler_v2": str(version - 1)}
        self.of_a_node = os.environ | self.environment | {"HOME": str(self.home), "RAY_FAKE_CLUSTER": "1"}
        self.of_a_node |= {"RAY_CLOUD_INSTANCE_ID": FAKE_HEAD_NODE_ID, "RAY_NODE_TYPE_NAME": HEAD}
        self.of_a_node |= {"AUTOSCALER_UPDATE_INTERVAL_S": "1", "AUTOSCALER_METRIC_PORT": str(metrics_port)}
        self.environment["RAY_ADDRESS"] = address
        scaling = "--autoscaling-config=~/ray_bootstrap_config.yaml"
        head = [Path(sys.executable).parent / "ray", "start", "--head", "--block", "--num-cpus=0", "--num-gpus=0"]
        head += [f"--port={port}", f"--ray-client-server-port={client_port}", f"--object-store-memory={MEMORY}"]
        head += ["--include-dashboard=false", "--dashboard-agent-listen-port=0"]
        self.commands = [[*head, "--min-worker-port=0", "--max-worker-port=0", "--no-monitor" if sidecar else scaling]]
        if sidecar:  # as KubeRay runs it: not as a part of the head
            monitor = [sys.executable, "-m", "ray.autoscaler.v2.monitor", f"--gcs-address={address}", scaling]
            self.commands.append([*monitor, f"--logs-dir={self.home}"])

    def start(self):
        log, deadline = self.home / "start.log", time.monotonic() + PATIENCE
        for command in self.commands:
            with log.open("a") as stream:
                environment = self.of_a_node | {"PYTHONUNBUFFERED": "1"}
                self.processes.append(subprocess.Popen(command, stdout=stream, stderr=stream, env=environment))
            while "Ray runtime started" not in log.read_text():
                assert self.processes[0].poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)

    def members(self):
        roots = [psutil.Process(process.pid) for process in self.processes if process.poll() is None]
        return [member for root in roots for member in [root, *root.children(recursive=True)]]

    def workers(self):
        """The type of each worker node that is running."""
        types = []
        for member in self.members():
            with suppress(psutil.Error):
                types += [member.environ()["RAY_NODE_TYPE_NAME"]] if member.name() == "raylet" else []
        return sorted(name for name in types if name != HEAD)

    def close(self):
        for member in self.members():
            with suppress(psutil.NoSuchProcess):
                member.kill()
        for process in self.processes:
            process.wait()
        shutil.rmtree(self.home, ignore_errors=True)


@pytest.fixture
def autoscaled():
    with ExitStack() as stack:

        def start(types, version=2, sidecar=False):
            stack.callback((cluster := Autoscaled(types, version, sidecar)).close)
            cluster.start()
            assert cluster.workers() == []
            return cluster

        yield start


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    write_hospital(Location.of(folder := tmp_path_factory.mktemp("ward")), patients=16, seed=0)
    return folder


def asked(cluster, tmp_path, code):
    """Runs code as a job would, with `cluster` and `folder` at hand, and returns what it leaves in `answer`."""
    script = "import json, pathlib; from clinray.pipelines.runtime.cluster import connected\n"
    script += f"with connected(folder := pathlib.Path({str(tmp_path)!r})) as cluster:\n"
    script += f"{indent(code, '    ')}\nprint(json.dumps(answer))"
    options = {"cwd": ROOT, "env": os.environ | cluster.environment, "timeout": PATIENCE}
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


@pytest.mark.skipif(torch.cuda.is_available(), reason="the declared GPU has to be one that torch cannot use")
def test_train_starts_from_no_workers_and_tries_the_gpu_that_can_be_added(launch, autoscaled, hospital, tmp_path):
    cluster = autoscaled({"cpu": ({"CPU": 2}, 1), "gpu": ({"CPU": 1, "GPU": 1}, 1)})
    assert asked(cluster, tmp_path, "answer = [cluster.cpus, cluster.gpus, cluster.threads_for(1)]") == [3, 1, 1]
    assert cluster.workers() == []

    options = ["--data", hospital, "--model", "tm-hgnn", *SMALL]
    printed = launch("train", *options, "--out", tmp_path / "fit", on=cluster).ends()
    assert WAITS in printed
    assert printed.count("Running on CPUs: on the node 127.0.0.1, ") == 1
    assert "gpu" in cluster.workers()
    assert pq.read_table(tmp_path / "fit/predictions.parquet").num_rows


def test_a_search_grows_the_cluster_to_its_full_size(launch, autoscaled, ward, tmp_path):
    cluster = autoscaled({"cpu": ({"CPU": 1}, 3)})
    options = ["--data", ward, "--space", "cascade", "--trials", "6", "--out", tmp_path / "search"]
    assert WAITS in launch("tune", *options, on=cluster).ends()
    assert cluster.workers() == ["cpu"] * 3
    assert pq.read_table(tmp_path / "search/trials.parquet")["trial"].to_pylist() == list(range(6))


def test_provenance_starts_from_no_workers_under_the_older_autoscaler(
    launch, autoscaled, clinray_without_ray, ward, tmp_path
):
    cluster = autoscaled({"cpu": ({"CPU": 2}, 1)}, version=1)
    assert WAITS in launch("provenance", "--data", ward, "--out", tmp_path / "traced", on=cluster).ends()
    assert cluster.workers() == ["cpu"]
    alone = clinray_without_ray("provenance", "--data", ward)
    assert pq.read_table(tmp_path / "traced/matches.parquet") == pq.read_table(alone / "matches.parquet")


def test_where_the_limit_is_unknown_nothing_is_refused_and_a_search_keeps_asking_for_more(autoscaled, tmp_path):
    cluster = autoscaled({"cpu": ({"CPU": 1}, 3)}, sidecar=True)
    assert asked(cluster, tmp_path, SEARCH_THAT_NEEDS_THREE_AT_ONCE) == {"at first": 1, "gpus": 0, "trials": 3}
    assert cluster.workers() == ["cpu"] * 3
