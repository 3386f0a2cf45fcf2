"""An output folder holds one whole run, and no model is lost."""

import hashlib
import json
import os
import random
import resource
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from tests.support import blobs, command, lupi, summary, write, write_table

QUICKLY = ("--methods", "svm", "--repeats", 2)


@pytest.fixture(autouse=True)
def tables(scratch):
    """Two experiments whose files all differ."""
    write_table("two.npz", *blobs(0, classes=2))
    write_table("three.npz", *blobs(1, classes=3))


def contents(folder):
    """Every visible file but experiment.toml, which names the folder."""
    files = {path.relative_to(folder): path for path in Path(folder).rglob("*") if path.is_file()}
    return {
        str(name): hashlib.sha256(path.read_bytes()).hexdigest()
        for name, path in files.items()
        if not str(name).startswith((".", "experiment"))
    }


def whole_runs():
    for name in ("two", "three"):
        lupi("run", f"{name}.npz", *QUICKLY, "-o", name)
    return {name: contents(name) for name in ("two", "three")}


def start(*arguments):
    return subprocess.Popen(command(*arguments), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def test_a_stage_without_a_model_sets_the_old_one_aside_for_good():
    models = []
    for number, name in enumerate(("two.npz", "three.npz"), 1):
        lupi("train", name, "-o", "out")
        models.append(Path("out/model.lupi").read_bytes())
        assert (
            f"set aside as model.earlier-{number}.lupi"
            in lupi("evaluate", name, "--repeats", 2, "-o", "out").stderr
        )
        assert not Path("out/model.lupi").exists() and "model" not in summary("out")
    lupi("run", "two.npz", "--seed", 1, "-o", "out")
    assert [Path(f"out/model.earlier-{number}.lupi").read_bytes() for number in (1, 2)] == models


def test_the_same_run_keeps_its_model_and_lists_its_methods():
    lupi("train", "two.npz", "--force", "-o", "out")
    before = contents("out")
    for arguments in [("extract", "two.npz"), ("evaluate", "out/experiment.toml"), ("evaluate", "two.npz")]:
        lupi(*arguments, "-o", "out")
        assert contents("out") == before
        recorded = Path("out/experiment.toml").read_text()
        assert 'methods = "svm,auto"' in recorded and "force =" not in recorded


def test_the_default_methods_do_not_depend_on_the_threads():
    """At this many repeats, lmibpi's estimate is near the limit for one thread or for two."""
    write_table("wide.npz", *blobs(0, per_class=300, width=30))
    for repeats in (2**power for power in range(6, 13)):
        left_out = []
        for threads in (1, 2):
            options = ("--repeats", repeats, "--threads", threads, "--shard", "1000000/1000000")
            said = lupi("evaluate", "wide.npz", "--paired", "wide.npz", *options).stderr
            left_out.append([line for line in said.splitlines() if "is left out" in line])
        assert left_out[0] == left_out[1]
        if left_out[0]:
            return
    pytest.fail("no method was ever left out")


def test_a_folder_with_the_first_form_of_record_is_taken_over():
    lupi("run", "two.npz", *QUICKLY, "-o", "out")
    record = json.loads(Path("out/.lupi-run.json").read_text())
    write("out/.lupi-run.json", json.dumps({"version": 1, "run": "0" * 32, "files": record["files"]}))
    lupi("run", "three.npz", *QUICKLY, "-o", "out")
    assert contents("out") == whole_runs()["three"]


def test_runs_at_the_same_time_leave_one_whole_run():
    expected = whole_runs()
    for attempt in range(5):
        processes = [start("run", f"{name}.npz", *QUICKLY, "-o", f"out{attempt}") for name in 2 * list(expected)]
        assert [process.wait() for process in processes] == [0] * 4
        assert contents(f"out{attempt}") in expected.values()


@pytest.mark.parametrize("limit", [1100, 3000, 9000])
def test_a_full_disk_leaves_the_old_run(limit):
    expected = whole_runs()

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    assert "cannot write" in lupi("run", "three.npz", *QUICKLY, "-o", "two", preexec_fn=fill, status=1).stderr
    assert contents("two") == expected["two"] and not Path("two/.lupi-staging").exists()


def kill_while_writing(phase, rng):
    """New files are staged; the old ones are removed, starting with the summary; then the model is replaced."""
    old_model = Path("out/model.lupi").stat().st_ino
    has_begun, longest_wait = [
        (Path("out/.lupi-staging").exists, 0.01),
        (lambda: not Path("out/summary.json").exists(), 0.001),
        (lambda: Path("out/model.lupi").stat().st_ino != old_model, 0.0001),
    ][phase]
    process = start("run", "three.npz", *QUICKLY, "-o", "out")
    while process.poll() is None and not has_begun():
        pass
    deadline = time.perf_counter() + rng.uniform(0, longest_wait)
    while time.perf_counter() < deadline:
        pass
    process.kill()
    process.wait()


def test_a_kill_while_files_are_written_leaves_one_whole_model():
    """LUPI_TEST_KILLS sets how many. One that comes too late does not count."""
    expected = whole_runs()
    kills = int(os.environ.get("LUPI_TEST_KILLS", 9))
    rng = random.Random(0)
    outcomes = Counter()
    for attempt in range(10 * kills):
        lupi("run", "two.npz", *QUICKLY, "-o", "out")
        assert contents("out") == expected["two"]
        kill_while_writing(attempt % 3, rng)

        left = contents("out")
        (name,) = [name for name, files in expected.items() if files["model.lupi"] == left["model.lupi"]]
        assert left.items() <= expected[name].items()
        assert "summary.json" not in left or left == expected[name]
        outcomes[name, left == expected[name]] += Path("out/.lupi-staging").exists()
        if outcomes.total() == kills:
            break
    assert outcomes.total() == kills
    print(outcomes)
