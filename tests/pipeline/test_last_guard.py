"""Many different files that come out blank, or all the same, stop the run."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from tests.support import QUICK, lupi, rows, write_table


def resave(picture, folder, count):
    """Different files with the same pixels."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    for n in range(count):
        note = PngImagePlugin.PngInfo()
        note.add_text("Comment", f"{folder} {n}")
        picture.save(f"{folder}/saved{n}.png", pnginfo=note)


def blanks(folder, count):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for n in range(count):
        Image.new("L", (60 + n, 64), 255 - 9 * n).save(f"{folder}/blank{n}.png")


@pytest.mark.parametrize("recipe", [QUICK, "resnet18"])
def test_blank_pictures_stop_the_run(recipe):
    blanks("odd/a", 10)
    said = lupi("extract", "odd", "--features", recipe, status=1).stderr.splitlines()[-1]
    assert all(part in said for part in ("10 of 10", "blank pictures", "a/blank0", "lupi scan", "range="))
    assert "10 extracted" in lupi("extract", "odd", "--features", recipe, "--allow-alike").stderr


def test_equal_features_stop_the_run_from_the_cache_too(photos):
    picture = Image.open(photos / "cross/cross-000.jpg")
    for label in ("cross", "circle"):
        resave(picture, photos / label, 8)
    for stage in ("extract", "extract", "evaluate"):
        said = lupi(stage, photos, "--features", QUICK, status=1).stderr.splitlines()[-1]
        assert "17 of 52" in said and "same features" in said and "circle/saved0" in said


def test_predict_is_guarded(photos):
    lupi("train", photos, "--features", QUICK, "--methods", "svm", "--repeats", 0, "-o", "out")
    blanks("blank", 8)
    resave(Image.open(photos / "cross/cross-000.jpg"), "same", 20)
    for folder, fault in [("blank", "blank pictures"), ("same", "same features")]:
        done = lupi("predict", "out/model.lupi", folder, status=1)
        assert fault in done.stderr and done.stdout == ""


def test_a_few_blanks_and_resaved_copies_pass(photos):
    blanks(photos / "cross", 7)
    resave(Image.open(photos / "circle/circle-000.jpg"), photos / "circle", 10)
    lupi("train", photos, "--features", QUICK, "--methods", "svm", "--repeats", 0, "-o", "out")
    assert len(rows(Path("out/predictions.csv"))) == 53


def test_a_table_may_repeat_its_rows():
    labels = np.arange(90) % 3
    write_table("t.npz", np.eye(3)[labels], labels)
    lupi("train", "t.npz", "--methods", "svm", "--repeats", 0, "-o", "out")
    assert [row["label"] for row in rows(Path("out/predictions.csv"))] == list(labels.astype(str))
