"""Ray promises nothing of what `ray_private` uses. When one of these fails, mend it before raising Ray's bound."""

import inspect
import os
import subprocess
import sys
from pathlib import Path

import pytest
import ray
import yaml
from ray.train import WorkerGroupError

import clinray
from clinray.pipelines import QUIET
from clinray.pipelines.runtime import ray_private
from tests.pipelines.conftest import ROOT


def test_ray_init_still_takes_the_private_options(tmp_path):
    source = inspect.getsource(ray.init)
    assert all(f'"{name}"' in source for name in ray_private.embedded_options(tmp_path, "module"))
    worker = Path(ray.__file__).parent / "_private/workers/default_worker.py"
    assert "worker-preload-modules" in worker.read_text()


def test_the_head_still_has_its_resource_and_starts_its_monitor_with_these_arguments():
    from ray._common.constants import HEAD_NODE_RESOURCE_NAME
    from ray._private import node, services

    assert ray_private.HEAD == HEAD_NODE_RESOURCE_NAME
    source = inspect.getsource(services.start_monitor)
    assert all(part in source for part in ('"monitor.py"', '"--logs-dir={logs_dir}"', '"--autoscaling-config="'))
    assert "self._logs_dir" in inspect.getsource(node.Node.start_monitor)
    assert "return self._logs_dir" in inspect.getsource(node.Node.get_logs_dir_path)
    assert hasattr(ray._private.worker, "_global_node")


@pytest.mark.parametrize(
    ("named", "found"),
    [
        ("~/cluster.yaml", {"max_workers": 1, "types": [{"resources": {}, "max_workers": 1}]}),
        ("cluster.yaml", {"max_workers": 1, "types": [{"resources": {}, "max_workers": 1}]}),
        ("deleted.yaml", None),
        (None, {}),
    ],
)
def test_the_autoscalers_file_is_found_by_its_own_heads_monitor(tmp_path, named, found):
    (tmp_path / "cluster.yaml").write_text((ROOT / "cluster-local.yaml").read_text())
    (tmp_path / "monitor.py").write_text("print(flush=True); open(0).read()")
    command = [sys.executable, tmp_path / "monitor.py", f"--logs-dir={tmp_path}"]
    command += [f"--autoscaling-config={named}"] if named else []
    options = {"cwd": tmp_path if named == "cluster.yaml" else ROOT, "env": os.environ | {"HOME": str(tmp_path)}}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as monitor:
        monitor.stdout.readline()
        assert ray_private.config_of_monitor(str(tmp_path)) == found
        assert ray_private.config_of_monitor(str(tmp_path / "another head")) is None


def test_limits_that_a_file_leaves_out_are_the_autoscalers_defaults():
    config = yaml.safe_load((ROOT / "cluster.yaml").read_text())
    del config["available_node_types"]["cpu"]["max_workers"]
    assert [kind["max_workers"] for kind in ray_private.limits_in(config)["types"]] == [0, 10, 2]


def test_limits_that_a_platform_publishes_are_read(monkeypatch):
    from ray.core.generated.autoscaler_pb2 import ClusterConfig

    published = ClusterConfig(node_group_configs=[{"resources": {"CPU": 4}, "max_count": 3}])
    monkeypatch.setattr(ray._private.state.state, "get_cluster_config", lambda: published)
    assert ray_private.autoscaler_config()["types"] == [{"resources": {"CPU": 4}, "max_workers": 3}]


def test_a_failed_workers_own_error_is_found():
    from ray.train.v2._internal.exceptions import UserExceptionWithTraceback

    error = clinray.InputError("the cause")
    failure = WorkerGroupError("failed", {0: UserExceptionWithTraceback(error, "traceback")})
    assert ray_private.worker_errors(failure) == [error]


def test_the_trainer_can_go_without_a_backend():
    parameters = inspect.signature(ray_private.data_parallel_trainer()).parameters
    assert {"train_loop_config", "scaling_config", "run_config"} <= set(parameters)
    assert parameters["backend_config"].default is None


def test_ray_still_reads_the_variables_that_keep_it_quiet():
    code = "".join(file.read_text("utf-8") for file in Path(ray.__file__).parent.rglob("*.py"))
    private = ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "RAY_API_SERVER_ADDRESS", "ray_bootstrap_config.yaml"]
    names = [name for name in QUIET if name.startswith(("RAY_", "TUNE_"))]
    assert [name for name in [*names, *private, "working_dir_files"] if name not in code] == []
