"""Job arrays on a real one-node Slurm, which these tests start on the loopback address."""

import getpass
import os
import shutil
import signal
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


def held(drawn, options="", **how):
    """A run whose job array is held in the queue."""
    words = command("extract", drawn / "photos", "--features", QUICK, "--slurm", 3, f"--sbatch=--hold {options}")
    run = subprocess.Popen(words, stderr=subprocess.PIPE, text=True, start_new_session=True, **how)
    return run, wait_for(lambda: output_of("squeue", "-h", "-o", "%F"))[0]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_cancels_the_job_even_after_sigusr1(slurm, drawn, number):
    run, job = held(drawn, "--quiet", preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
    run.send_signal(signal.SIGUSR1)
    time.sleep(0.3)
    os.killpg(run.pid, number)
    assert f"cancelled the Slurm job {job}" in run.communicate(timeout=60)[1]
    assert run.returncode == 128 + number and not output_of("squeue", "-h")


def test_the_users_options_win(slurm, drawn, monkeypatch):
    monkeypatch.setenv("SBATCH_TIMELIMIT", "9")
    Path("elsewhere").mkdir()
    run, job = held(drawn, f"--array=1-3%2 -c 2 --time=7 --chdir '{Path('elsewhere').absolute()}'")
    facts = output_of("scontrol", "show", "job", job)
    output_of("scontrol", "release", job)
    run.communicate(timeout=300)
    assert {"ArrayTaskThrottle=2", "CPUs/Task=2", "TimeLimit=00:07:00"} <= set(facts)
    assert run.returncode == 0 and Path("elsewhere/1.log").exists()


def test_only_extraction_asks_for_gpus(slurm, drawn):
    """The node has none, so Slurm rejects whatever asks for one."""
    options = (drawn / "photos", "--features", QUICK)
    evaluate = ("evaluate", *options, "--methods", "svm", "--repeats", 2, "--slurm", 1)
    gpus = "--sbatch=--gres gpu:a100:1 -G1 --gpus-per-node=1 --mem-per-gpu=1G --cpus-per-gpu 2"
    rejection = lupi(*evaluate, gpus, status=1).stderr.splitlines()[-1]
    assert "did not accept the job array to extract" in rejection and "gres" in rejection.lower()
    assert "again" not in rejection and not list(Path("cache").glob("slurm-*"))

    lupi("extract", *options)
    assert "evaluate: waiting for 1 of 1" in lupi(*evaluate, gpus).stderr


@pytest.mark.parametrize(
    ("options", "cause"), [("-a 0-7%2", "--array=1-2%N"), ("-J 'a b", "not closed"), ("-p gpu long", "'long'")]
)
def test_unclear_options_are_refused_before_anything_is_submitted(photos, options, cause):
    arguments = ("extract", photos, "--features", QUICK, "--slurm", 2, f"--sbatch={options}")
    assert cause in lupi(*arguments, status=2, env={**os.environ, "PATH": "/nowhere"}).stderr


def test_without_slurm_the_error_names_sbatch(photos):
    done = lupi(
        "extract", photos, "--features", QUICK, "--slurm", 2, status=1, env={**os.environ, "PATH": "/nowhere"}
    )
    assert "cannot run sbatch" in done.stderr
