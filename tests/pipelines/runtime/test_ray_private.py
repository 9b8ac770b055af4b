"""Ray promises nothing of what `ray_private` uses. When one of these fails, mend it before raising Ray's bound."""

import inspect
from pathlib import Path

import ray
from ray.train import WorkerGroupError

import clinray
from clinray.pipelines import QUIET
from clinray.pipelines.runtime import ray_private


def test_ray_init_still_takes_the_private_options(tmp_path):
    source = inspect.getsource(ray.init)
    assert all(f'"{name}"' in source for name in ray_private.embedded_options(tmp_path, "module"))
    worker = Path(ray.__file__).parent / "_private/workers/default_worker.py"
    assert "worker-preload-modules" in worker.read_text()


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
