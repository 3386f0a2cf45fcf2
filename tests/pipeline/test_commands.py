import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.support import QUICK, ROOT, blobs, lupi, results, rows, summary, write, write_table


def test_the_demo_runs_every_stage():
    done = lupi("demo", "-o", "demo")
    assert "synthetic" in done.stderr and "privileged data" in done.stdout.splitlines()[-1]
    for run in ("shapes", "gestures"):
        assert summary(f"demo/{run}")["methods"]["auto"]["accuracy"] > 0.5


def test_a_run_writes_its_files_and_its_experiment_repeats_it(drawn):
    options = ("--features", QUICK, "--train-per-class", 4, "--repeats", 3, "--set", "svm.C=1,10")
    lupi(
        "run", drawn / "photos", "--paired", drawn / "boxes", "--unpaired", drawn / "clipart", *options, "-o", "out"
    )
    methods = summary("out")["methods"]
    assert set(methods) == {"svm", "auto/main-only", "auto/without-boxes", "auto/without-clipart"} | {
        name + control for name in ("svm-mmd", "lmibpi", "auto") for control in ("", "/placebo")
    }
    accuracies = [float(row["accuracy"]) for row in results("out") if row["method"] == "auto"]
    assert methods["auto"]["accuracy"] == pytest.approx(np.mean(accuracies), abs=1e-6)
    assert methods["auto"]["gain"] == pytest.approx(methods["auto"]["accuracy"] - methods["svm"]["accuracy"])
    assert {row["role"] for row in rows(Path("out/splits.csv"))} == {"train", "unlabelled", "test"}

    lupi("run", "out/experiment.toml", "--cache", "empty", "--threads", 1, "-o", "again")
    assert results("again") == results("out")
    assert Path("again/model.lupi").read_bytes() == Path("out/model.lupi").read_bytes()


@pytest.mark.parametrize("choice", ["auto", "svm --set svm.kernel=chi2", "lmibpi-lb --set all.kernel=rbf"])
def test_predict_needs_only_the_model(photos, choice):
    lupi("train", photos, "--features", QUICK, "--repeats", 1, "--methods", *choice.split(), "-o", "out")
    shutil.rmtree("cache")
    shutil.copy("out/model.lupi", "alone.lupi")
    photos.rename("moved")
    expected = Path("out/predictions.csv").read_text()
    assert lupi("predict", "alone.lupi", "moved").stdout == expected
    least = np.median([float(row["score"]) for row in rows(expected)]) + 1e-5
    cautious = rows(lupi("predict", "alone.lupi", "moved", "--min-score", least).stdout)
    assert all((row["label"] == "") == (float(row["score"]) < least) for row in cautious)


def test_each_stage_reuses_the_earlier_ones(photos):
    options = (photos, "--features", QUICK, "--repeats", 2, "--methods", "svm", "-o", "out")
    assert "36 extracted" in lupi("extract", *options).stderr
    assert re.search("0 extracted, 36 cached.*2 models trained", lupi("evaluate", *options).stderr, re.S)
    assert re.search("0 models trained.*svm trained", lupi("train", *options).stderr, re.S)
    assert "svm reused" in lupi("report", *options).stderr
    assert re.search("2 models trained.*2 reused", lupi("evaluate", *options, "--methods", "svm,svm-rank").stderr)


def test_shards_of_the_work_add_up_to_the_whole(photos):
    options = (photos, "--features", QUICK, "--repeats", 4)
    lupi("evaluate", *options, "--cache", "other", "-o", "whole")
    for stage in ("extract", "evaluate"):
        for part in (1, 2, 3):
            said = lupi(stage, *options, "--shard", f"{part}/3").stderr
            assert "36 extracted" not in said and "8 models trained" not in said
    assert re.search("0 extracted.*0 models trained", lupi("evaluate", *options, "-o", "parts").stderr, re.S)
    assert results("parts") == results("whole")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("run nowhere", 1, "does not exist"),
        ("run empty", 1, "holds no"),
        ("run photos/cross", 1, "no labels"),
        ("rum photos", 2, "did you mean 'run'"),
        ("run photos --feature x", 2, "did you mean '--features'"),
        ("run photos --features resnet19", 2, "did you mean 'resnet18'"),
        ("run photos --features joint-histogram", 2, "cannot read"),
        ("run photos --features caffenet", 2, "weights=FILE"),
        ("run photos --features resnet18:weights=none", 1, "weights are missing"),
        ("run photos --methods svm-mdd", 2, "did you mean 'svm-mmd'"),
        ("run photos --unpaired photos --methods svm-plus", 2, "would work: svm, svm-mmd"),
        ("run photos --unpaired photos --privileged-features dsift --methods svm-combined", 2, "as wide as"),
        ("run photos --set svm.D=1", 2, "did you mean 'C'"),
        ("run photos --repeats many", 2, "whole number"),
        ("run photos --classes cros,circle", 2, "did you mean 'cross'"),
        ("run photos --protocol ucf101 --methods svm", 1, "class 'circle' has 12 labelled items"),
        ("predict photos/cross/cross-000.jpg photos", 1, "not a safetensors file"),
    ],
)
def test_mistakes_get_one_clear_line_before_any_long_work(photos, arguments, status, message):
    Path("empty").mkdir()
    done = lupi(*arguments.split(), status=status)
    assert message in done.stderr.splitlines()[-1] and "extracted" not in done.stderr


