import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from tests.support import QUICK, blobs, lupi, results, rows, summary, write, write_table

FAST = ("--features", QUICK, "--methods", "svm", "--repeats", 3, "-o", "out")


def sides(key):
    """For each repeat and key, whether its items are tested, trained on, or both."""
    found = defaultdict(set)
    for row in rows(Path("out/splits.csv")):
        found[row["repeat"], key(row["id"])].add(row["role"] == "test")
    return list(found.values())


def test_litter_and_link_loops_change_nothing(photos):
    before = lupi("scan", photos).stdout
    for name in [".DS_Store", "cross/._cross-000.jpg", "__MACOSX/cross/a.jpg", "cross/Thumbs.db", "README.md"]:
        write(photos / name, "x")
    write(photos / "cross/.ipynb_checkpoints/a.jpg", "x")
    (photos / "cross/loop").symlink_to("..")
    (photos / "circle/above").symlink_to("../..")
    (photos / "circle/beside").symlink_to("../cross")
    assert lupi("scan", photos).stdout == before


def test_train_and_test_folders_are_a_split(photos):
    for path in list(photos.glob("*/*")):
        write(
            Path("split", "test" if path.stem[-1] in "012" else "train", path.parent.name, path.name),
            path.read_bytes(),
        )
    shutil.copy("split/test/cross/cross-000.jpg", "split/train/cross/copy.jpg")
    assert "1 item tied to the test set" in lupi("run", "split", *FAST).stderr
    listed = rows(Path("out/splits.csv"))
    assert summary("out")["classes"] == ["circle", "cross", "triangle"]
    assert len(listed) == 36 and all(row["id"].startswith(row["role"]) for row in listed)

    Path("split/train/cross/copy.jpg").unlink()
    lupi("run", "split", *FAST)
    given = results("out")
    lupi("run", "split/train", "--test", "split/test", *FAST)
    assert results("out") == given


