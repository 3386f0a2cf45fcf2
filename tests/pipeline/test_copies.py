"""Near-copies stay on one side of every split, and pictures that only look alike are left apart."""

import re
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from tests.support import blobs, lupi, rows, summary, write_table

TINY = "dsift:words=16,step=8,size=48"
SIDE = 128


def scene(seed):
    """Like a photo, it has detail at every scale."""
    rng = np.random.default_rng(seed)
    layers = [
        np.asarray(Image.fromarray(rng.integers(0, 256, (n, n, 3), np.uint8)).resize((SIDE, SIDE), Image.BICUBIC))
        for n in (3, 6, 12, 24)
    ]
    return Image.fromarray(np.mean(layers, axis=0).astype(np.uint8))


def noisy(picture, seed=0, sigma=8):
    noise = np.random.default_rng(seed).normal(0, sigma, np.shape(picture))
    return Image.fromarray(np.clip(np.asarray(picture) + noise, 0, 255).astype(np.uint8))


def half(picture):
    return picture.resize((picture.width // 2, picture.height // 2))


def save(picture, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    picture.save(path)


def scenes(folder, numbers, change=lambda picture: picture, suffix=""):
    for n in numbers:
        save(change(scene(n)), f"{folder}/{'abc'[n % 3]}/n{n}x{suffix}.jpg")


def evaluate(*arguments, recipe=TINY, status=0):
    options = ("--features", recipe, "--methods", "svm", "--repeats", 6, "-o", "out")
    return lupi("evaluate", *arguments, *options, status=status).stderr


def copies_counted(said):
    match = re.search(r"(\d+) near-cop", said)
    return int(match[1]) if match else 0


def straddling():
    """The numbers that are on both sides of some split."""
    sides = defaultdict(set)
    for row in rows(Path("out/splits.csv")):
        sides[row["repeat"], re.search(r"n(\d+)x", row["id"])[1]].add(row["role"] == "test")
    return {number for (_, number), tested in sides.items() if len(tested) == 2}


CHANGES = {
    "half": half,
    "stretched": lambda picture: picture.resize((200, 90)),
    "mirrored": ImageOps.mirror,
    "upside down": ImageOps.flip,
    "quarter turn": lambda picture: picture.rotate(90),
    "transverse": lambda picture: picture.transpose(Image.TRANSVERSE),
    "brighter": lambda picture: ImageEnhance.Brightness(picture).enhance(1.3),
    "flatter": lambda picture: ImageEnhance.Contrast(picture).enhance(0.6),
    "grey": ImageOps.grayscale,
    "blurred": lambda picture: picture.filter(ImageFilter.GaussianBlur(1.5)),
    "noisy": noisy,
    "cropped": lambda picture: picture.crop((12, 2, 126, 118)),
    "shifted": lambda picture: picture.rotate(0, translate=(6, -5)),
    "rotated": lambda picture: picture.rotate(8, Image.BILINEAR),
    "several": lambda picture: half(
        noisy(ImageOps.mirror(picture).rotate(-5, Image.BILINEAR).crop((6, 6, 122, 122)))
    ),
}


def test_every_kind_of_copy_stays_with_its_original():
    count = 2 * len(CHANGES)
    scenes("photos", range(count + 12))
    for n, change in enumerate(2 * list(CHANGES.values())):
        scenes("photos", [n], change, "-copy")
    said = evaluate("photos")
    assert [list(CHANGES)[int(n) % len(CHANGES)] for n in straddling()] == []
    assert copies_counted(said) == count


def test_unlabelled_copies_are_tied_and_a_rerun_searches_nothing():
    scenes("photos", range(18))
    for n in range(18):
        save(half(scene(n)), f"photos/unlabelled/n{n}x.png")
    assert copies_counted(evaluate("photos")) == 18 and not straddling()
    shutil.rmtree(next(Path("cache").glob("fingerprints-*")))
    assert copies_counted(evaluate("photos")) == 18
    assert not list(Path("cache").glob("fingerprints-*"))


def test_extract_alone_takes_no_fingerprints():
    scenes("photos", range(6))
    lupi("extract", "photos", "--features", TINY)
    assert not list(Path("cache").glob("fingerprints-*"))


def test_unpaired_copies_are_kept_out_whatever_their_recipe():
    scenes("photos", range(18))
    scenes("small", range(18), half)
    said = evaluate("photos", "--unpaired", "small", "--privileged-features", "dsift:words=8,step=8")
    assert copies_counted(said) == 18 and "up to 6 unpaired items tied" in said


def test_an_unpaired_copy_of_a_twin_is_kept_out():
    scenes("photos", range(18))
    for n in range(18):
        save(scene(100 + n), f"twins/{'abc'[n % 3]}/n{n}x.jpg")
        save(half(scene(100 + n)), f"small/{'abc'[n % 3]}/other{n}.jpg")
    assert "up to 6 unpaired items tied" in evaluate("photos", "--paired", "twins", "--unpaired", "small")


@pytest.mark.parametrize("change", [half, lambda picture: picture])
def test_a_test_set_of_copies_stops_the_run_and_a_few_are_kept_out(change):
    scenes("photos", range(18))
    scenes("copies", range(12), change, "-copy")
    said = evaluate("photos", "--test", "copies", status=1)
    assert "12 of 12 test items are copies" in said and "a/n0x-copy = a/n0x" in said

    scenes("few", range(15, 27), change, "-copy")
    assert "3 items tied to the test set" in evaluate("photos", "--test", "few")
    assert not straddling()


def test_objects_are_tied_by_most_of_their_views_and_not_by_one():
    for n in range(12):
        for view in range(4):
            picture = scene(1000 + n % 3 if view == 0 else 10 * n + view)
            save(noisy(picture, n), f"objects/{'abc'[n % 3]}/n{n}x/view{view}.jpg")
            if n < 3:
                save(half(picture), f"objects/{'abc'[n]}/n{n}x-copy/view{view}.jpg")
    assert copies_counted(evaluate("objects", "--media", "views")) == 3
    assert not straddling()


def before_one_background(n):
    picture = scene(0)
    x, y = 14 + 16 * (n % 6), 14 + 16 * (n // 6)
    ImageDraw.Draw(picture).ellipse((x, y, x + 12, y + 12), "white")
    return picture


def stripes(n):
    wave = 128 + 90 * np.sin(np.arange(SIDE) / 3 + 0.05 * n)
    return noisy(Image.fromarray(np.tile(wave, (SIDE, 1)).astype(np.uint8)), n, 20)


def clip_art(n):
    picture = Image.new("RGB", (SIDE, SIDE), "white")
    ImageDraw.Draw(picture).circle((64 + 3 * (n % 6), 64), 14 + 5 * (n // 6), outline="black", width=3)
    return picture


def ramp(n):
    return Image.fromarray(np.tile(np.linspace(n, 150 + 2 * n, SIDE), (SIDE, 1)).astype(np.uint8))


@pytest.mark.parametrize("draw", [before_one_background, stripes, clip_art, lambda n: noisy(ramp(n), n, 3)])
def test_pictures_that_only_look_alike_are_not_tied(draw):
    """Nor does the tiny vocabulary, under which many of them have the same features, stop the run."""
    for n in range(36):
        save(draw(n), f"photos/{'abc'[n % 3]}/n{n}x.png")
    assert copies_counted(evaluate("photos")) == 0


def test_copies_of_clips_are_tied_and_clips_of_one_fixed_camera_are_not():
    for n in range(9):
        frames = [scene(0) for _ in range(16)]
        for t, frame in enumerate(frames):
            # Clips n and n + 1 can take one path in opposite directions, and so have the same mean frame.
            x, y = 8 + 6 * (t if n % 2 else 15 - t), 10 + 22 * (n // 2)
            ImageDraw.Draw(frame).rectangle((x, y, x + 16, y + 16), "white")
        folder = Path("clips", "abc"[n % 3])
        folder.mkdir(parents=True, exist_ok=True)
        raw = ["ffmpeg", "-v", "error", "-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{SIDE}x{SIDE}", "-i", "-"]
        outputs = ["-q:v", "3", folder / f"n{n}x.avi"]
        if n < 4:
            outputs += ["-vf", "hflip,scale=64:64", "-c:v", "mjpeg", "-q:v", "4", folder / f"n{n}x-copy.avi"]
        subprocess.run(raw + outputs, input=b"".join(frame.tobytes() for frame in frames), check=True)
    assert copies_counted(evaluate("clips", recipe="hof:words=8,size=64")) == 4
    assert not straddling()


@pytest.mark.parametrize("per_class", [20, 1000])  # Searched in full, and in trees.
def test_near_equal_rows_of_a_wide_table_are_tied(per_class):
    x, labels = blobs(0, per_class=per_class, width=48)
    both = np.vstack([x, x + 0.03 * np.random.default_rng(1).normal(size=x.shape)])
    ids = [f"n{n}x{copy}" for copy in "ab" for n in range(len(x))]
    write_table("t.npz", both, np.tile(labels, 2), ids)
    said = lupi("evaluate", "t.npz", "--methods", "svm", "--train-per-class", 5, "--repeats", 2, "-o", "out").stderr
    assert copies_counted(said) == len(x) and not straddling()


@pytest.mark.parametrize("count", [60, 200])
def test_the_rows_of_a_tight_class_are_not_tied(count):
    rng = np.random.default_rng(0)
    labels = np.arange(count) % 10
    write_table("t.npz", rng.normal(size=(10, 64))[labels] + 0.02 * rng.normal(size=(count, 64)), labels)
    assert copies_counted(lupi("evaluate", "t.npz", "--methods", "svm", "--repeats", 1, "-o", "out").stderr) == 0
    assert summary("out")["methods"]["svm"]["accuracy"] == 1
