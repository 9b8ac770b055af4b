"""What a cluster can grow to, and which GPUs count."""

import math
import os
import subprocess
import sys

import pytest
import torch

from clinray.errors import InputError
from clinray.pipelines.runtime import cluster as runtime
from clinray.pipelines.runtime.capacity import Growth, gpu_fault
from tests.pipelines.conftest import PATIENCE, ROOT


def config(overall, *types):
    return {"max_workers": overall, "types": [{"resources": each, "max_workers": most} for each, most in types]}


@pytest.mark.parametrize(
    ("given", "growth"),
    [
        ({}, Growth()),
        (None, Growth(known_at=math.inf)),
        (config(10, ({"CPU": 0}, 0), ({"CPU": 16}, 8), ({"CPU": 8, "GPU": 1}, 2)), Growth(144, 2, (16, 8))),
        (config(1, ({"CPU": 16}, 8), ({"CPU": 8, "GPU": 4}, 2)), Growth(16, 4, (16, 8))),
        (config(5, ({"CPU": 2}, 5), ({"CPU": 1, "GPU": 1}, 0)), Growth(10, 0, (2,))),
        (config(3, ({}, 3)), Growth(known_at=3)),
        (config(-1, ({"CPU": 4}, 2), ({"CPU": 2}, 1)), Growth(10, 0, (4, 2))),
        (config(-1, ({"CPU": 4}, -1)), Growth(4, 0, (4,), known_at=math.inf)),
    ],
)
def test_growth(given, growth):
    assert Growth.of(given) == growth


def test_machines_that_declare_nothing_are_refused_nothing_until_all_have_joined(monkeypatch):
    nodes = [{"Alive": True, "NodeID": "head", "Resources": {"CPU": 4}}]
    monkeypatch.setattr(runtime.ray, "nodes", lambda: nodes)
    monkeypatch.setattr(runtime.ray, "cluster_resources", lambda: {"CPU": 4 * len(nodes)})
    cluster = runtime.Cluster(4, 0, Growth(known_at=1))
    assert (cluster.gpus_for("auto", workers=9), cluster.at_once(0)) == (0, 6)
    nodes.append(nodes[0] | {"NodeID": "worker"})
    assert (cluster.cpus, cluster.at_once(0)) == (8, 8)
    with pytest.raises(InputError, match="needs 9 CPUs, and the cluster can have at most 8"):
        cluster.gpus_for("auto", workers=9)
    with pytest.raises(InputError, match="needs 1 GPU, and the cluster can have at most 0"):
        cluster.gpus_for("gpu")


def test_apples_gpu_does_not_count(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert gpu_fault() == "Apple's GPU has no CUDA"


@pytest.mark.parametrize(
    ("error", "fault"),
    [
        (
            "The NVIDIA driver on your system is too old (found version 11040). Please update your GPU driver",
            "(The NVIDIA driver on your system is too old (found version 11040))",
        ),
        (
            "CUDA error: no kernel image is available for execution on the device\nCUDA kernel errors might be",
            "(CUDA error: no kernel image is available for execution on the device)",
        ),
        ("CUDA error: out of memory", ""),
        ("CUDA error: CUDA-capable device(s) is/are busy or unavailable", ""),
        (None, ""),
    ],
)
def test_a_gpu_counts_if_torch_computes_on_it_or_finds_it_busy(monkeypatch, error, fault):
    def ones(size, device):
        assert device == "cuda"
        if error:
            raise RuntimeError(error)
        return torch.zeros(size)

    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch, "ones", ones)
    assert gpu_fault() == (fault and f"torch {torch.__version__} cannot use the GPU {fault}")


def test_with_no_gpu_in_sight_none_is_tried(monkeypatch):
    monkeypatch.setattr(runtime.ray, "nodes", lambda: [{"Alive": True, "NodeID": "head", "Resources": {"CPU": 2}}])
    monkeypatch.setattr(runtime.ray, "cluster_resources", lambda: {"CPU": 2})
    monkeypatch.setattr(runtime, "_try_gpu", None)
    assert runtime.Cluster(2, 0, Growth()).gpus_for("auto") == 0


ON_A_LAPTOP = """
import pathlib, sys, tempfile
from clinray.errors import InputError
from clinray.pipelines.runtime.cluster import connected, ray

with tempfile.TemporaryDirectory() as scratch, connected(pathlib.Path(scratch)) as cluster:
    print(ray.cluster_resources()["GPU"], cluster.gpus, cluster.gpus_for("auto"), "torch" in sys.modules)
    try:
        cluster.check("gpu")
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(torch.cuda.is_available(), reason="Ray's GPU has to be one that torch cannot use")
def test_a_gpu_that_ray_reports_and_torch_cannot_use_is_passed_over_or_refused_in_a_line():
    environment = os.environ | {"RAY_OVERRIDE_RESOURCES": '{"GPU": 1}'}
    options = {"cwd": ROOT, "env": environment, "capture_output": True, "text": True, "timeout": PATIENCE}
    done = subprocess.run([sys.executable, "-c", ON_A_LAPTOP], **options)
    refusal = f"--device gpu cannot be used: {gpu_fault()}; leave out --device gpu"
    assert done.stdout.splitlines() == ["1.0 0 0 False", refusal], done.stderr
    assert f"Running on CPUs: {gpu_fault()}\n" in done.stderr
