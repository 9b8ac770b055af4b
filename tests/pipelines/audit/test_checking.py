"""The job with a model or a server. Two tests start Ray, one for each."""

import shutil
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pytest

import clinray
from clinray import cli
from clinray.auditing.checkers import DEFAULT_CHECKER, entailment
from clinray.auditing.checkers.server import KEY_VARIABLE, Server
from clinray.pipelines.audit import checking, job
from clinray.pipelines.runtime.cluster import Cluster
from clinray.pipelines.runtime.runner import Runner
from tests.chat_server import ChatServer, Reply, completion, verdict
from tests.tables import metrics, rows

KEY = "sk-SECRET"


@pytest.fixture(autouse=True)
def _one_node_of_32_cpus(monkeypatch):
    """For what runs in this process, where no Ray can be asked."""
    monkeypatch.setattr("clinray.pipelines.runtime.cluster._nodes", lambda: [{"Resources": {"CPU": 32}}])
    monkeypatch.setattr("torch.set_num_threads", lambda threads: None)


def checked(out):
    return [flag["summary_text"] for flag in rows(out, "flags") if flag["reason"] == "contradicted"]


def test_a_model_runs_on_actors(launch, ward, contrary, tmp_path):
    def has_an_actor():
        with suppress(psutil.Error):
            children = psutil.Process(running.process.pid).children(recursive=True)
            return any("MapWorker(Map(Actor))" in " ".join(child.cmdline()) for child in children)

    running = launch("audit", *ward.options, "--checker", contrary, "--out", out := tmp_path / "out")
    running.wait_until(has_an_actor)
    printed = running.ends()
    assert checked(out).count(ward.reworded) == 4
    assert metrics(out)["checker"]["questions"] >= 4
    assert not any(noise in printed for noise in ("Downloading", "core_worker", "Traceback"))


@pytest.mark.parametrize(
    ("checker", "gpus", "device", "expected"),
    [("model", 3, "auto", (3, 1, 1)), ("model", 3, "cpu", (8, 4, 0)), ("none", 3, "auto", (0, 1, 0))],
)
def test_a_model_gets_an_actor_for_each_gpu_or_shares_out_the_cpus(checker, gpus, device, expected):
    running = SimpleNamespace(runner=Runner(Cluster(cpus=32, gpus=gpus), None, [], print))
    runner, _, each = checking.arrange(running, checker, device, pieces=100)
    assert (runner.actors, runner.threads, each) == expected


@pytest.mark.parametrize("requests", [1, 7, 8, 9, 100])
def test_the_actors_share_the_bound_on_requests(requests):
    running = SimpleNamespace(runner=Runner(Cluster(cpus=6, gpus=0), None, [], print))
    runner, load, _ = checking.arrange(running, Server("http://127.0.0.1/v1", requests=requests), "auto", pieces=100)
    assert 0.8 * requests <= runner.actors * load().server.requests <= requests


def test_on_a_cluster_workers_load_a_copy_from_the_work_folder(audit, ward, contrary, tmp_path, monkeypatch):
    def auditor(*arguments, real=job.Auditor):
        shutil.rmtree(own)
        return real(*arguments)

    own = shutil.copytree(contrary, tmp_path / "drivers-own")
    monkeypatch.setattr(checking, "EMBEDDED", False)
    monkeypatch.setattr(job, "Auditor", auditor)
    assert checked(audit("--checker", own)).count(ward.reworded) == 4


def test_the_default_is_announced_and_never_done_without(ward, tmp_path, monkeypatch, capsys):
    """Tests are offline, so an empty cache is a download that fails."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    assert cli.main(["audit", *map(str, ward.options), "--out", str(tmp_path / "out")]) == 2
    announcement, failure = capsys.readouterr().err.splitlines()
    assert f"Downloading the checker {DEFAULT_CHECKER}" in announcement
    assert failure.startswith("clinray: ")
    assert "--checker" in failure
    assert not (tmp_path / "out").exists()


def test_a_model_that_is_damaged_or_fails_stops_the_job(audit, contrary, tmp_path, monkeypatch):
    def failing(self, pairs):
        raise RuntimeError(pairs)

    damaged = shutil.copytree(contrary, tmp_path / "damaged")
    (damaged / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(clinray.InputError, match="--checker"):
        audit("--checker", damaged)
    monkeypatch.setattr(entailment.Entailment, "check", failing)
    with pytest.raises(OSError, match=r"RuntimeError.*--checker") as failure:
        audit("--checker", contrary)
    assert "breathing" not in str(failure.value).casefold()


def test_a_servers_options_need_a_server():
    with pytest.raises(clinray.InputError, match="add --checker URL"):
        cli.parse(["audit", "--checker-model", "large"])


def test_a_job_that_a_server_stops_resumes_and_keeps_the_key_to_itself(launch, audit, ward, tmp_path, monkeypatch):
    def answer(asked):
        if failing and len(list(out.glob(".work/auditing/*/done.json"))) >= 2:
            return Reply(f"{KEY} {asked.evidence}", status=403)
        return verdict("contradicted", asked.evidence)

    def holds_the_key():
        files = [file for folder in (tmp_path, launch.folder) for file in folder.rglob("*") if file.is_file()]
        return [file for file in files if KEY.encode() in file.read_bytes()]

    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with ChatServer() as server:
        server.answer, failing, out = answer, True, tmp_path / "disturbed"
        options = ["--checker", server.url, "--out", out]
        running = launch("audit", *ward.options, *options, "--checker-requests", 2, keeping=[KEY_VARIABLE])
        first, *_, last = running.ends(2).splitlines()
        assert first.endswith(f"will be sent to the checker's server at {server.url}")
        assert last.startswith("clinray: the checker's server")
        assert (holds_the_key(), server.most_open <= 2, (out / "flags.parquet").exists()) == ([], True, False)

        failing, server.asked = False, []
        audit(*options, "--checker-requests", 1)
        resumed, server.asked = len(server.claims), []
        calm = audit("--checker", server.url)
        assert 2 * resumed == len(server.claims) == metrics(out)["checker"]["questions"]
    assert (rows(out, "flags"), checked(out).count(ward.reworded)) == (rows(calm, "flags"), 4)
    assert (holds_the_key(), server.keys) == ([], {f"Bearer {KEY}"})


def test_unusable_answers_are_reported_and_too_many_stop_the_job(audit, tmp_path, capsys):
    with ChatServer() as server:
        willing, options = server.answer, ["--checker", server.url, "--out", tmp_path / "out"]
        server.answer = lambda asked: completion("Certainly!")
        with pytest.raises((clinray.InputError, OSError), match=r"could not be used.*--checker"):
            audit(*options)
        checking._client.cache_clear()  # as a new job's actors have none
        server.answer, server.asked = lambda asked: completion("No.") if len(server.claims) == 1 else willing(asked), []
        out = audit(*options, "--checker-requests", 1)
    assert metrics(out)["checker"]["unusable"] == {"Not in the form that was asked for": 1}
    assert "left to the rules (not in the form that was asked for): 1" in capsys.readouterr().out
