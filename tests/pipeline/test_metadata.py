import json
from pathlib import Path

import numpy as np
import pytest

from tests.support import blobs, lupi, rows, write, write_table

X, LABELS = blobs(0, per_class=12, gap=1.0)
IDS = [f"i{i:04}" for i in range(len(X))]
COLOURS = np.random.default_rng(1).choice(["blue", "green", "red"], len(X))
WEIGHTS = np.random.default_rng(2).integers(1, 9, len(X)) + 4.0 * LABELS
WEIGHTS[3::6] = np.nan


@pytest.fixture(autouse=True)
def main(scratch):
    write_table("main.npz", X, LABELS)


def table(name, **columns):
    lines = [columns, *zip(*columns.values(), strict=True)]
    return write(name, "".join(",".join(map(str, line)) + "\n" for line in lines))


def scores(twins, role="--paired"):
    lupi("train", "main.npz", role, twins, "--methods", "svm-plus", "--repeats", 0, "-o", f"{twins}.out")
    return [float(row["score"]) for row in rows(Path(f"{twins}.out/predictions.csv"))]


def scan(*arguments, status=0):
    done = lupi("scan", "main.npz", "--paired", *arguments, status=status)
    return done.stderr if status else done.stdout


def test_metadata_teaches_as_its_encoding_by_numpy_does():
    blank = np.isnan(WEIGHTS)
    columns = {
        "id": IDS,
        "colour": [colour.title() if i % 5 == 0 else colour for i, colour in enumerate(COLOURS)],
        "weight": [["", "NA"][i % 4 // 2] if blank[i] else weight for i, weight in enumerate(WEIGHTS)],
        "species": np.array(["ant", "bee", "fly"])[LABELS],
        "owner": [f"owner{i}" for i in range(len(X))],
        "site_id": ["ab"[i // 18] for i in range(len(X))],
    }
    encoded = [np.where(blank, np.nanmean(WEIGHTS), WEIGHTS), *(c == COLOURS for c in np.unique(COLOURS)), blank]
    expected = scores(write_table("encoded.npz", np.column_stack(encoded), LABELS))
    assert scores(table("meta.csv", **columns)) == pytest.approx(expected, abs=1e-4)
    assert scores(write_table("less.npz", np.column_stack(encoded[:1]), LABELS)) != pytest.approx(
        expected, abs=1e-4
    )

    text = scan("meta.csv")
    assert "'colour' (3 values)" in text and "'weight' (6 cells, marked" in text
    assert "copies of the label: 'species'" in text and "being text: 'owner', 'site_id'" in text
    assert "'species' (3 values)" in scan("meta.csv", "--privileged-features", "table:keep=species")


def test_a_blank_row_is_no_twin():
    weights = ["" if np.isnan(weight) else weight for weight in WEIGHTS]
    assert "pairs with 30 of 36" in scan(table("gaps.csv", id=IDS, weight=weights))

    records = [{"id": name} | ({"weight": w} if w else {}) for name, w in zip(IDS, weights, strict=True)]
    assert "pairs with 30 of 36" in scan(write("gaps.jsonl", "\n".join(map(json.dumps, records[3:] + records[:3]))))


def test_a_copy_of_the_label_with_gaps_stays_out():
    codes = ["" if i % 7 == 0 else label for i, label in enumerate(LABELS)]
    assert "copies of the label: 'code'" in scan(
        table("copy.csv", id=IDS, label=LABELS, code=codes, colour=COLOURS)
    )


def test_only_blank_cells_are_filled_and_only_in_privileged_tables():
    weights = ["", *range(50, 84), "5 kg"]
    assert "line 37, column 2 'weight'" in scan(table("units.csv", id=IDS, weight=weights), status=1)

    gaps = table("gaps.csv", id=IDS, label=LABELS, weight=WEIGHTS, colour=COLOURS)
    assert "line 5, column 3 'weight'" in lupi("scan", gaps, status=1).stderr
    assert "line 5, column 3 'weight'" in lupi("scan", "main.npz", "--unpaired", gaps, status=1).stderr


def test_categories_may_describe_pictures_or_classes(photos):
    names = [str(path.relative_to(photos)) for path in sorted(photos.rglob("*.*"))]
    lights = [["day", "night"][i % 2] for i in range(len(names))]
    text = lupi("scan", photos, "--paired", table("light.csv", image_name=names, light=lights)).stdout
    assert "(table)" in text and "'light' (2 values)" in text and "(100%)" in text

    write("traits.csv", "class,diet,legs\n0,meat,4\n1,plants,\n2,meat,2\n3,plants,9\n")
    write("encoded.csv", "class,legs,meat,plants\n0,4,1,0\n1,5,0,1\n2,2,1,0\n3,9,0,1\n")
    assert scores("traits.csv", "--unpaired") == scores("encoded.csv", "--unpaired")
