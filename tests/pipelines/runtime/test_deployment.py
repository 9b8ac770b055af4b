"""The cluster files, what is uploaded with the code, shared storage, and an S3-compatible store."""

import json
import re
import shutil
import socket
import subprocess
import time
import zipfile
from contextlib import ExitStack, suppress

import pyarrow.fs as pafs
import pyarrow.parquet as pq
import pytest
import yaml

from clinray.errors import InputError
from clinray.pipelines import QUIET
from clinray.pipelines.runtime import cluster as runtime
from clinray.pipelines.runtime import folder
from clinray.records.files.storage import Location
from tests.pipelines.conftest import ROOT

SETUPS = ("head_setup_commands", "worker_setup_commands")


def cluster_file(name="cluster.yaml"):
    from ray.autoscaler._private.util import prepare_config, validate_config

    validate_config(config := prepare_config(yaml.safe_load((ROOT / name).read_text())))
    return config


def grants(role):
    """The statements of cluster-roles.yaml that apply to a role."""
    resources = yaml.safe_load((ROOT / "cluster-roles.yaml").read_text())["Resources"]
    assert set(resources[role]["Properties"]) == {"AssumeRolePolicyDocument"}
    policies = [each["Properties"] for each in resources.values() if each["Type"] == "AWS::IAM::ManagedPolicy"]
    return [s for policy in policies if {"Ref": role} in policy["Roles"] for s in policy["PolicyDocument"]["Statement"]]


@pytest.mark.parametrize("name", ["cluster.yaml", "cluster-local.yaml"])
def test_a_cluster_file_opens_nothing_and_gives_workers_the_heads_versions(name):
    config = cluster_file(name)
    assert not re.search(r"0\.0\.0\.0|ray-wheels/latest", json.dumps(config))
    assert (config["auth_mode"], set(config["file_mounts"])) == ("token", {"~/dist", "~/jobs"})
    [versions], head, worker = (config[key] for key in ("cluster_synced_files", *SETUPS))
    assert head[-1].endswith(f"pip freeze --exclude clinray > {versions}")
    installs = [command for command in worker if "pip install" in command]
    assert f"-r {versions}" in installs[0]
    assert all("--no-deps" in command for command in installs)  # Nothing is resolved afresh.
    for commands in (head, worker):
        assert f"RAY_USAGE_STATS_REPORT_URL={QUIET['RAY_USAGE_STATS_REPORT_URL']}" in " ".join(commands)
    for command in head + worker + config["head_start_ray_commands"] + config["worker_start_ray_commands"]:
        assert subprocess.run(["bash", "-n", "-c", command]).returncode == 0, command


def test_aws_nodes_are_private_scale_from_none_and_have_their_own_roles():
    config = cluster_file()
    nodes = config["available_node_types"]
    assert all(node["node_config"]["SecurityGroupIds"] for node in nodes.values())  # or Ray opens SSH to the world
    assert config["provider"]["use_internal_ips"]
    assert nodes[config["head_node_type"]]["resources"] == {"CPU": 0}
    assert all(nodes[name]["min_workers"] == 0 < nodes[name]["max_workers"] for name in ("cpu", "gpu"))
    template = yaml.safe_load((ROOT / "cluster-roles.yaml").read_text())
    assert template["Parameters"]["ClusterName"]["Default"] == config["cluster_name"]
    for name, role in {"head": "Head", "cpu": "Worker", "gpu": "Worker"}.items():
        profile = template["Resources"][f"{role}Profile"]["Properties"]
        made = profile["InstanceProfileName"]["Fn::Sub"].replace("${ClusterName}", config["cluster_name"])
        assert nodes[name]["node_config"]["IamInstanceProfile"]["Arn"].endswith(f":instance-profile/{made}")
        assert profile["Roles"] == [{"Ref": role}]


@pytest.mark.parametrize("role", ["Head", "Worker"])
def test_a_role_reads_the_data_bucket_and_cannot_change_it(role):
    statements = [statement for statement in grants(role) if "DataBucket" in json.dumps(statement)]
    assert {action for statement in statements for action in statement["Action"]} == {"s3:ListBucket", "s3:GetObject"}
    for statement in grants(role):
        assert "*" not in "".join(statement["Action"])
        assert "*" not in statement["Resource"] or all(":Describe" in action for action in statement["Action"])


def test_only_the_head_starts_and_ends_instances_and_only_those_that_ray_tags_as_its_own():
    from ray.autoscaler.tags import TAG_RAY_CLUSTER_NAME

    assert all(action.startswith("s3:") for statement in grants("Worker") for action in statement["Action"])
    on_instances = [statement for statement in grants("Head") if ":instance/" in json.dumps(statement["Resource"])]
    for action, key in {"ec2:RunInstances": "RequestTag", "ec2:TerminateInstances": "ResourceTag"}.items():
        [condition] = [statement["Condition"] for statement in on_instances if action in statement["Action"]]
        assert condition == {"StringEquals": {f"aws:{key}/{TAG_RAY_CLUSTER_NAME}": {"Ref": "ClusterName"}}}
    assert not cluster_file()["provider"]["cache_stopped_nodes"]  # or it would need to stop and restart them too
    [passing] = [statement for statement in grants("Head") if "iam:PassRole" in statement["Action"]]
    assert passing["Resource"] == [{"Fn::GetAtt": ["Worker", "Arn"]}]


