"""`ray up`, `ray job submit` and `ray down` with cluster-local.yaml, over SSH.

Those commands run `ray stop`, which ends every Ray that it can see. So each machine here, the user's desk included,
has its own network, process ids, mounts and name, and their one network has no way out.
"""

import os
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest
import yaml

from tests.pipelines.conftest import PATIENCE, ROOT

ADDRESSES = {"desk": "192.0.2.1", "head": "192.0.2.2", "worker": "192.0.2.3"}
NAMESPACES = ["net", "pid", "mnt", "uts"]
UNSHARE = ["unshare", "--net", "--pid", "--mount", "--uts", "--fork", "--kill-child", "--mount-proc"]
HOME = "/tmp/home"  # in each machine's own /tmp
ENVIRONMENT = {"PATH": f"{Path(sys.executable).parent}:/usr/sbin:/usr/bin:/sbin:/bin", "HOME": HOME, "LANG": "C.UTF-8"}

# A machine's first process. It ends when its input closes, even if the tests are killed, and all the others with it.
BOOT = """
set -e
name=$1 disk=$2; shift 2
hostname "$name"
ip link set lo up
for file in passwd hosts resolv.conf; do mount --bind "$disk/$file" "/etc/$file"; done
for kept; do mkdir -p "$disk$kept"; mount --bind "$kept" "$disk$kept"; done
mount --rbind "$disk/tmp" /tmp
mount -t tmpfs tmpfs /dev/shm
mount -t tmpfs -o mode=755 tmpfs /run
mkdir /run/sshd
echo ready
read -r
"""
SSHD = """
HostKey {key}
AuthorizedKeysFile {key}.pub
PermitRootLogin prohibit-password
PasswordAuthentication no
StrictModes no
UseDNS no
"""


class Machine:
    def __init__(self, name, disk, shared):
        self.name, self.home = name, disk / HOME.lstrip("/")
        self.home.mkdir(parents=True)
        (disk / "passwd").write_text(f"clinray:*:0:0::{HOME}:/bin/bash\n{Path('/etc/passwd').read_text()}")
        (disk / "hosts").write_text(f"127.0.0.1 localhost\n127.0.1.1 {name}\n")  # as Debian and Ubuntu have it
        (disk / "resolv.conf").write_text("nameserver 127.0.0.1\n")
        kept = [path for path in (Path(sys.base_prefix), Path(sys.prefix), ROOT, shared) if path.is_relative_to("/tmp")]
        command = [*UNSHARE, "bash", "-c", BOOT, "boot", name, disk, *kept]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=ENVIRONMENT)
        assert self.process.stdout.readline() == b"ready\n"
        [self.first] = psutil.Process(self.process.pid).children()

    def run(self, command):
        enter = ["nsenter", f"--target={self.first.pid}", "--net", "--pid", "--mount", "--uts"]
        with (log := self.home / "last.log").open("w") as stream:  # A daemon would hold a pipe open.
            options = {"stdin": subprocess.DEVNULL, "stdout": stream, "stderr": stream, "timeout": PATIENCE}
            done = subprocess.run([*enter, "bash", "-c", f"cd; {command}"], env=ENVIRONMENT, **options)
        assert done.returncode == 0, f"on the {self.name}: {command}\n{log.read_text()}"
        return log.read_text()

    def programs(self):
        return set(self.run("cat /proc/[0-9]*/comm 2>/dev/null; true").split())

    def close(self):
        self.process.communicate(timeout=PATIENCE)


def check_isolation(machines):
    for kind in NAMESPACES:
        seen = [machine.run(f"readlink /proc/self/ns/{kind}").strip() for machine in machines]
        assert len({str(Path("/proc/self/ns", kind).readlink()), *seen}) == len(machines) + 1
    for machine in machines:
        assert machine.programs() <= {"bash", "cat", "sshd"}
        assert machine.run("ip route").split()[0::9] == ["192.0.2.0/24"]
        assert machine.run("ls -A /tmp/ray /dev/shm 2>/dev/null | grep -v : ; true").strip() == ""
    desk, *hosts = machines
    for host in hosts:  # A command that comes by SSH is just as confined.
        ssh = f"ssh -q -i key -o StrictHostKeyChecking=no clinray@{ADDRESSES[host.name]}"
        links = f"readlink {' '.join(f'/proc/self/ns/{kind}' for kind in NAMESPACES)}"
        assert desk.run(f"{ssh} {links}") == host.run(links)


