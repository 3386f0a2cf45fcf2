import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps

from tests.support import QUICK, cosine, features, lupi, rows, write

# What undoes each EXIF orientation.
STORED = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE", 6: "ROTATE_90"}
STORED |= {7: "TRANSVERSE", 8: "ROTATE_270"}


def voc(box, size=None):
    edges = "".join(f"<{n}>{v}</{n}>" for n, v in zip(["xmin", "ymin", "xmax", "ymax"], box, strict=True))
    stated = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>" if size else ""
    return f"<annotation>{stated}<object><bndbox>{edges}</bndbox></object></annotation>"


@pytest.fixture
def picture(drawn):
    Path("in").mkdir()
    return Image.open(drawn / "photos/triangle/triangle-000.jpg").crop((0, 0, 96, 80))


@pytest.mark.parametrize("extension", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("media", ["images", "boxes"])
def test_all_eight_orientations_give_the_same_features(picture, extension, media):
    for code in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = code
        stored = picture.transpose(Image.Transpose[STORED[code]]) if code > 1 else picture
        options = {"jpg": {"quality": 100, "subsampling": 0}, "webp": {"lossless": True}}.get(extension, {})
        stored.save(f"in/{code}.{extension}", exif=exif, **options)
        write(f"in/{code}.xml", voc((10, 5, 60, 70), picture.size))
    found = np.stack(list(features("in", "--features", "resnet18", "--media", media).values()))
    assert len(found) == 8 and cosine(found, found[0]).min() > (0.999 if extension == "jpg" else 0.999999)


def test_every_box_format_gives_the_features_of_the_crop(picture):
    picture.crop((12, 8, 60, 72)).save("crop.png")
    files = {
        "a.xml": voc((12, 8, 40, 30)).replace("</annotation>", voc((30, 20, 60, 72)).removeprefix("<annotation>")),
        "a.txt": "3 0.375 0.5 0.5 0.8\r\n",
        "all.json": '{"images": [{"id": 4, "file_name": "a.png"}], '
        '"annotations": [{"image_id": 4, "bbox": [12, 8, 48, 64]}]}',
        "corners.csv": "\ufeffFilename;Width;Height;xmin;ymin;xmax;ymax\r\na.png;192;160;24;16;120,0;144\r\n",
        "sizes.csv": "image,x,y,w,h\na.png,12,8,48,64\n",
    }
    expected = features("crop.png", "--features", "resnet18")["crop"]
    for name, text in files.items():
        folder = write(Path(name.replace(".", "-"), name), text).parent
        picture.save(folder / "a.png")
        assert np.array_equal(features(folder, "--media", "boxes", "--features", "resnet18")["a"], expected), name


def as_viewed(path):
    image = ImageOps.exif_transpose(Image.open(path))
    if image.mode.startswith("I"):
        values = np.asarray(image)
        image = Image.fromarray(
            np.where(values == image.info.get("transparency"), 255, values / 257).round().astype("u1")
        )
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")


def assert_as_viewed(paths, least):
    for i, path in enumerate(paths):
        write(f"raw/{i:03}-{path.name}", path.read_bytes())
        write(f"viewed/{i:03}-{path.stem}.png", b"")
        as_viewed(path).save(f"viewed/{i:03}-{path.stem}.png")
    raw, viewed = (features(folder, "--features", "resnet18", "--strict") for folder in ("raw", "viewed"))
    assert len(raw) == len(paths)
    assert {id: float(cosine(raw[id], viewed[id])) for id in raw if cosine(raw[id], viewed[id]) < least} == {}


def test_colour_modes_and_transparency_look_as_in_a_viewer(picture, drawn):
    art = Image.open(drawn / "clipart/cross/art-000.png")
    art.save("in/alpha.png")
    art.convert("LA").save("in/grey-alpha.png")
    art.quantize(16).save("in/palette.png")
    picture.convert("CMYK").save("in/inks.JPG", quality=95)
    picture.convert("L").save("in/grey.jpg")
    picture.save("in/really-png.jpg", format="png")
    Image.fromarray(np.asarray(picture.convert("L")).astype("u2") * 257).save("in/deep.png")
    assert_as_viewed(sorted(Path("in").iterdir()), 0.999)


def test_the_sample_pictures_look_as_in_a_viewer(data):
    folders = [data / "formats" / name for name in ("exif", "png", "images")]
    paths = [path for folder in folders for path in sorted(folder.iterdir()) if path.suffix not in ("", ".LICENSE")]
    # Pillow compares a transparent colour after it has changed the depth, and so misses it in the first three.
    # OpenCV reads a 1-bit palette TIFF as grey.
    others = ("tbbn0g04", "tbbn2c16", "tbgn2c16", "multipage")
    assert_as_viewed([path for path in paths if path.stem not in others], 0.99)
    for path in (data / "formats/images").glob("*.*"):  # Some differ only in their extension.
        write(f"others/{path.suffix[1:]}-{path.name}", path.read_bytes())
    assert len(features("others", "--features", QUICK, "--media", "images", "--strict")) > 20


@pytest.mark.parametrize("recipe", ["resnet18", "dinov2-small", "dsift:scales=3,pyramid=2", "hog", "hof"])
def test_tiny_and_thin_pictures_work(picture, recipe):
    for size in [(1, 1), (1, 3000), (3000, 2)]:
        Path(f"in/{size}").mkdir()
        picture.resize(size).save(f"in/{size}/a.png")
    found = features("in", "--features", recipe, "--strict")
    assert len(found) == 3 and all(np.isfinite(row).all() and row.any() for row in found.values())


def png_header(width, height):
    def chunk(name, body):
        return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))

    head = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(bytes(99))) + chunk(b"IEND", b"")


def test_broken_pictures_are_listed_with_their_reason(photos):
    jpeg = (photos / "cross/cross-000.jpg").read_bytes()
    size_at = jpeg.index(b"\xff\xc0") + 5
    expected = {
        write(photos / "cross/empty.jpg", b""): "empty",
        write(photos / "cross/cut.jpg", jpeg[: len(jpeg) * 3 // 4]): "truncated",
        write(photos / "cross/short.png", png_header(9, 9)[:-20]): "truncated",
        write(photos / "cross/page.jpg", "<html>Not found</html>"): "not an image",
        write(photos / "cross/huge.png", png_header(20000, 20000)): "250 megapixels",
        write(photos / "cross/vast.jpg", jpeg[:size_at] + b"\xf0\x00" * 2 + jpeg[size_at + 4 :]): "250 megapixels",
    }
    assert "over 5%" in lupi("extract", photos, "--features", QUICK, "-o", "out", status=1).stderr
    reasons = {Path(row["path"]).name: row["reason"] for row in rows(Path("out/skipped.csv"))}
    assert len(reasons) == len(expected)
    for path, reason in expected.items():
        assert reason in reasons[path.name]