def test_only_code_is_uploaded_with_a_job(tmp_path):
    from ray._private.runtime_env.packaging import create_package

    (checkout := tmp_path / "checkout").mkdir()
    for name in (".rayignore", ".gitignore"):
        shutil.copy(ROOT / name, checkout)
    code = ["clinray/cli.py", "clinray/report/templates/page.html", "jobs/train.py", "tune_spaces/a.yaml", "space.yaml"]
    private = [
        "runs/a/config.yaml",
        "data/a.csv",
        "export/a.txt",
        "letters.docx",
        ".env",
        "jobs/a.csv.gz",
        "out/best.yaml",
    ]
    for name in code + private:
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).write_text("x")
    create_package(str(checkout), tmp_path / "upload.zip", include_gitignore=True)
    assert {name for name in zipfile.ZipFile(tmp_path / "upload.zip").namelist() if name[-1] != "/"} == set(code)


def test_a_path_that_a_node_lacks_is_reported(tmp_path, monkeypatch):
    monkeypatch.setattr(runtime.ray.util, "get_node_ip_address", lambda: "127.0.0.1")
    with pytest.raises(InputError, match=r"elsewhere is not there on the node 127\.0\.0\.1"):
        runtime.require_visible([Location.of(tmp_path), Location.of(tmp_path / "elsewhere")])


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """SeaweedFS on loopback. Gives the URI of a path in its one bucket."""
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS's weed is not on PATH")
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(8)]
        ports = [listener.getsockname()[1] for listener in sockets]
    names = [f"-{server}.port{kind}" for server in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    home = tmp_path_factory.mktemp("store")
    identity = {"name": "test", "credentials": [{"accessKey": "key", "secretKey": "hunter2"}], "actions": ["Admin"]}
    (home / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = [
        "weed",
        "server",
        f"-dir={home}",
        "-ip=127.0.0.1",
        "-master.telemetry=false",
        "-master.volumeSizeLimitMB=64",
    ]
    command += ["-volume.max=100", "-s3", f"-s3.config={home / 's3.json'}", "-s3.port.iceberg=0"]
    with pytest.MonkeyPatch.context() as patch, (home / "log").open("w") as log:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        server = subprocess.Popen([*command, *map("{}={}".format, names, ports)], cwd=home, stdout=log, stderr=log)
        try:
            query = f"?endpoint_override=127.0.0.1:{ports[0]}&scheme=http&region=us-east-1"
            admin, _ = pafs.FileSystem.from_uri(f"s3://key:hunter2@ward{query}&allow_bucket_creation=true")
            for _ in range(120):
                with suppress(OSError):
                    admin.create_dir("ward")
                    admin.open_output_stream("ward/ready").close()
                    break
                time.sleep(0.5)
            yield lambda path: f"s3://key:hunter2@ward/{path}{query}"
        finally:
            server.kill()
            server.wait()


def test_train_and_predict_read_and_write_an_object_store(launch, clinray_without_ray, store, hospital):
    Location.of(hospital).copy(Location.of(store("data")))
    options = ["--data", store("data"), "--model", "tm-hgnn", "--set", "epochs=2", "--set", "word2vec_words=1"]
    printed = launch("train", *options, "--out", store("run")).ends()
    assert "Results: s3://ward/run" in printed
    assert b"hunter2" not in printed.encode() + (launch.folder / "runs/mlflow.db").read_bytes()
    out = Location.of(store("run"))
    assert {child.name for child in out.children()} >= {"model", "report.html", "metrics.json", "predictions.parquet"}
    assert [file.path for file in out.files() if "/.work/" in file.path] == []

    clinray_without_ray("predict", "--model", store("run/model"), "--data", store("data"), "--out", store("scores"))
    again = pq.read_table(store("scores/predictions.parquet")).to_pandas().set_index("stay_id")
    tested = pq.read_table(store("run/predictions.parquet")).to_pandas().query("model == 'tm-hgnn'")
    assert again.probability[tested.stay_id].tolist() == pytest.approx(tested.probability.tolist(), abs=1e-6)


def test_a_folder_that_an_object_store_keeps_when_emptied_is_not_taken_for_a_file(store):
    data = Location.of(store("emptied"))
    for name in ("notes.csv", "old/2019/notes.csv"):
        (data / name).write_bytes(b"text")
    (data / "old").remove()
    assert [file.name for file in data.files()] == ["notes.csv"]


def test_an_object_stores_folder_has_one_job_at_a_time_but_is_not_held_by_a_dead_one(store, monkeypatch):
    monkeypatch.setattr(folder, "_LEASE_SECONDS", 0.5)
    out = Location.of(store("contested"))
    with (
        folder.Folder(out, "key").claimed(),
        pytest.raises(InputError, match="another job"),
        folder.Folder(out, "key").claimed(),
    ):
        pass
    (out / ".lock").write_bytes(b"left by a killed job")
    with folder.Folder(out, "key").claimed() as record:
        assert record["resumed"]
