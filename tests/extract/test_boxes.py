import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support import QUICK, features, lupi, write

WIDTH, HEIGHT = 200, 100
BOX = (60, 20, 140, 80)  # Left, top, right and bottom, in pixels.
YOLO_BOX = [0.5, 0.5, 0.4, 0.6]
CORNERS = [0.3, 0.2, 0.7, 0.2, 0.7, 0.8, 0.3, 0.8]
# A standing person in COCO's order, which goes from side to side.
PERSON = np.array(
    [(0.5, 0.25), *[(0.5 + s * (0.02 + y / 5), y) for y in np.linspace(0.22, 0.78, 8) for s in (1, -1)]]
)
RECIPE = ("--features", "resnet18")


def save_picture(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(0).integers(0, 256, (HEIGHT // 5, WIDTH // 5, 3), dtype=np.uint8)
    picture = Image.fromarray(pixels).resize((WIDTH, HEIGHT))
    picture.save(path)
    return picture


def assert_each_is_the_crop(folder, names):
    """Each name's box, on its own copy of the picture, must give the features of Pillow's crop."""
    for name in names:
        save_picture(f"{folder}/{name}.png").crop(BOX).save("crop.png")
    expected = features("crop.png", *RECIPE)["crop"]
    found = features(folder, "--media", "boxes", "--strict", *RECIPE)
    assert sorted(found) == sorted(names)
    assert [name for name in names if not np.allclose(found[name], expected, atol=1e-4)] == []


def yolo(*parts):
    return "0 " + " ".join(f"{value:g}" for part in parts for value in np.ravel(part)) + "\n"


def coco(name, annotations, **image):
    images = [{"id": 7, "file_name": f"{name}.png", **image}]
    categories = [{"id": 1, "name": "thing", "keypoints": [], "skeleton": []}]
    notes = [{"image_id": 7, "category_id": 1, **note} for note in annotations]
    return json.dumps({"images": images, "categories": categories, "annotations": notes})


def test_every_kind_of_yolo_line_gives_its_box():
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    ellipse = np.stack([0.5 + 0.2 * np.cos(angles), 0.5 + 0.3 * np.sin(angles)], axis=1)
    hidden = PERSON * (np.arange(17) % 5 > 0)[:, None]
    shapes = {
        "box": [YOLO_BOX],
        "oriented": [CORNERS],
        "diamond": [[0.5, 0.2, 0.7, 0.5, 0.5, 0.8, 0.3, 0.5]],
        "polygon": [CORNERS, [0.35, 0.5]],
        "traced": [ellipse],
        "xy": [YOLO_BOX, PERSON],
        "hidden": [YOLO_BOX, hidden],
        "visibility": [YOLO_BOX, np.c_[hidden, 2 * (hidden[:, 0] > 0)]],
        "scored": [YOLO_BOX, np.c_[PERSON, np.linspace(0.4, 0.99, 17)]],
        "two": [YOLO_BOX, [0.5, 0.3, 2, 0.5, 0.7, 1]],
    }
    tails = {"": [], "-confidence": [0.93], "-first-track": [0.93, 1], "-track": [0.93, 12], "-id": [3]}
    # Five corners, a confidence and a 1 could as well be six corners.
    names = [shape + tail for shape in shapes for tail in tails if shape + tail != "polygon-first-track"]
    for shape, parts in shapes.items():
        for tail, numbers in tails.items():
            if shape + tail in names:
                write(f"in/{shape}{tail}.txt", yolo(*parts, numbers))
    assert_each_is_the_crop("in", names)


@pytest.mark.parametrize(
    ("yaml", "line"),
    [
        ("kpt_shape: [2, 2]  # points, values\nnames:\n  0: fish\n", [*YOLO_BOX, 0.35, 0.3, 0.65, 0.35]),
        ("names: [fish]\nkpt_shape:\n- 2\n- 2\n", [*YOLO_BOX, 0.35, 0.3, 0.65, 0.35]),
        ("names: [fish]\n", [0.5, 0.5, 0.7, 0.8, 0.3, 0.6, 0.4, 0.2]),
    ],
)
def test_an_unclear_yolo_line_is_refused_until_the_yaml_settles_it(yaml, line):
    write("set/in/a.txt", yolo(line))
    save_picture("set/in/a.png")
    assert "kpt_shape" in lupi("extract", "set/in", "--media", "boxes", *RECIPE, status=1).stderr
    write("set/data.yaml", yaml)
    assert_each_is_the_crop("set/in", ["a"])


def test_coco_placeholders_are_ignored():
    box = {"bbox": [60, 20, 80, 60]}
    files = {
        "placeholders": coco("placeholders", [{"bbox": b} for b in ([0] * 4, [], None, [-1] * 4)] + [box]),
        "sizeless": coco("sizeless", [{**box, "keypoints": []}], width=None, height=None),
        "texts": coco("texts", [{"bbox": ["120", "40", "160", "120"], "image_id": "7"}], width="400", height="200"),
        "dragged": coco("dragged", [{"bbox": [140, 80, -80, -60], "keypoints": [0, 0, 0]}]),
        "shares": coco("shares", [{"bbox": [0.3, 0.2, 0.4, 0.6]}], width=WIDTH, height=HEIGHT),
    }
    for name, text in files.items():
        write(f"in/{name}.json", text)
    assert_each_is_the_crop("in", list(files))


def test_tables_of_boxes_go_by_their_columns():
    files = {
        "blank": "filename,xmin,ymin,xmax,ymax\nblank.png,60,20,140,80\nnothing.png,,,,\nnone.png,NA,NA,NA,NA\n",
        "named": "image_name,x_min,y_min,x_max,y_max\nnamed.png,60,20,140,80\n",
        "unnamed": "Foto,x0,y0,x1,y1\nunnamed.png,60,20,140,80\n",
        "centred": "image_id,class,x_center,y_center,width,height\ncentred,cat,0.5,0.5,0.4,0.6\n",
        "halved": "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height\n"
        "cat,30,10,40,30,halved.png,100,50\n",
    }
    for name, text in files.items():
        write(f"in/{name}-boxes.csv", text)
    assert_each_is_the_crop("in", list(files))


def test_cvat_and_labelme_shapes_give_their_bounds():
    cvat = {
        "box": '<box xtl="60" ytl="20" xbr="140" ybr="80"/><points points="1,1"/><tag/>',
        "turned": '<box xtl="70" ytl="10" xbr="130" ybr="90" rotation="90"/>',
        "polygon": '<polygon points="60,20;140,30;100,80"/>',
        "ellipse": '<ellipse cx="100" cy="50" rx="40" ry="30"/>',
        "mask": '<mask rle="4800" left="60" top="20" width="80" height="60"/>',
    }
    images = "".join(f'<image name="{n}.png" width="200" height="100">{s}</image>' for n, s in cvat.items())
    write("in/annotations.xml", f'<?xml version="1.0"?>\n<annotations><version>1.1</version>{images}</annotations>')
    labelme = {
        "rectangle": [("rectangle", [[140, 80], [60, 20]]), ("point", [[1, 1]])],
        "circles": [("circle", [[90, 50], [90, 20]]), ("circle", [[130, 50], [136, 58]])],
    }
    for name, shapes in labelme.items():
        listed = [{"label": "cat", "points": points, "shape_type": kind} for kind, points in shapes]
        write(f"in/{name}.json", json.dumps({"shapes": listed, "imagePath": f"{name}.png"}))
    assert_each_is_the_crop("in", [*cvat, *labelme])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", " \n", "empty"),
        ("a.xml", '<annotations><track id="0"/></annotations>', "CVAT for images"),
        ("a.txt", "0 0.5 0.5 0.2 0.2 -0.7\n", "by its corners"),
        ("a.csv", "filename,xmin,ymin,xmax,ymax\na.png,60,20,,80\n", "lacks a coordinate"),
    ],
)
def test_a_bad_box_file_names_its_fault(name, text, cause):
    write(f"in/{name}", text)
    save_picture("in/a.png")
    assert cause in lupi("extract", "in", "--media", "boxes", *RECIPE, status=1).stderr


def test_features_named_like_a_box_stay_a_table():
    write(
        "t.csv",
        "id,label,X,Y,Width,Height\n" + "".join(f"cell{i},{'ab'[i % 2]},{i},2,{3 * i},4\n" for i in range(6)),
    )
    assert features("t.csv")["cell2"].tolist() == [2, 2, 6, 4]


def labels_of(root):
    lupi("extract", root, "--features", "dsift:words=4,step=32", "--export", "features.npz")
    with np.load("features.npz") as saved:
        return dict(zip([Path(id).name for id in saved["ids"]], saved["labels"], strict=True))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("data.yaml", "nc: 2\nnames: ['cat''s, #1',  # first\n  \"caf\\xE9\"]\nroboflow:\n  version: 1\n"),
        ("pets.yml", "names:\r\n  1: café  # second\r\n  0: 'cat''s, #1'\r\ndownload: |\r\n  a: b\r\n"),
        ("data.yaml", 'names:\n- "cat\'s, #1"\n- café\nnc: 2\n'),
        ("data.yaml", 'names: {0: "cat\'s, #1", 1: café}\n'),
        ("labels/train/classes.txt", "cat's, #1\ncafé\n"),
        ("obj.names", "cat's, #1\r\ncafé\r\n"),
    ],
)
def test_yolo_classes_are_named_by_the_files_around_them(name, text):
    write(f"set/{name}", text)
    for number in range(3):
        save_picture(f"set/images/train/{number}.png").rotate(40 * number).save(f"set/images/train/{number}.png")
        write(f"set/labels/train/{number}.txt", f"{number} 0.5 0.5 0.4 0.6\n")
    assert labels_of("set") == {"0": "cat's, #1", "1": "café", "2": "2"}


def test_other_text_beside_pictures_is_no_annotation():
    for name in "ab":
        save_picture(f"main/cat/{name}.png")
    write("beside/cat/a.txt", "2 cats on 1 red sofa\n")
    write("beside/cat/b.txt", "1 1:0.5 2:0.5 3:0.2 4:0.1\n")
    write("beside/cat/a.xml", "<metadata><annotation/></metadata>")
    write("beside/cat/a.json", json.dumps({"images": [], "annotations": [{"caption": "a cat"}], "people": 2}))
    write("beside/_classes.csv", "filename,cat,dog\na.png,1,0\n")
    for name in "ab":
        save_picture(f"beside/cat/{name}.png")
    assert "1 caption file" in lupi("scan", "main", "--paired", "beside", status=1).stderr
    assert (
        "(boxes)"
        not in lupi(
            "scan", "main", "--paired", "beside", "--features", QUICK, "--privileged-features", QUICK
        ).stdout
    )
    write("beside/cat/a.txt", "0 0.5 0.5 0.4 0.6\n")
    write("beside/cat/b.txt", "0 0.5 0.5 0.4 0.6\n")
    assert "(boxes)" in lupi("scan", "main", "--paired", "beside").stdout
