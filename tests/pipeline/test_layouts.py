"""Folders as people and their tools lay them out."""

import io
import json
import os
import re
import unicodedata
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support import QUICK, lupi, rows, summary, write

FAST = ("--features", QUICK, "--methods", "svm", "--repeats", 2, "-o", "out")
PETS = ("cat", "dog")
TETRAHEDRON = "v 0 0 0\nv {} 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 2 4\nf 1 3 4\nf 2 3 4\n"


def picture(path, size=(48, 40)):
    """Noise of its own, in the format of its extension."""
    noise = np.random.default_rng(zlib.crc32(os.fsencode(path))).integers(0, 256, (*size[::-1], 3), dtype=np.uint8)
    encoded = io.BytesIO()
    Image.fromarray(noise).save(encoded, Image.registered_extensions()[Path(path).suffix.lower()])
    return write(path, encoded.getvalue())


def tree(pattern, count=3, **names):
    """A picture for each class, number and value of the other names in the pattern."""
    key, values = next(iter(names.items()), ("none", [""]))
    for value in values:
        for label in PETS:
            for i in range(count):
                picture("root/" + pattern.format(label=label, i=i, **{key: value}))


def scanned(*arguments):
    """The first line of a scan, and the main source's items in each class."""
    text = lupi("scan", *arguments).stdout
    table = text.split("\n\n")[1].splitlines()[1:]
    return text.splitlines()[0], {line.split()[0]: int(line.split()[1]) for line in table}


def ids_tested():
    return {row["id"] for row in rows(Path("out/splits.csv")) if row["role"] == "test"}


@pytest.mark.parametrize(
    ("pattern", "parts"),
    [
        ("{part}/{label}/{i}.png", ["Training", "Testing"]),
        ("{part}/{label}/{i}.png", ["training_set", "test_set"]),
        ("{part}/{part}/{label}/{i}.png", ["seg_train", "seg_test"]),
        ("{part}/{part}/{label}/{i}.png", ["cars_train", "cars_test"]),
        ("{part}/{label}/{i}.png", ["train", "test1"]),
        ("{label}/{part}/{i}.png", ["train", "test"]),
        ("export-v2/{part}/{label}/{i}.png", ["train", "validation"]),
        ("{part}/{label}/images/{label}{i}.png", ["train", "val"]),
    ],
)
def test_a_split_is_found_above_or_below_the_classes(pattern, parts):
    tree(pattern, part=parts)
    lupi("evaluate", "root", *FAST)
    assert summary("out")["classes"] == list(PETS)
    assert len(ids_tested()) == 6 and all(parts[1] in id for id in ids_tested())


def test_other_folders_beside_a_split_are_no_classes():
    tree("{part}/{label}/{i}.png", part=["train", "test"])
    picture("root/pred/a.png")
    picture("root/unlabelled/b.png")
    line, counts = scanned("root")
    assert "13 items" in line and "1 unlabelled" in line and counts == {"cat": 6, "dog": 6}
    tree("test_resized/{label}/{i}.png")
    assert scanned("root", "--label", "/([^/]+)/")[1] == counts


def test_a_folder_that_holds_the_classes_again_is_left_out():
    tree("{label}/{i}.png")
    tree("root/{label}/{i}.png")
    assert scanned("root")[1] == {"cat": 3, "dog": 3}


@pytest.mark.parametrize(
    ("pattern", "kinds"),
    [
        ("{label}/{kind}/{i}.png", ["images", "masks"]),
        ("{kind}/{label}/{i}.png", ["JPEGImages", "SegmentationClass"]),
        ("{label}/{i}{kind}.png", ["", "_mask", "_mask_1"]),
        ("{label}/clip{i}/{kind}_00001.jpg", ["img", "flow_x", "flow_y"]),
    ],
)
def test_masks_and_flow_beside_their_pictures_are_no_items(pattern, kinds):
    tree(pattern, kind=kinds)
    assert scanned("root", "--media", "images")[1] == {"cat": 3, "dog": 3}


