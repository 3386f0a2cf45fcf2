"""Manifests, and labels as people type them."""

import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.pipeline.test_layouts import picture, scanned
from tests.support import blobs, lupi, results, summary, write

FAST = ("--methods", "svm", "--repeats", 2, "-o", "out")


def manifest(header, cells):
    """A picture for each row, whose other cells are given."""
    lines = [f"{picture(f'p/{i}.png')},{rest}\n" for i, rest in enumerate(cells)]
    return write("list.csv", header + "\n" + "".join(lines))


def table(labels):
    x = np.random.default_rng(0).normal(size=(len(labels), 2))
    return write(
        "t.csv", "label,a,b\n" + "".join(f'"{label}",{a},{b}\n' for label, (a, b) in zip(labels, x, strict=True))
    )


@pytest.mark.parametrize("header", ["file_name,label", "path,category", "Image Path,Class", "filename,target"])
def test_a_manifests_columns_go_by_their_usual_names(header):
    line, counts = scanned(manifest(header, "abab"))
    assert "(images)" in line and counts == {"a": 2, "b": 2}


def test_a_manifests_split_and_subjects_are_used():
    cells = ["a,train,1", "b,Train,1", "a,val,2", "b,val,2", "a,test,3", "b,test,3"]
    assert "2 for testing, 3 groups" in scanned(manifest("path,label,split,patient_id", cells))[0]
    assert "'fold1'" in lupi("scan", manifest("path,label,split", ["a,fold1"]), status=1).stderr


def test_typed_paths_are_found_as_on_a_mac_or_windows():
    picture(unicodedata.normalize("NFD", "Thé/café.PNG"))
    write("list.csv", "path,label\nthé\\café.png,a\n")
    assert "cannot be used" not in lupi("scan", "list.csv").stdout


@pytest.mark.parametrize(("column", "extension"), [("filename", ".png"), ("image_id", ".png"), ("id", "")])
def test_bare_names_are_found_in_the_folder_named_like_the_list(column, extension):
    for folder in ["train_images", "test_images"]:
        picture(f"{folder}/0.png")
    write("train_images/1.png", "")
    write("train.csv", f"{column},label\n0{extension},a\n1{extension},b\n")
    assert "train_images/1.png: empty" in lupi("extract", "train.csv", "--features", "resnet18", status=1).stderr
    assert "add the folder" in lupi("scan", Path("train.csv").rename("list.csv"), status=1).stderr


def test_numbers_beside_paths_make_a_table_a_manifest_or_a_question():
    assert "(images)" in scanned(manifest("path,label,width,height,age", ["a,48,40,3", "b,48,40,5"]))[0]
    both = manifest("path,label,u,v,w", ["a,0.1,0.2,0.3", "b,0.4,0.5,0.6"])
    assert "--media table" in lupi("scan", both, status=1).stderr
    assert "(images)" in scanned(both, "--features", "dsift")[0]
    assert "(table)" in scanned(both, "--media", "table")[0]
    assert "(table)" in scanned(write("elsewhere/t.csv", both.read_text()))[0]


@pytest.mark.parametrize(
    ("header", "times"),
    [("start,end", "00:01:01.5,1:02"), ("start,end", "61.5s,62s"), ("start_time,end_time", "61.5,62")],
)
def test_times_are_read_from_a_clock_or_as_seconds(header, times):
    write("v.mp4", b"\0")
    write("list.csv", f"path,label,{header}\n" + f"v.mp4,a,{times}\n" * 2)
    assert "'v@61.5-62'" in lupi("scan", "list.csv", status=1).stderr


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["a", "b", "NA", "#N/A", "?", "nan", "-1"], {"a": 1, "b": 1}),
        (["-1", "1", "+1", "1.0"], {"+1": 3, "-1": 1}),
        (
            ["café", unicodedata.normalize("NFD", "café"), "CAFÉ", "tea", "\uff54\uff45\uff41"],
            {"CAFÉ": 3, "tea": 2},
        ),
        (["1.1", "1.10", "01", "1"], {"1.1": 1, "1.10": 1, "01": 1, "1": 1}),
    ],
)
def test_typed_labels_are_the_same_classes_in_manifests_and_tables(labels, expected):
    assert scanned(manifest("path,label", labels))[1] == scanned(table(labels))[1] == expected


@pytest.mark.parametrize("labels", [("re-sign", "resign"), ("cat", "cat.")])
def test_labels_that_may_be_one_class_are_an_error_until_both_are_named(labels):
    said = lupi("scan", table(labels), status=1).stderr
    assert all(f"'{label}'" in said for label in labels)
    assert set(scanned("t.csv", "--classes", ",".join(labels))[1]) == set(labels)


def test_a_folder_is_not_taken_for_one_that_differs_in_case():
    for source in ["main", "other"]:
        for name in "AaBb":
            picture(f"{source}/{name}/0.png")
    text = lupi("scan", "main", "--unpaired", "other", "--paired", "other", "--classes", "a,B").stdout
    assert text.count(": 2 items") == 3


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (np.round(np.linspace(0, 9, 40) ** 1.5, 2), "regression"),
        (np.random.default_rng(0).integers(25, 346, 200), "regression"),
        (["a", "b", "a;b"] * 4, "'a;b'"),
        (["a", "b", "a, b"] * 4, "several labels"),
        (["['a']", "['a', 'b']"] * 4, "several labels"),
    ],
)
def test_measurements_and_lists_of_labels_are_refused(labels, cause):
    assert cause in lupi("evaluate", table(labels), *FAST, status=1).stderr.splitlines()[-1]