@pytest.fixture
def machines(tmp_path):
    """The desk, the head and a worker, which share the folder `shared`."""
    tools = ["sshd", "ssh", "ssh-keygen", "rsync", "ip", "unshare", "nsenter"]
    if sys.platform != "linux" or os.geteuid() or not all(shutil.which(t, path=ENVIRONMENT["PATH"]) for t in tools):
        pytest.skip(f"this needs Linux, root, {', '.join(tools)}")
    trial = [*UNSHARE, "ip", "link", "add", "one", "type", "veth", "peer", "name", "other"]
    if subprocess.run(trial, env=ENVIRONMENT, capture_output=True).returncode:
        pytest.skip("namespaces cannot be made here")
    (shared := tmp_path / "shared").mkdir()
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key := shared / "key"], check=True)
    (shared / "sshd_config").write_text(SSHD.format(key=key))
    with ExitStack() as stack:
        made = []
        for name in ADDRESSES:
            made.append(Machine(name, tmp_path / name, shared))
            stack.callback(made[-1].close)
        desk, *hosts = made
        shutil.copy(key, desk.home)
        desk.run(f"ip link add lan type bridge && ip address add {ADDRESSES['desk']}/24 dev lan && ip link set lan up")
        for host in hosts:
            cable = f"ip link add {host.name} type veth peer name eth0 netns {host.first.pid}"
            subprocess.run(["nsenter", f"--target={desk.first.pid}", "--net", *cable.split()], env=ENVIRONMENT)
            desk.run(f"ip link set {host.name} master lan up")
            host.run(f"ip address add {ADDRESSES[host.name]}/24 dev eth0 && ip link set eth0 up")
            host.run(f'"$(command -v sshd)" -f {shared}/sshd_config')
            # With one CPU each, two workers need both machines.
            (host.home / ".bashrc").write_text(
                f'export RAY_OVERRIDE_RESOURCES=\'{{"CPU": 1, "GPU": 0}}\' PYTHONPATH={shlex.quote(str(ROOT))}\n'
            )
        check_isolation(made)
        yield made


def filled_in(shared):
    """cluster-local.yaml, with this environment in place of the one that it would install."""
    text = (ROOT / "cluster-local.yaml").read_text()
    values = {"head-address": ADDRESSES["head"], "worker-addresses": ADDRESSES["worker"], "user": "clinray"}
    for name, value in (values | {"key-file": "~/key", "shared-folder": str(shared)}).items():
        text = text.replace(f"REPLACE-{name}", value)
    config = yaml.safe_load(text)
    for part in ("setup_commands", "head_setup_commands", "worker_setup_commands"):
        config[part] = [
            f"ln -sfn {shlex.quote(sys.prefix)} ~/clinray-env" if " -m venv " in command else command
            for command in config[part]
            if "pip install" not in command
        ]
    assert "REPLACE" not in yaml.safe_dump(config)
    return yaml.safe_dump(config)


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.5)


def test_ray_up_then_a_fit_across_two_machines_then_ray_down(machines, hospital, tmp_path):
    (desk, head, worker), shared = machines, tmp_path / "shared"
    shutil.copytree(hospital, shared / "hospital")
    shutil.copytree(ROOT / "jobs", desk.home / "jobs")
    (desk.home / "jobs/notes.csv").write_text("left here by mistake")
    (desk.home / "dist").mkdir()
    (desk.home / "cluster-local.yaml").write_text(filled_in(shared))

    desk.run("ray up --yes --disable-usage-stats cluster-local.yaml")
    # The worker has not joined yet, so the job cannot know that there will be two CPUs.
    job = f"python jobs/train.py --data {shared}/hospital --out {shared}/fit --model tm-hgnn --workers 2"
    job += " --set epochs=2 --set hidden=16 --set word2vec_words=1"
    printed = desk.run(f"ray exec cluster-local.yaml {shlex.quote(f'ray job submit -- {job}')}")
    assert f"Results: {shared}/fit" in printed
    assert pq.read_table(shared / "fit/predictions.parquet").num_rows
    assert (head.home / "mlflow.db").exists()
    assert "raylet" in head.programs() & worker.programs()
    assert "\nray==" in (worker.home / "clinray-versions.txt").read_text()
    assert not (head.home / "jobs/notes.csv").exists()

    desk.run("ray down --yes cluster-local.yaml")
    eventually(lambda: not {"raylet", "gcs_server"} & (head.programs() | worker.programs()))