def test_a_test_folder_among_the_classes_is_held_out():
    tree("{label}/{i}.png")
    tree("test/{label}/{i}.png", count=2)
    assert "2 classes, 4 for testing" in scanned("root")[0]


@pytest.mark.parametrize(
    "names",
    [
        ("bus", "car", "train"),
        ("valid", "invalid"),
        ("bullet_train", "test_tube", "mask"),
        ("license", "readme", "a", "A"),
    ],
)
def test_folders_with_unlucky_names_are_classes(names):
    tree("{name}/{label}{i}.png", name=names)
    lupi("evaluate", "root", *FAST)
    assert sorted(summary("out")["classes"]) == sorted(names)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (("train", "test"), "look like a split"),
        (("images", "depth"), "--paired"),
        (("fold0", "fold1"), "folds"),
        (("a", "b", "test"), "split"),
    ],
)
def test_folders_that_may_be_no_classes_stop_the_run_until_it_is_said(names, cause):
    tree("{name}/{label}{i}.png", name=names)
    said = lupi("evaluate", "root", *FAST, status=1).stderr.splitlines()[-1]
    assert cause in said
    lupi("extract", "root", "--features", QUICK)
    lupi("evaluate", "root", *FAST, "--label", re.search(r"--label '(.*?)'", said)[1])
    assert sorted(summary("out")["classes"]) == sorted(names)


@pytest.mark.parametrize("folder", ["test", "test/unknown", "val/images"])
def test_a_test_part_without_labels_means_random_splits(folder):
    tree("train/{label}/{i}.png")
    tree(folder + "/{label}{i}.png")
    said = lupi("evaluate", "root", *FAST).stderr
    assert "random splits" in said and "given split" not in said and "6 for testing" not in said
    assert all(id.startswith("train/") for id in ids_tested())


def voc(label):
    edges = "<xmin>1</xmin><ymin>1</ymin><xmax>30</xmax><ymax>30</ymax>"
    return f"<annotation><object><name>{label}</name><bndbox>{edges}</bndbox></object></annotation>"


def coco(labels):
    box = {"bbox": [1, 1, 30, 30]}
    return json.dumps(
        {
            "images": [{"id": i, "file_name": f"{i}.png"} for i in range(len(labels))],
            "annotations": [{"image_id": i, "category_id": label, **box} for i, label in enumerate(labels)],
            "categories": [{"id": i, "name": name} for i, name in enumerate(PETS)],
        }
    )


def write_export(kind, part, labels):
    """Pictures that are named alike in every part, with their labels as this tool exports them."""
    folder = {"ultralytics": f"images/{part}", "roboflow-yolo": f"{part}/images"}.get(kind, part)
    named = [(f"{i}.png", PETS[label]) for i, label in enumerate(labels)]
    write("root/data.yaml", "names: [cat, dog]\n")
    for i, label in enumerate(labels):
        picture(f"root/{folder}/{i}.png")
        if folder != part:
            write(f"root/{folder.replace('images', 'labels')}/{i}.txt", f"{label} 0.5 0.5 0.4 0.4\n")
        elif kind == "voc":
            write(f"root/{part}/{i}.xml", voc(PETS[label]))
    lists = {
        "_annotations.coco.json": coco(labels),
        "_classes.csv": "filename, cat, dog\n" + "".join(f"{i}.png, {1 - c}, {c}\n" for i, c in enumerate(labels)),
        "metadata.csv": "file_name,label\n" + "".join(f"{name},{label}\n" for name, label in named),
        "metadata.jsonl": "".join(json.dumps({"file_name": name, "label": label}) + "\n" for name, label in named),
    }
    if kind in lists:
        write(f"root/{part}/{kind}", lists[kind])
    return {f"{folder}/{i}": PETS[label] for i, label in enumerate(labels)}


