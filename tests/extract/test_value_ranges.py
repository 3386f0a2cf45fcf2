from pathlib import Path

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps

from tests.extract.media_support import assert_alike, ffmpeg, png_chunk
from tests.support import features, lupi, write


@pytest.fixture
def grey(drawn):
    """A picture that uses all of 0 to 255, as floats."""
    Path("in").mkdir()
    photo = Image.open(drawn / "photos/triangle/triangle-000.jpg").convert("L")
    return np.asarray(ImageOps.autocontrast(photo, cutoff=1)).astype(float)


def save(path, values, type):
    Image.fromarray(np.round(values).astype(type)).save(write(path, b""))


def give_twins(levels):
    """Each picture that has no twin yet gets this one."""
    for path in Path("in").iterdir():
        if not Path(f"twins/{path.stem}.png").exists():
            save(f"twins/{path.stem}.png", levels, "u1")


def test_the_range_in_use_is_stretched(grey):
    save("in/twelve-bits.png", 16 * grey, "u2")
    save("in/centikelvin.png", 29000 + 4 * grey, "u2")
    tifffile.imwrite("in/degrees.tif", (18 + grey / 12).astype("f4"))
    tifffile.imwrite("in/tiny.tif", grey * 1e-9)
    tifffile.imwrite("in/half.tif", grey.astype("f2"))
    tifffile.imwrite("in/signed.tif", (8 * grey - 1000).astype("i2"))
    tifffile.imwrite("in/counts.tif", (1000 * grey).astype("u4"))
    give_twins(grey)
    assert_alike("in", "twins")


def test_holes_and_hot_pixels_do_not_set_the_range(grey):
    hole = np.zeros(grey.shape, bool)
    hole[:20, :30] = True
    for name, marker in [("nan", np.nan), ("marked", -9999), ("lowest", np.finfo("f4").min)]:
        tifffile.imwrite(f"in/{name}.tif", np.where(hole, marker, 20 + grey / 10).astype("f4"))
    stated = [(42113, "s", 0, "500")]
    tifffile.imwrite("in/stated.tif", np.where(hole, 500, grey + 1).astype("u2"), extratags=stated)
    save("in/zero.png", np.where(hole, 0, 29000 + grey), "u2")
    give_twins(np.where(hole, 0, grey))

    hot = np.zeros(grey.shape, bool)
    hot[::19, ::23] = True
    save("in/hot.png", np.where(hot, 60000, 7000 + grey), "u2")
    give_twins(np.where(hot, 255, grey))
    assert_alike("in", "twins")


def test_a_stated_range_is_used_and_ordinary_pictures_stay_as_they_are(grey):
    dull = 60 + grey // 4
    height, width = dull.shape
    twelve_bits = np.round(dull / 255 * 4095).astype("u2")
    write("in/maxval.pgm", f"P5\n# note\n{width} {height}\n4095\n".encode() + twelve_bits.astype(">u2").tobytes())
    write("in/text.pgm", f"P2 {width} {height} 4095 " + " ".join(map(str, twelve_bits.ravel())) + "\n")
    tifffile.imwrite("in/tags.tif", twelve_bits, extratags=[(280, "H", 1, 0), (281, "H", 1, 4095)])
    tifffile.imwrite("in/float-tags.tif", dull.astype("f4"), extratags=[(340, "f", 1, 0), (341, "f", 1, 255)])
    for name, values in [("scaled", 257 * dull), ("unscaled", twelve_bits)]:
        save(f"in/{name}.png", values, "u2")
        png = Path(f"in/{name}.png").read_bytes()
        write(f"in/{name}.png", png[:33] + png_chunk(b"sBIT", b"\x0c") + png[33:])
    pillow_heif.from_bytes("I;16", (width, height), (257 * dull).astype("u2").tobytes()).save(
        "in/a.heic", quality=-1
    )
    ffmpeg("-i in/scaled.png -pix_fmt yuv444p10le -c:v libaom-av1 -crf 0 in/ten-bits.avif")
    give_twins(dull)

    percent = grey // 5
    write("in/percent.pgm", f"P5 {width} {height} 100\n".encode() + percent.astype("u1").tobytes())
    give_twins(2.55 * percent)

    photo = 30 + grey * 3 // 4
    save("in/full-range.png", 257 * photo, "u2")
    tifffile.imwrite("in/zero-to-one.tif", (photo / 255).astype("f4"))
    give_twins(photo)
    assert_alike("in", "twins", 0.995)