@pytest.mark.parametrize(
    "labels", [list(range(30)), [0.5, 1, 1.5, 2] * 4, ["tench, Tinca tinca", "red, small", "red, large"] * 4]
)
def test_codes_and_names_with_commas_are_classes(labels):
    lupi("train", table(labels), *FAST)
    assert len(summary("out")["classes"]) == len(set(labels))


def test_a_table_without_ids_pairs_by_row():
    x, labels = blobs(0, per_class=10, gap=1)

    def save(name, values, first_column=None, order=slice(None)):
        lines = [f"{labels[i]}," + ",".join(map(str, values[i])) for i in np.arange(len(x))[order]]
        lines.insert(0, "label," + ",".join(f"{name}{i}" for i in range(values.shape[1])))
        if first_column is not None:
            lines = [f"{first},{line}" for first, line in zip(first_column, lines, strict=True)]
        return write(f"{name}.csv", "\n".join(lines))

    def paired(twins):
        lupi("evaluate", save("main", x), "--paired", twins, *FAST, "--methods", "svm-plus")
        return results("out")

    by_row = paired(save("plain", x**2))
    assert paired(save("pandas", x**2, ["", *range(30)])) == by_row
    assert paired(save("named", x**2, ["id", *(f"z{99 - i}" for i in range(30))])) == by_row
    save("main", x, ["id", *(f"{i + 1:02}" for i in range(30))])
    lupi("evaluate", "main.csv", "--paired", "pandas.csv", *FAST, "--methods", "svm-plus")
    assert results("out") == by_row
    reversed_rows = save("reversed", x**2, order=slice(None, None, -1))
    assert "labels differ" in lupi("scan", Path("main.csv"), "--paired", reversed_rows, status=1).stderr


def test_saving_a_tables_row_numbers_changes_no_result():
    plain = table(["a", "b"] * 15)
    lupi("evaluate", plain, *FAST)
    expected = results("out")
    numbered = [f"{i},{line}" for i, line in zip(["", *range(30)], plain.read_text().splitlines(), strict=True)]
    lupi("evaluate", write("pandas.csv", "\n".join(numbered)), *FAST)
    assert results("out") == expected


@pytest.fixture
def frame():
    x, labels = blobs(0, per_class=10, width=3, gap=1)
    return pd.DataFrame(x, columns=list("abc")).assign(label=labels)


def test_tables_pair_by_an_identifier_and_never_off_by_one(frame):
    def paired(twins):
        twins.to_csv("twins.csv", index=False)
        lupi("evaluate", "main.csv", "--paired", "twins.csv", *FAST, "--methods", "svm-plus")
        return results("out")

    named = frame.assign(sample_id=[f"s{i}" for i in range(30)])
    named.to_csv("main.csv", index=False)
    assert paired(named.drop(columns="label")[::-1]) == paired(named)

    frame.assign(id=range(30)).to_csv("main.csv", index=False)
    frame.assign(id=range(1, 31)).to_csv("twins.csv", index=False)
    assert "pairs with 29 of 30" in lupi("scan", "main.csv", "--paired", "twins.csv").stdout
    frame.to_csv("main.csv")
    frame.set_axis(range(1, 31)).drop(index=5).to_csv("twins.csv")
    assert "labels differ" in lupi("scan", "main.csv", "--paired", "twins.csv", status=1).stderr


def test_a_tables_subjects_and_parts_have_a_manifests_names(frame):
    subjects = [f"{'Pp'[i % 2]}{i // 6}" for i in range(30)]
    frame.assign(patient_id=subjects, is_valid=np.arange(30) >= 24).to_csv("t.csv", index=False)
    assert "6 for testing, 5 groups" in scanned("t.csv")[0]
    frame.assign(subject=1, set=["train", "test"] * 15).to_csv("t.csv", index=False)
    assert "shares a group" in lupi("evaluate", "t.csv", *FAST, status=1).stderr
    lupi("evaluate", "t.csv", *FAST, "--group", "(.*)")


def test_two_columns_that_may_be_the_label_are_an_error(frame):
    frame.rename(columns={"label": "category"}).assign(target=[0, 1] * 15).to_csv("t.csv", index=False)
    assert "'category' and 'target'" in lupi("scan", "t.csv", status=1).stderr


def test_hours_are_features_and_years_can_be_kept(frame):
    frame.assign(hour=np.arange(30) % 12, year=range(1990, 2020)).to_csv("t.csv", index=False)
    assert "row numbers or ids: 'year';" in lupi("scan", "t.csv").stdout
    lupi("extract", "t.csv", "--features", "table:keep=year", "--export", "e.csv")
    assert list(pd.read_csv("e.csv"))[2:] == [*"abc", "hour", "year"]