@pytest.mark.parametrize(
    ("kind", "source"),
    [
        *[(kind, "root") for kind in ["ultralytics", "roboflow-yolo", "voc", "_annotations.coco.json"]],
        *[(kind, "root") for kind in ["_classes.csv", "metadata.csv", "metadata.jsonl"]],
        ("ultralytics", "root/images"),
    ],
)
def test_exports_take_their_classes_from_their_label_files(kind, source):
    truth = write_export(kind, "train", [0, 1, 0, 1, 0, 1]) | write_export(kind, "valid", [1, 1, 0, 0])
    lupi("evaluate", source, *FAST, "--export", "f.npz")
    with np.load("f.npz") as saved:
        found = dict(zip(saved["ids"], saved["labels"], strict=True))
    assert found == {str(Path("root", id).relative_to(source)): label for id, label in truth.items()}
    assert len(ids_tested()) == 4 and all("valid" in id for id in ids_tested())


def test_boxes_pair_with_their_own_part_where_names_repeat():
    write_export("ultralytics", "train", [0, 1, 0, 1])
    write_export("ultralytics", "val", [0, 1])
    assert "pairs with 6 of 6" in lupi("scan", "root", "--paired", "root").stdout
    assert "6 items (boxes), 2 classes, 2 for testing" in scanned("root/labels")[0]


def test_a_picture_with_boxes_of_two_classes_cannot_be_learned():
    write_export("ultralytics", "train", [0, 1, 0, 1])
    write("root/labels/train/2.txt", "0 0.5 0.5 0.4 0.4\n1 0.2 0.2 0.1 0.1\n")
    assert "train/2 has several classes" in lupi("evaluate", "root", *FAST, status=1).stderr
    lupi("train", "root", *FAST, "--classes", "cat,dog")
    assert len(rows(Path("out/predictions.csv"))) == 3


def test_a_list_may_rename_the_class_folders_but_not_contradict_them():
    tree("{label}/{i}.png")
    listed = [f"{label}/{i}.png,{number}\n" for number, label in enumerate(PETS) for i in range(3)]
    write("root/metadata.csv", "file_name,label\n" + "".join(listed))
    assert scanned("root")[1] == {"cat": 3, "dog": 3}
    write("root/metadata.csv", "file_name,label\ncat/0.png,1\n" + "".join(listed[1:]))
    assert "different classes" in lupi("scan", "root", status=1).stderr


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("IMG_204{i}.jpg", "12 items (images), 2 classes, 4 groups"),
        ("DSC0731{i}.JPG", "12 items (images)"),
        ("PXL_20240105_10301{i}123.jpg", "12 items (images)"),
        ("frame_{i}.png", "4 items (frames)"),
        ("img_0000{i}.jpg", "4 items (frames)"),
        ("00012{i}.png", "4 items (frames)"),
        ("view-{i}.png", "4 items (views)"),
    ],
)
def test_folders_in_a_class_are_albums_clips_or_objects_by_their_names(name, expected):
    tree("{label}/{folder}/" + name, folder=["spring", "autumn"])
    assert expected in scanned("root")[0]


def test_folders_whose_pictures_differ_in_size_need_the_flag():
    for folder in ["cat/a", "cat/b", "dog/a", "dog/b"]:
        for i in range(3):
            picture(f"root/{folder}/photo{i}.png", (40 + i, 40))
    assert "--media images, views or frames" in lupi("scan", "root", status=1).stderr
    assert "4 items (views)" in scanned("root", "--media", "views")[0]


def test_sidecars_and_strays_are_no_items():
    tree("{label}/IMG_000{i}.jpg")
    for name in ["IMG_0000.jpg:Zone.Identifier", "IMG_0000.MOV", "IMG_0001.AAE", "IMG_0001.CR2", "notes"]:
        write("root/cat/" + name, "[ZoneTransfer]")
    write("root/cat/IMG_0002.jpg.cos", b"\0\1")
    write("root/dog/holiday.mp4", "x")
    write("root/mount.obj", TETRAHEDRON.format(1))
    said = lupi("extract", "root", "--features", QUICK, "--strict", "-o", "out").stderr
    assert "6 items (images)" in said and "2 other files skipped" in said
    assert {Path(row["path"]).name for row in rows(Path("out/skipped.csv"))} == {"holiday.mp4", "mount.obj"}