def test_masks_are_stretched_and_dark_photos_are_not(grey):
    labels = np.zeros((64, 96), "u1")
    labels[10:40, 10:50] = 1
    labels[30:60, 40:80] = 3
    save("in/grey.png", labels, "u1")
    save("in/from-one.png", labels + 1, "u1")
    save("in/deep.png", labels, "u2")
    save("in/rgb.bmp", np.dstack([labels] * 3), "u1")
    Image.fromarray(labels).convert("P").save("in/palette.png")
    Image.frombytes("P", (96, 64), labels.tobytes()).save("in/no-palette.tif")
    give_twins(85 * labels)
    Image.frombytes("P", (96, 64), np.minimum(labels, 1).tobytes()).save("in/binary.png")
    give_twins(255 * np.minimum(labels, 1))
    void = np.arange(96) > 90
    save("in/void.png", np.where(void, 255, labels), "u1")
    give_twins(np.where(void, 255, 68 * labels))
    assert_alike("in", "twins")

    save("dark/photo.png", grey // 8, "u1")
    save("dark/gradient.png", np.tile(np.arange(200) // 10, (50, 1)), "u1")
    save("dark/drawing.png", np.where(labels, 10 * labels, 255), "u1")
    save("dark/lossy.jpg", labels, "u1")
    found, unscaled = (features("dark", "--features", recipe) for recipe in ("resnet18", "resnet18:range=0/255"))
    assert all(np.allclose(found[id], unscaled[id], atol=1e-4) for id in found)


def test_range_fixes_one_scale_for_all(grey):
    for name, offset in [("cool", -20), ("warm", 100)]:
        tifffile.imwrite(f"in/{name}.tif", (offset + grey // 2).astype("i2"))
        give_twins(np.clip(offset + grey // 2 + 5, 0, 255))
    features("in", "--features", "resnet18")  # What this caches must not be served.
    assert_alike("in", "twins", recipe="resnet18:range=-5/250")


@pytest.mark.parametrize("recipe", ["resnet18:range=5", "dsift:range=9/1", "hof:range=0/inf"])
def test_a_malformed_range_is_a_usage_error(drawn, recipe):
    assert "LOW/HIGH" in lupi("extract", drawn / "videos/kick", "--features", recipe, status=2).stderr


def save_clip(folder, frames, type):
    for number, frame in enumerate(frames):
        save(f"{folder}/frame_{number}.png", frame, type)


def test_a_clip_has_one_scale_as_frames_and_as_a_video(grey):
    Path("videos/kind").mkdir(parents=True)
    warming = np.stack([grey * share // 5 for share in range(1, 6)])
    labels = np.zeros((5, 64, 64))
    for number in range(1, 5):
        labels[number, 10:30, 8 * number : 8 * number + 20] = 1 + number // 4
    for name, values, type, levels in [
        ("heat", 29000 + warming, "u2", warming),
        ("mask", labels, "u1", 127.5 * labels),
    ]:
        save_clip(f"frames/kind/{name}", values, type)
        ffmpeg(f"-i frames/kind/{name}/frame_%d.png -c:v ffv1 videos/kind/{name}.mkv")
        save_clip(f"twins/kind/{name}", levels, "u1")
    assert_alike("frames", "twins")
    assert_alike("videos", "twins")


def test_depth_and_fixed_ranges_apply_to_clips(grey):
    depth = np.stack([np.roll(1000 + 4 * grey, 3 * number, 1) for number in range(5)])
    for name, gain in [("a", 1), ("b", 3)]:
        save_clip(f"frames/kind/{name}", gain * depth, "u2")
        save_clip(f"twins/kind/{name}", depth * 204 / depth.max(), "u1")
    assert_alike("frames", "twins", 0.999, recipe="resnet18:range=unstretched")

    lupi("extract", "frames", "--features", "hof:words=8,size=48", "-o", "out")
    recipe = "hof:words=8,size=48,vocabulary=out/vocabulary-hof.safetensors"
    seen, clipped = (features("frames", "--features", recipe + option)["kind/a"] for option in ("", ",range=0/9"))
    assert not np.array_equal(seen, clipped)
