"""A teacher and the classes' names, on pictures so plain that the real teacher cannot mistake them."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from tests.support import lupi, results, rows, summary

COLOURS = {"RedDisc": (220, 30, 30), "green_disc": (30, 170, 40), "blue disc": (30, 50, 220)}
STUDENT = ("--features", "resnet18")
TEACHER = (*STUDENT, "--teacher", "siglip2-base")


@pytest.fixture(scope="module")
def discs(tmp_path_factory):
    """Nine discs of each colour, each on its own pattern of greys so that none is a copy of another."""
    folder = tmp_path_factory.mktemp("teacher") / "discs"
    rng = np.random.default_rng(0)
    for name, colour in COLOURS.items():
        (folder / name).mkdir(parents=True)
        for _ in range(9):
            ground = Image.fromarray(rng.integers(150, 255, (6, 6), dtype=np.uint8))
            picture = ground.resize((128, 128), Image.Resampling.BICUBIC).convert("RGB")
            ImageDraw.Draw(picture).circle(tuple(rng.integers(40, 88, 2)), int(rng.integers(24, 40)), fill=colour)
            picture.save(folder / name / f"{rng.integers(1 << 40):x}.png")
    return folder


@pytest.fixture(autouse=True)
def shared_cache(scratch, discs, monkeypatch):
    monkeypatch.setenv("LUPI_CACHE", str(discs.parent / "cache"))


def pile(discs):
    """The discs in one folder without labels, and the class of each id."""
    Path("pile").mkdir()
    for file in discs.glob("*/*.png"):
        shutil.copy(file, "pile")
    return {file.stem: file.parent.name for file in discs.glob("*/*.png")}


def labels(predictions):
    return {row["id"]: row["label"] for row in rows(predictions)}


def test_a_flat_folder_is_learned_from_names_and_the_model_needs_no_teacher(discs):
    truth = pile(discs)
    done = lupi("run", "pile", *TEACHER, "--classes", ",".join(COLOURS), "--embed-weights", "-o", "out")
    assert "Nothing was checked" in done.stdout
    assert "warning" not in done.stderr
    assert summary("out")["verdict"] is None
    assert labels(Path("out/predictions.csv")) == truth

    Path("no-hub").mkdir()
    offline = {**os.environ, "HF_HUB_CACHE": str(Path("no-hub").resolve()), "HF_HUB_OFFLINE": "1"}
    assert labels(lupi("predict", "out/model.lupi", "pile", "--cache", "fresh", env=offline).stdout) == truth


def test_descriptions_are_read_in_place_of_codes(discs):
    truth = pile(discs)
    Path("words.csv").write_text(
        "class,description\nc1,a red disc\nc1,a red dot\nc2,a green disc\nc3,a blue disc\n"
    )
    lupi("train", "pile", *TEACHER, "--descriptions", "words.csv", "-o", "out")
    code = dict(zip(COLOURS, ["c1", "c2", "c3"], strict=True))
    assert labels(Path("out/predictions.csv")) == {name: code[colour] for name, colour in truth.items()}

    Path("slip.csv").write_text("class,description\nRedDisk,a red disc\n")
    assert "RedDisc" in lupi("scan", discs, *TEACHER, "--descriptions", "slip.csv", status=2).stderr


def test_hidden_labels_serve_only_for_testing(discs):
    lupi("run", discs, *TEACHER, "--train-per-class", 0, "--repeats", 2, "-o", "out")
    assert {row["method"] for row in results("out")} == {"auto", "teacher"}
    assert {row["train_items"] for row in results("out")} == {"0"}
    assert summary("out")["methods"]["auto"]["accuracy"] > 0.9
    assert "Student or teacher?" in Path("out/report.html").read_text()

    lupi("evaluate", discs, *TEACHER, "--splits", "out/splits.csv", "-o", "again")
    assert results("again") == results("out")


def test_a_learning_curve_may_start_without_labels(discs):
    lupi("run", discs, *TEACHER, "--train-per-class", "1,0", "--repeats", 2, "--methods", "svm,auto", "-o", "out")
    ran = {(row["task"], row["method"]) for row in results("out")}
    assert ("multiclass@0", "auto") in ran
    assert ("multiclass@0", "svm") not in ran
    assert {("multiclass@1", "svm"), ("multiclass@1", "auto/placebo")} <= ran


def test_a_class_may_have_a_name_and_no_label(discs):
    shutil.copytree(discs, "partly")
    Path("partly/blue disc").rename("partly/unlabelled")
    classes = ("--classes", ",".join(COLOURS))
    done = lupi("run", "partly", *TEACHER, *classes, "--repeats", 2, "-o", "out")
    assert "learned from their names: blue disc" in done.stderr
    assert summary("out")["methods"]["svm"]["accuracy"] > 0.9
    guesses = labels(Path("out/predictions.csv"))
    assert {label for name, label in guesses.items() if name.startswith("unlabelled/")} == {"blue disc"}

    assert "blue disc" in lupi("run", "partly", *STUDENT, *classes, status=2).stderr


def test_a_slip_in_a_name_is_no_new_class(discs):
    slip = lupi("scan", discs, *TEACHER, "--classes", "RedDisk,green_disc", status=2)
    assert "did you mean 'RedDisc'" in slip.stderr


def test_a_named_class_that_is_not_in_the_pile_is_reported(discs):
    pile(discs)
    classes = ("--classes", ",".join([*COLOURS, "giraffe"]))
    assert "has not learned them: giraffe" in lupi("train", "pile", *TEACHER, *classes, "-o", "out").stderr
    assert "one-vs-one" in lupi("run", "pile", *TEACHER, *classes, "--tasks", "one-vs-one", status=2).stderr


def test_the_test_items_do_not_shape_the_model(discs):
    shutil.copytree(discs, "train")
    for name, chosen in (("one", 0), ("other", 1)):
        for colour in COLOURS:
            Path(name, colour).mkdir(parents=True)
            shutil.move(sorted(Path("train", colour).iterdir())[chosen], Path(name, colour))
    for name in ("one", "other"):
        lupi("train", "train", *TEACHER, "--test", name, "--methods", "auto", "-o", f"out-{name}")
    assert Path("out-one/model.lupi").read_bytes() == Path("out-other/model.lupi").read_bytes()


def test_the_main_network_reads_names_without_a_teacher(discs):
    lupi("evaluate", discs, "--features", "siglip2-base", "--train-per-class", 0, "--repeats", 1, "-o", "out")
    assert summary("out")["methods"]["auto"]["accuracy"] > 0.9


def test_each_of_several_sources_gets_its_row(discs):
    options = ("--unpaired", discs, "--train-per-class", 1, "--repeats", 2, "--methods", "auto")
    done = lupi("evaluate", discs, *STUDENT, "--teacher", "resnet18:precision=bf16", *options, "-o", "out")
    assert "does not read the class names" in done.stderr
    assert "source_adds" in summary("out")["methods"]["auto/without-teacher"]
    assert "source_adds" in summary("out")["methods"]["auto/without-discs"]


def test_a_run_with_few_labels_ends_by_naming_the_flag(discs):
    options = (discs, *STUDENT, "--methods", "svm", "--repeats", 1)
    assert "--teacher" in lupi("evaluate", *options, "--train-per-class", 1).stderr.splitlines()[-1]
    assert "--teacher" not in lupi("evaluate", *options).stderr


def test_what_needs_a_text_side_says_so(discs):
    pile(discs)
    assert "--teacher" in lupi("run", discs, *STUDENT, "--train-per-class", 0, status=2).stderr
    assert "--teacher" in lupi("run", "pile", *STUDENT, "--classes", "a,b", status=2).stderr
    assert "--classes" in lupi("run", "pile", *TEACHER, status=2).stderr
    assert "must be a network" in lupi("run", discs, "--teacher", "dsift", status=2).stderr
