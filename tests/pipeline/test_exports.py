import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_svmlight_file

from tests.support import QUICK, blobs, features, lupi, results, rows, write, write_table

FORMATS = ["out.npz", "out.csv", "out.libsvm"]


def evaluate(source, *arguments):
    """The results, and who was trained and tested on."""
    lupi("evaluate", source, *arguments, "--methods", "svm", "--repeats", 2, "-o", "run")
    return results("run"), rows(Path("run/splits.csv"))


def assert_reads_back(source, *arguments):
    expected = evaluate(source, *arguments)
    for name in FORMATS:
        lupi("extract", source, *arguments, "--export", name)
        assert evaluate(name) == expected, name


def small_table():
    return write("data.csv", "label,a\n0,1.5\n1,2.5\n2,0.5\n")


def test_other_programs_read_exports(drawn):
    expected = features(drawn / "photos", "--features", QUICK)
    x = np.stack(list(expected.values()))
    for name in FORMATS:
        lupi("extract", drawn / "photos", "--features", QUICK, "--export", name)

    with np.load("out.npz") as saved:
        labels = dict(saved)["labels"]
    table = pd.read_csv("out.csv")
    assert list(table.id) == list(expected) and list(table.label) == list(labels)
    assert np.array_equal(table.iloc[:, 2 : 2 + x.shape[1]].astype("f4"), x)
    sparse, numbers = load_svmlight_file("out.libsvm", dtype="f4")
    assert np.array_equal(sparse.toarray(), x)
    assert np.array_equal(numbers, np.unique(labels, return_inverse=True)[1] + 1)


def test_a_table_reads_back_with_its_groups_split_names_and_unlabelled_rows():
    x, labels = blobs(0, per_class=20, width=3)
    table = pd.DataFrame(x, columns=["width: cm", "größe", "50%"]).assign(
        id=[f"row {i}: #{i}" for i in range(60)],
        label=np.where(np.arange(60) % 7 == 0, "", np.array(["a cat", "0", "é:%41"])[labels]),
        group=[f"subject {i // 6}" for i in range(60)],
    )
    table.to_csv("t.csv", index=False)
    assert_reads_back("t.csv")
    table.assign(split=["train"] * 42 + ["test"] * 18).to_csv("t.csv", index=False)
    assert_reads_back("t.csv")

    for name in FORMATS:
        lupi("extract", name, "--export", "again.csv")
        assert Path("again.csv").read_bytes() == Path("out.csv").read_bytes()
    assert list(pd.read_csv("again.csv"))[2:5] == list(table)[:3]


def test_the_views_of_an_object_read_back_as_one_item(drawn):
    for number, file in enumerate(sorted((drawn / "photos").glob("*/*"))):
        write(f"views/{file.parent.name}/thing{number // 3}#1/{'abc'[number % 3]}{file.suffix}", file.read_bytes())
    assert_reads_back("views", "--media", "views", "--features", "dsift:words=4,step=8,encoding=vlad")


def test_pictures_read_back_tied_by_their_folders_and_apart_despite_their_names(drawn):
    for number, file in enumerate(sorted((drawn / "photos").glob("*/*"))):
        write(f"albums/{file.parent.name}/day{number // 3}/take#{number % 3}{file.suffix}", file.read_bytes())
    assert_reads_back("albums", "--media", "images", "--features", QUICK)


def test_joined_features_read_back_each_of_its_kind(drawn):
    assert_reads_back(drawn / "skeletons", "--features", "joint-trajectory+joint-histogram:grid=3")


def test_a_model_refuses_an_export_of_other_features(drawn):
    for name in ("photos", "clipart"):
        lupi("extract", drawn / name, "--features", QUICK, "--export", f"{name}.npz")
    lupi("train", "photos.npz", "--methods", "svm", "--repeats", 0, "-o", "run")
    assert rows(lupi("predict", "run/model.lupi", "photos.npz").stdout) == rows(Path("run/predictions.csv"))
    assert "holds features of dsift" in lupi("predict", "run/model.lupi", "clipart.npz", status=1).stderr


def test_exports_have_the_same_features_only_with_one_vocabulary(drawn):
    lupi("extract", drawn / "photos", "--features", QUICK, "--export", "photos.csv", "-o", "run")
    lupi("extract", drawn / "clipart", "--features", QUICK, "--export", "own.csv")
    shared = f"{QUICK},vocabulary=run/vocabulary-dsift.safetensors"
    lupi("extract", drawn / "clipart", "--features", shared, "--export", "shared.npz")
    assert "the same features as" in lupi("scan", "photos.csv", "--unpaired", "shared.npz").stdout
    assert "other features than" in lupi("scan", "photos.csv", "--unpaired", "own.csv").stdout
    assert "with vocabulary" in lupi("scan", "photos.csv", "--test", "own.csv", status=1).stderr


def test_a_table_without_ids_still_pairs_by_row():
    x, labels = blobs(0, per_class=4)
    np.savez("bare.npz", X=x, y=labels)
    write_table("short.npz", x[:9], labels[:9], [f"{i:02}" for i in range(9)])
    lupi("extract", "bare.npz", "--export", "out.csv")
    assert "pair by row" in lupi("scan", "out.csv", "--paired", "short.npz", status=1).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "data.csv --classes 0,1 --export data.csv",
        "data.csv --export soft.csv",
        "soft.csv --export hard.csv",
        "other.csv --test data.csv --export data.csv",
        "other.csv --paired data.csv --export data.csv",
        "other.csv --splits data.csv --export data.csv",
        ". --export data.csv",
    ],
)
def test_an_export_never_replaces_what_the_run_reads(arguments):
    before = small_table().read_bytes()
    shutil.copy("data.csv", "other.csv")
    Path("soft.csv").symlink_to("data.csv")
    os.link("data.csv", "hard.csv")
    assert "which this run reads" in lupi("evaluate", *arguments.split(), "--force", status=1).stderr
    assert Path("data.csv").read_bytes() == before


@pytest.mark.parametrize("name", FORMATS)
def test_an_export_replaces_only_an_export_that_is_unedited(name):
    small_table()
    path = write(name, "mine")
    assert "--force" in lupi("extract", "data.csv", "--export", name, status=1).stderr
    assert path.read_text() == "mine"
    lupi("extract", "data.csv", "--export", name, "--force")
    lupi("extract", "data.csv", "--classes", "0,1", "--export", name)
    assert len(features(name)) == 2

    if name.endswith(".npz"):
        np.savez(name, **dict(np.load(name)), mine=[1])
    else:
        path.write_text(path.read_text().replace("1.5", "1.6"))
    edited = path.read_bytes()
    assert "has been edited" in lupi("extract", "data.csv", "--export", name, status=1).stderr
    assert path.read_bytes() == edited
    assert len(features(name)) == 2