def test_a_cameras_proxies_and_a_downloads_thumbnails_are_no_clips():
    for name in ["a.MP4", "a.LRV", "a.THM", "b.mp4", "b.jpg", "b.info.json"]:
        for label in PETS:
            write(f"root/{label}/{name}", b"\0")
    assert "4 items (videos)" in scanned("root")[0]


def test_as_many_pictures_as_videos_need_the_flag():
    tree("{label}/{i}.png", count=2)
    for label in PETS:
        write(f"root/{label}/clip.mp4", b"\0")
    assert "--media images or videos" in lupi("scan", "root", status=1).stderr
    assert "2 items (videos)" in scanned("root", "--media", "videos")[0]


def test_gifs_are_clips_where_motion_is_asked_for():
    tree("{label}/{i}.gif")
    assert "6 items (images)" in scanned("root")[0]
    assert "6 items (videos), 2 classes" in scanned("root", "--media", "videos")[0]
    assert "6 items (videos), 2 classes" in scanned("root", "--features", "hof")[0]


def test_files_that_differ_in_their_extension_are_both_used():
    tree("{label}/{i}.jpg")
    picture("root/cat/0.png")
    lupi("train", "root", *FAST)
    assert [row["id"] for row in rows(Path("out/predictions.csv"))][:3] == ["cat/0.jpg", "cat/0.png", "cat/1"]


def test_roboflows_copies_stay_on_one_side():
    tree("{label}/p{i}_jpg.rf.{hash}.jpg", hash=[letter * 32 for letter in "abc"])
    assert "6 groups" in lupi("evaluate", "root", *FAST).stderr
    for repeat in "01":
        listed = [row for row in rows(Path("out/splits.csv")) if row["repeat"] == repeat]
        assert len({(row["id"].split(".rf.")[0], row["role"]) for row in listed}) == 6


def test_names_match_in_either_unicode_form():
    for source, form in [("photos", "NFC"), ("art", "NFD")]:
        for name in ["café/é.png", "thé/é.png"]:
            picture(unicodedata.normalize(form, f"{source}/{name}"))
    assert "lacks" not in lupi("scan", "photos", "--unpaired", "art").stdout
    assert "pairs with 2 of 2" in lupi("scan", "photos", "--paired", "art").stdout


def test_a_name_that_is_not_utf8_is_an_error():
    tree("{label}/{i}.png")
    picture(os.fsdecode(b"root/caf\xe9/0.png"))
    assert r"caf\xe9/0.png" in lupi("scan", "root", status=1).stderr


def test_a_given_test_set_replaces_the_trees_own():
    tree("{part}/{label}/{i}.png", part=["train", "test"])
    for label in PETS:
        picture(f"other/{label}/new.png")
    lupi("evaluate", "root", "--test", "other", *FAST)
    assert {(row["id"].split("/")[0], row["role"]) for row in rows(Path("out/splits.csv"))} == {
        ("train", "train"),
        ("cat", "test"),
        ("dog", "test"),
    }


def test_test_classes_under_other_names_are_an_error():
    tree("{label}/{i}.png")
    picture("other/cats/0.png")
    picture("other/DOG/0.png")
    said = lupi("evaluate", "root", "--test", "other", *FAST, status=1).stderr.splitlines()[-1]
    assert "classes cats and the training side has cat" in said


def test_a_model_of_meshes_is_tested_on_photos():
    for number, label in enumerate(PETS):
        picture(f"photos/{label}/0.png")
        for i in range(2):
            write(f"root/{label}/{i}.obj", TETRAHEDRON.format(1 + 4 * number + i))
    lupi("evaluate", "root", "--test", "photos", *FAST, "--features", QUICK + ",size=32")
    assert ids_tested() == {"test/cat/0", "test/dog/0"}


def test_a_spreadsheet_is_refused_with_the_remedy():
    assert "save it as CSV" in lupi("scan", write("labels.xlsx", "PK"), status=1).stderr