def test_too_few_labels_still_give_a_model():
    x, labels = blobs(0, gap=6)
    write_table("t.npz", x, [label if i < 3 else "" for i, label in enumerate(labels)])
    assert "cannot tell" in lupi("run", "t.npz", "-o", "out").stdout
    assert np.mean([row["label"] for row in rows(Path("out/predictions.csv"))] == labels.astype(str)) > 0.9


def test_someone_elses_scores_join_the_comparison():
    x, labels = blobs(0)
    write_table("t.npz", x, labels)
    options = ("t.npz", "--methods", "svm", "--tasks", "one-vs-rest", "--repeats", 2, "-o", "out")
    lupi("evaluate", *options)
    tested = [row for row in rows(Path("out/splits.csv")) if row["role"] == "test"]
    lines = [
        f"{r['task']},{r['repeat']},{r['id']},{2 if labels[int(r['id'][1:])] == int(r['task']) else -2}"
        for r in tested
    ]
    write("oracle.csv", "\n".join(["task,repeat,id,score", *lines]))
    write("wrong.csv", "id,label\n" + "".join(f"i{i:04},0\n" for i in range(len(x))))
    lupi("evaluate", *options, "--scores", "oracle=oracle.csv", "--scores", "zero=wrong.csv")
    methods = summary("out")["methods"]
    assert (methods["oracle"]["accuracy"], methods["oracle"]["wins"], methods["oracle"]["mean_rank"]) == (1, 3, 1)
    assert methods["zero"]["accuracy"] == 0.5
    write("oracle.csv", "\n".join(["task,repeat,id,score", *lines[1:]]))
    assert tested[0]["id"] in lupi("evaluate", *options, "--scores", "oracle=oracle.csv", status=1).stderr


def test_an_experiment_file_may_come_from_windows_and_flags_override_it():
    write_table(write("data/t.npz", b""), *blobs(0))
    write("e.toml", "\ufeffMain = 'data\\t.npz'\r\nmethods = ['svm']\r\nTrain_Per_Class = 5\r\nrepeats = 4\r\n")
    lupi("evaluate", "e.toml", "--repeats", 2, "-o", "out")
    assert [row["train_items"] for row in results("out")] == ["15", "15"]
    assert (
        "line 2: unknown option 'repeat'" in lupi("run", write("e.toml", "main = 'x'\nrepeat = 2"), status=2).stderr
    )


def test_an_output_folder_holds_one_run_and_spares_the_users_files(photos):
    options = (photos, "--features", QUICK, "--repeats", 2, "--methods", "svm")
    write("mine/results.csv", "mine")
    assert "not written by lupi" in lupi("run", *options, "-o", "mine", status=1).stderr
    assert Path("mine/results.csv").read_text() == "mine"

    lupi("run", *options, "-o", "out")
    write("out/notes.txt", "mine")
    write("out/predictions.csv", "corrected")
    lupi("run", *options, "--train-per-class", 99, "-o", "out", status=1)
    lupi("extract", *options, "-o", "out")
    assert Path("out/model.lupi").exists() and "verdict" in summary("out")
    lupi("evaluate", *options, "--seed", 1, "-o", "out")
    assert not Path("out/model.lupi").exists() and not Path("out/report.html").exists()
    assert Path("out/notes.txt").exists() and Path("out/predictions.edited-1.csv").read_text() == "corrected"


@pytest.mark.parametrize("protocol", sorted(path.stem for path in (ROOT / "pipeline/config/protocols").iterdir()))
def test_every_protocol_runs(protocol, drawn):
    write("traits.csv", "class,round,pointed\ncircle,1,0\ncross,0,0\ntriangle,0,1\n")
    lupi("extract", drawn / "photos", "--features", QUICK, "--export", "words.npz")
    sources = {
        "interact": f"{drawn}/skeletons --unpaired {drawn}/skeletons",
        "interact-instance": f"{drawn}/skeletons --paired {drawn}/skeletons",
        "hmdb": f"{drawn}/videos --paired {drawn}/videos --classes jump,kick",
        "cgd2011": f"{drawn}/videos --paired {drawn}/skeletons --classes jump,kick",
        "imagenet-snakes": f"{drawn}/photos --paired {drawn}/boxes --classes cross,circle",
        "awa": "words.npz --unpaired traits.csv",
    }.get(protocol, f"{drawn}/photos --unpaired {drawn}/clipart --features {QUICK}")
    lupi("evaluate", *sources.split(), "--protocol", protocol, "--train-per-class", 6, "--repeats", 1, "-o", "out")
    assert len(summary("out")["methods"]) >= 4
    assert all("scale=literal" in row["settings"] for row in results("out"))


def test_the_tutorials_commands_work():
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.S)
    commands = [
        shlex.split(line, comments=True) for block in blocks for line in block.replace("\\\n", "").splitlines()
    ]
    assert len(commands) > 5
    for words in commands:
        assert words[0] == "lupi"
        lupi(*words[1:])


@pytest.mark.parametrize("line", ["[# note", "repeats = 1€"])
def test_malformed_toml_is_an_error_with_its_line(line):
    write("bad.toml", f"main = 'x'\n{line}\n")
    assert "line 2" in lupi("run", "bad.toml", status=2).stderr
