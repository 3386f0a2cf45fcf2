import os
import random
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.support import QUICK, command, lupi, probe, results, summary, write


def counts(*arguments):
    lupi("extract", *arguments, "-o", "counts")
    return summary("counts")["extracted"], summary("counts")["cached"]


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    folder = tmp_path_factory.mktemp("many")
    probe("draw", folder=str(folder), per_class=100)
    return folder / "photos"


def test_only_changed_content_is_extracted(photos):
    recipe = ("--features", "resnet18")
    assert counts(photos, *recipe) == (36, 0)
    time.sleep(3.1)  # From now on the files' hashes are remembered.
    assert counts(photos, *recipe) == (0, 36)
    shutil.copytree(photos, "copy")
    Path("copy/cross").rename("copy/plus")
    assert counts("copy", *recipe) == (0, 36)

    path = photos / "cross/cross-000.jpg"
    before, content = path.stat(), bytearray(path.read_bytes())
    content[40] += 1  # In a quantisation table.
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert counts(photos, *recipe) == (1, 35)


def test_a_warm_run_never_loads_libtorch(photos, monkeypatch):
    monkeypatch.setenv("LD_DEBUG", "files")
    assert "libtorch" in lupi("extract", photos / "cross", "--features", "resnet18").stderr
    assert "libtorch" not in lupi("extract", photos / "cross", "--features", "resnet18").stderr


def test_a_new_vocabulary_is_announced(photos):
    lupi("extract", photos, "--features", QUICK)
    (photos / "cross/cross-000.jpg").unlink()
    assert "every item is extracted again" in lupi("extract", photos, "--features", QUICK).stderr


def test_a_damaged_shard_is_reported_and_replaced(photos):
    counts(photos, "--features", QUICK)
    shard = next(Path("cache").glob("dsift-*/*.shard"))
    shard.write_bytes(shard.read_bytes()[:-1] + b"\x7f")
    assert str(shard) in lupi("cache", "verify", status=1).stdout
    assert counts(photos, "--features", QUICK) == (1, 35)
    lupi("cache", "clean", "--damaged")
    lupi("cache", "verify")


def test_clean_removes_only_cache_files(photos):
    counts(photos, "--features", QUICK)
    assert re.search(r"dsift-\w+ +36 ", lupi("cache", "list").stdout)
    mine = {write("cache/notes.txt", "x"), write(next(Path("cache").glob("dsift-*")) / "mine.shard", "x")}
    before = set(Path("cache").rglob("*.*"))
    assert (
        "would remove" in lupi("cache", "clean", "--dry-run").stdout and set(Path("cache").rglob("*.*")) == before
    )
    lupi("cache", "clean")
    assert set(Path("cache").rglob("*.*")) == mine


def test_a_hundred_kills_change_no_result(drawn):
    options = ("run", drawn / "photos", "--paired", drawn / "boxes", "--features", QUICK, "--repeats", 3)
    options += ("--methods", "svm,svm-plus,auto")
    start = time.monotonic()
    lupi(*options, "--cache", "calm", "-o", "expected")
    duration = time.monotonic() - start
    rng = random.Random(0)
    for kill in range(100):
        process = subprocess.Popen(
            command(*options, "-o", "out"), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        time.sleep(rng.uniform(0, duration))
        process.kill()
        process.wait()
        if kill % 4 == 3:
            lupi(*options, "-o", "out")
            lupi("cache", "verify")
            assert results("out") == results("expected")
            assert Path("out/model.lupi").read_bytes() == Path("expected/model.lupi").read_bytes()
            shutil.rmtree("cache")


def start_and_wait_for_a_shard(photos):
    options = ("extract", photos, "--features", "resnet50", "--threads", 1)
    process = subprocess.Popen(command(*options), stderr=subprocess.PIPE, text=True)
    while not list(Path("cache").glob("resnet50-*/*.shard")):
        assert process.poll() is None
        time.sleep(0.05)
    return process


def stored():
    return int(re.search(r"resnet50-\w+ +(\d+)", lupi("cache", "list").stdout)[1])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interruption_keeps_finished_work(many, number):
    process = start_and_wait_for_a_shard(many)
    process.send_signal(number)
    assert process.wait(timeout=2) in (130, -9)
    assert 0 < stored() < 300


@pytest.mark.parametrize(("number", "kept"), [(signal.SIGKILL, 0), (signal.SIGINT, 300), (signal.SIGTERM, 300)])
def test_the_signal_handler_writes_what_is_only_in_memory(many, number, kept):
    """A scan ends with the files' hashes in memory, long before the first timed flush. SIGKILL is the control."""
    newest = max(path.stat().st_ctime for path in many.rglob("*"))
    time.sleep(max(0, newest + 3.1 - time.time()))  # The hashes of younger files are not kept.
    words = command("extract", many, "--features", "resnet50", "--threads", 1)
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr.readline().startswith("scan:")
        process.send_signal(number)
        assert process.wait(timeout=10) in (128 + number, -signal.SIGKILL)
    hashes = re.search(r"file-hashes-\w+ +(\d+)", lupi("cache", "list").stdout)
    assert (int(hashes[1]) if hashes else 0) == kept


def test_a_vanished_source_is_an_error_that_keeps_finished_work(many):
    process = start_and_wait_for_a_shard(shutil.copytree(many, "leaving"))
    shutil.rmtree("leaving")
    assert "has vanished" in process.communicate()[1] and process.returncode == 1
    assert stored() > 0


def test_a_full_or_unwritable_cache_is_an_error_that_keeps_earlier_work(photos):
    counts(photos / "cross", "--features", "resnet18")

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    assert (
        "cache cannot be written"
        in lupi("extract", photos, "--features", "resnet18", preexec_fn=fill, status=1).stderr
    )
    blocked = write("a-file", "") / "cache"
    assert (
        "cache cannot be written"
        in lupi("extract", photos, "--features", QUICK, "--cache", blocked, status=1).stderr
    )
    lupi("cache", "verify")
    assert counts(photos, "--features", "resnet18") == (24, 12)


def test_four_processes_share_a_cache_while_it_is_cleaned(many):
    options = ("evaluate", many, "--features", QUICK, "--repeats", 3)
    lupi(*options, "--cache", "calm", "-o", "expected")
    processes = [subprocess.Popen(command(*options, "-o", f"out{i}")) for i in range(4)]
    while any(process.poll() is None for process in processes):
        lupi("cache", "clean")
    assert [process.returncode for process in processes] == [0] * 4
    assert all(results(f"out{i}") == results("expected") for i in range(4))