def test_the_vocabulary_ignores_the_test_set_the_seed_and_the_classes(photos, drawn):
    vocabularies = set()
    for extra in [(), ("--test", drawn / "clipart"), ("--seed", 5, "--classes", "cross,circle", "--threads", 1)]:
        lupi("extract", photos, *FAST, *extra, "--cache", f"cache{len(extra)}")
        vocabularies.add(Path("out/vocabulary-dsift.safetensors").read_bytes())
    assert len(vocabularies) == 1


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("{label}/v_{label}_g{group:02}_c{i:02}", ()),
        ("{label}/My_film_{group}_{label}_f_nm_np1_fr_med_{i}", ()),
        ("{label}/a{label}_s{group}_t{i}", ()),
        ("S001C{i:03}P{group:03}R001A00{number}", ("--label", r"A(\d+)")),
        ("{label}/{i}-by-{group}", ("--group", r"by-(\d+)")),
    ],
)
def test_a_group_never_straddles_a_split(photos, name, options):
    groups = {}
    for number, folder in enumerate(sorted(photos.iterdir())):
        for i, path in enumerate(sorted(folder.iterdir())):
            id = name.format(label=folder.name, group=i // 2, i=i, number=number)
            groups[id] = (i // 2, number if "_g" in name else None)
            write(f"named/{id}.jpg", path.read_bytes())
    lupi("evaluate", "named", *FAST, *options)
    assert len(summary("out")["classes"]) == 3 and all(len(side) == 1 for side in sides(groups.get))


def test_copies_stay_on_one_side_and_conflicts_are_reported(photos):
    for path in list(photos.glob("*/*")):
        write(photos / "unlabelled" / path.name, path.read_bytes())
    shutil.copy(photos / "cross/cross-000.jpg", photos / "circle/cross-000.jpg")
    assert "circle/cross-000 = cross/cross-000" in lupi("evaluate", photos, *FAST).stderr
    assert all(len(side) == 1 for side in sides(lambda id: id.split("/")[1]))


def test_a_folder_of_views_is_one_item(photos):
    for path in photos.glob("*/*"):
        write(Path("objects", path.parent.name, f"object{int(path.stem[-3:]) // 3}", path.name), path.read_bytes())
    assert "12 items (views)" in lupi("run", "objects", *FAST).stderr
    assert [row["id"] for row in rows(lupi("predict", "out/model.lupi", "objects/cross").stdout)][0] == "object0"
    assert len(rows(lupi("predict", "out/model.lupi", photos).stdout)) == 36


def test_twins_join_by_id_by_stem_or_by_capture(photos, drawn):
    def paired(folder, *options):
        lupi("evaluate", photos, "--paired", folder, *FAST, "--methods", "svm-plus", *options)
        return results("out")

    for path in (drawn / "boxes").glob("*/*"):
        write(f"misfiled/circle/{path.name}", path.read_bytes())
        write(f"renamed/box_of_{path.name}", path.read_bytes())
    assert paired(drawn / "boxes") == paired("misfiled") == paired("renamed", "--pair-by", r"([a-z]+-\d+)$")
    assert "--pair-by" in lupi("scan", photos, "--paired", "renamed", status=1).stderr


def test_pairs_stay_aligned_around_a_broken_file(photos, drawn):
    options = (photos, "--paired", drawn / "boxes", *FAST, "--methods", "svm-plus")
    lupi("extract", *options)
    shutil.copy("out/vocabulary-dsift.safetensors", "words")
    options += ("--features", QUICK + ",vocabulary=words")
    write(photos / "circle/circle-003.jpg", "broken")
    lupi("evaluate", *options, "--strict", status=1)
    lupi("evaluate", *options)
    broken = results("out")
    assert summary("out")["skipped"] == 2
    (photos / "circle/circle-003.jpg").unlink()
    lupi("evaluate", *options)
    assert results("out") == broken


def test_unpaired_classes_match_loosely_down_to_one_file(photos, drawn):
    write("art/CROSS.png", (drawn / "clipart/cross/art-000.png").read_bytes())
    write("art/Tri-angle.png", (drawn / "clipart/triangle/art-000.png").read_bytes())
    write("art/star.png", (drawn / "clipart/circle/art-000.png").read_bytes())
    said = lupi("run", photos, "--unpaired", "art", "--features", QUICK, "--repeats", 2).stderr
    assert "main view alone: circle" in said and "left out: star" in said


@pytest.mark.parametrize("recipe", ["table", "dap"])
def test_a_class_attribute_table_serves_the_paired_methods(recipe):
    write_table("main.npz", *blobs(0, gap=5))
    write("traits.csv", "class,furry,big\n0,1,0\n2,0,1\n7,1,1\n")
    options = (
        "--privileged-features",
        recipe,
        "--methods",
        "svm-plus,lmibpi",
        "--train-per-class",
        8,
        "--repeats",
        2,
    )
    lupi("evaluate", "main.npz", "--unpaired", "traits.csv", *options, "-o", "out")
    assert all(method["accuracy"] > 0.9 for method in summary("out")["methods"].values())


def test_odd_names_survive_every_output_and_stay_text(photos):
    names = {"circle": "=1+1", "cross": "<script>alert(1)", "triangle": 'café, "é_%" x'}
    for old, new in names.items():
        (photos / old).rename(photos / new)
    lupi("run", photos, "--features", QUICK, "--tasks", "one-vs-one", "--repeats", 2, "-o", "out")
    assert set(summary("out")["classes"]) == set(names.values())
    assert {row["label"] for row in rows(Path("out/predictions.csv"))} == {"'=1+1", *names.values()} - {"=1+1"}
    for path in Path("out").rglob("*.*"):
        if path.suffix == ".csv":
            assert not any(cell.startswith("=") for row in rows(path) for cell in row.values())
        if path.suffix in (".html", ".svg", ".md", ".tex"):
            assert "<script" not in path.read_text()
    assert r"é\_\%" in Path("out/tables/tasks.tex").read_text()
    before = results("out")
    lupi("evaluate", photos, "--features", QUICK, "--splits", "out/splits.csv", "-o", "again")
    assert results("again") == before
