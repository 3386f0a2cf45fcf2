"""Job arrays on a real one-node Slurm, which these tests start on the loopback address."""

import getpass
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

from tests.support import QUICK, command, lupi, results, summary

CONFIGURATION = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=node Default=YES
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def output_of(*words):
    return subprocess.run(words, capture_output=True, text=True, timeout=60).stdout.split()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return value


@pytest.fixture
def slurm(monkeypatch):
    daemons = [shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") for name in ("slurmctld", "slurmd")]
    if not all(daemons) or os.geteuid() != 0:
        pytest.skip("needs Slurm, and root to start it")
    folder = Path("slurm").absolute()
    folder.mkdir()
    facts = {"host": socket.gethostname().split(".")[0], "user": getpass.getuser(), "folder": folder}
    (folder / "slurm.conf").write_text(CONFIGURATION.format(ports=(free_port(), free_port()), **facts))
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    running = [subprocess.Popen([daemons[0], "-D"]), subprocess.Popen([daemons[1], "-D", "-N", "node"])]
    try:
        wait_for(lambda: output_of("sinfo", "-h", "-o", "%T") == ["idle"])
        yield
    finally:
        for daemon in running:
            daemon.kill()
            daemon.wait()


def test_a_cancelled_task_is_redone_alone_and_changes_no_result(slurm, drawn):
    options = ("run", drawn / "photos", "--paired", drawn / "boxes", "--features", QUICK, "--repeats", 4)
    options += ("--methods", "svm,auto", "--train-per-class", 3)
    spread = (*options, "--slurm", 4, "--cache", "a cache; shared", "-o", "spread")
    first = subprocess.Popen(
        command(*spread, "--sbatch", "--hold --job-name='my run'"), stderr=subprocess.PIPE, text=True
    )
    job = wait_for(lambda: output_of("squeue", "-h", "--name", "my run", "-o", "%F"))[0]
    output_of("scancel", f"{job}_3")
    output_of("scontrol", "release", job)
    assert "1 of 4 Slurm tasks did not finish (3)" in first.communicate(timeout=300)[1] and first.returncode == 1

    second = lupi(*spread).stderr
    assert "extract: waiting for 1 of 4" in second and "evaluate: waiting for 4 of 4" in second
    assert summary("spread")["extracted"] > 0 and summary("spread")["cached"] > 0
    assert "Slurm" not in lupi(*spread).stderr
    lupi(*options, "-o", "alone")
    assert results("spread") == results("alone")
    assert Path("spread/predictions.csv").read_text() == Path("alone/predictions.csv").read_text()


def test_without_slurm_the_error_names_sbatch(photos):
    done = lupi(
        "extract", photos, "--features", QUICK, "--slurm", 2, status=1, env={**os.environ, "PATH": "/nowhere"}
    )
    assert "cannot run sbatch" in done.stderr
