import base64
import io
import re
from pathlib import Path

import numpy as np
from PIL import Image

from tests.support import QUICK, blobs, lupi, write, write_table

SHEET = Path("out/contact-sheet.html")


def shown():
    """The pictures of each figure, by its caption."""
    figures = re.findall(r"<figure>(.*?)<figcaption>(.*?)</figcaption>", SHEET.read_text())
    return [
        (
            caption,
            [
                np.array(Image.open(io.BytesIO(base64.b64decode(data))))
                for data in re.findall('base64,(.*?)"', rows)
            ],
        )
        for rows, caption in figures
    ]


def test_a_network_is_shown_its_crop_and_a_twin_its_box():
    pixels = np.full((100, 300, 3), (255, 0, 0), np.uint8)
    pixels[:, 90:210] = (0, 0, 255)
    Path("photos/<b>").mkdir(parents=True)
    Image.fromarray(pixels).save("photos/<b>/flag.png")
    write("photos/<b>/broken.png", "no picture")
    write("boxes.csv", "filename,xmin,ymin,xmax,ymax\nflag.png,0,0,80,100\n")
    lupi("scan", "photos", "--features", "resnet18", "--paired", "boxes.csv", "-o", "out")
    (problem, nothing), (caption, [crop]), (_, [box]) = shown()
    assert "broken" in problem and 'class="problem"' in problem and nothing == []
    assert caption == "&lt;b&gt;/flag" and "<b>" not in SHEET.read_text()
    assert abs(crop - np.array([0, 0, 255])).max() < 4 and abs(box - np.array([255, 0, 0])).max() < 4


def test_clips_are_shown_as_frames_and_skeletons_are_drawn(drawn):
    lupi("scan", drawn / "videos", "--features", "hof", "--paired", drawn / "skeletons", "-o", "out")
    figures = shown()
    assert len(figures) == 2 * 4 * 2 and all(len(pictures) == 4 for _, pictures in figures)
    assert [caption for caption, _ in figures[:8]] == [caption for caption, _ in figures[8:]]
    assert all(0.005 < (picture.mean(-1) < 200).mean() < 0.2 for _, pictures in figures[8:] for picture in pictures)


def test_a_table_is_shown_by_its_first_columns():
    x, labels = blobs(0, per_class=1, width=20)
    lupi("scan", write_table("t.npz", x, labels), "-o", "out")
    assert "The first 8 of 20 features" in SHEET.read_text() and f"<td>{x[2, 7]:.4g}</td>" in SHEET.read_text()


def test_a_sheet_replaces_only_an_unedited_one_and_leaves_a_run_alone(drawn):
    options = (drawn / "photos", "--features", QUICK, "--methods", "svm", "--repeats", 1, "-o", "out")
    lupi("train", *options)
    before = {path: path.read_bytes() for path in Path("out").glob("*.*")}
    lupi("scan", *options)
    lupi("scan", *options, "--classes", "circle,cross")
    assert all(path.read_bytes() == content for path, content in before.items())
    edited = write(SHEET, "<p>Mine</p>" + SHEET.read_text()).read_text()
    assert "would be overwritten" in lupi("scan", *options, status=1).stderr
    assert SHEET.read_text() == edited
