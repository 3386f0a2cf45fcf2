import io
import struct
import zlib
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps

from tests.extract.media_support import assert_alike
from tests.extract.media_support import png_chunk as chunk
from tests.support import QUICK, cosine, features, lupi, rows, write

pillow_heif.register_heif_opener()

# What undoes each EXIF orientation.
STORED = {2: "FLIP_LEFT_RIGHT", 3: "ROTATE_180", 4: "FLIP_TOP_BOTTOM", 5: "TRANSPOSE", 6: "ROTATE_90"}
STORED |= {7: "TRANSVERSE", 8: "ROTATE_270"}

BEST_QUALITY = {
    "jpg": {"quality": 100, "subsampling": 0},
    "webp": {"lossless": True},
    "avif": {"quality": 100, "subsampling": "4:4:4"},
    "heic": {"quality": -1, "chroma": 444},
}


def voc(box, size=None):
    edges = "".join(f"<{n}>{v}</{n}>" for n, v in zip(["xmin", "ymin", "xmax", "ymax"], box, strict=True))
    stated = f"<size><width>{size[0]}</width><height>{size[1]}</height></size>" if size else ""
    return f"<annotation>{stated}<object><bndbox>{edges}</bndbox></object></annotation>"


def encoded(image, format, **options):
    stream = io.BytesIO()
    image.save(stream, format, **options)
    return stream.getvalue()


@pytest.fixture
def picture(drawn):
    Path("in").mkdir()
    return Image.open(drawn / "photos/triangle/triangle-000.jpg").crop((0, 0, 96, 80))


@pytest.mark.parametrize("extension", ["jpg", "png", "webp", "tif", "avif", "heic"])
@pytest.mark.parametrize("media", ["images", "boxes"])
def test_all_eight_orientations_give_the_same_features(picture, extension, media):
    for code in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = code
        stored = picture.transpose(Image.Transpose[STORED[code]]) if code > 1 else picture
        stored.save(f"in/{code}.{extension}", exif=exif.tobytes(), **BEST_QUALITY.get(extension, {}))
        write(f"in/{code}.xml", voc((10, 5, 60, 70), picture.size))
    found = np.stack(list(features("in", "--features", "resnet18", "--media", media).values()))
    assert len(found) == 8 and cosine(found, found[0]).min() > (
        0.999999 if extension in ("png", "webp", "tif") else 0.999
    )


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
    # The fourth is a stack, and the fifth uses a hundredth of its range.
    others = ("tbbn0g04", "tbbn2c16", "tbgn2c16", "multipage", "16bit.cropped")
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
    head = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(bytes(99))) + chunk(b"IEND", b"")


def test_broken_pictures_are_listed_with_their_reason(photos, picture):
    progressive = encoded(picture, "jpeg", progressive=True)
    jpeg = (photos / "cross/cross-000.jpg").read_bytes()
    size_at = jpeg.index(b"\xff\xc0") + 5
    expected = {
        write(photos / "cross/empty.jpg", b""): "empty",
        write(photos / "cross/cut.jpg", jpeg[: len(jpeg) * 3 // 4]): "truncated",
        write(photos / "cross/short.png", png_header(9, 9)[:-20]): "truncated",
        write(photos / "cross/warned.jpg", jpeg[:20] + b"stray" + jpeg[20 : len(jpeg) // 2]): "truncated",
        write(photos / "cross/zeros.jpg", jpeg[: len(jpeg) // 2] + bytes(20 * len(jpeg))): "truncated",
        write(photos / "cross/scans.jpg", progressive[: progressive.rindex(b"\xff\xc4")]): "truncated",
        write(photos / "cross/part.tif", encoded(picture, "tiff")[:9000]): "truncated TIFF",
        write(photos / "cross/phone.heic", encoded(picture, "heif")[:-300]): "truncated HEIC",
        write(photos / "cross/wavelets.jp2", encoded(picture, "jpeg2000")): "convert it to PNG",
        write(photos / "cross/page.jpg", "<html>Not found</html>"): "not an image",
        write(photos / "cross/huge.png", png_header(20000, 20000)): "250 megapixels",
        write(photos / "cross/wide.gif", b"GIF89a" + struct.pack("<HH", 20000, 20000) + bytes(9)): "250 megapixels",
        write(
            photos / "cross/tall.bmp", b"BM" + bytes(12) + struct.pack("<Iii", 40, 20000, -20000)
        ): "250 megapixels",
        write(photos / "cross/vast.jpg", jpeg[:size_at] + b"\xf0\x00" * 2 + jpeg[size_at + 4 :]): "250 megapixels",
    }
    assert "over 5%" in lupi("extract", photos, "--features", QUICK, "-o", "out", status=1).stderr
    reasons = {Path(row["path"]).name: row["reason"] for row in rows(Path("out/skipped.csv"))}
    assert len(reasons) == len(expected)
    for path, reason in expected.items():
        assert reason in reasons[path.name]


@pytest.mark.parametrize("extension", ["png", "webp"])
def test_an_animation_is_turned_as_its_exif_says(picture, extension):
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = picture.transpose(Image.Transpose[STORED[6]])
    later = [ImageOps.invert(stored)]
    stored.save(f"in/turned.{extension}", exif=exif.tobytes(), save_all=True, append_images=later, lossless=True)
    picture.save("in/upright.png")
    turned, upright = features("in", "--features", "resnet18").values()
    assert np.allclose(turned, upright, atol=1e-4)


def test_a_jpeg_that_lacks_only_its_end_marker_is_whole(picture):
    for name, options in {
        "plain": {},
        "scans": {"progressive": True},
        "restarts": {"restart_marker_rows": 1},
    }.items():
        jpeg = encoded(picture, "jpeg", **options)
        write(f"in/{name}.jpg", jpeg[:-2])
        write(f"twins/{name}.jpg", jpeg)
    assert_alike("in", "twins")


def test_heic_avif_and_tiff_decode_under_any_extension(picture):
    for format, extension in [("heif", "heic"), ("avif", "avif"), ("tiff", "tif")]:
        content = encoded(picture, format, **BEST_QUALITY.get(extension, {}))
        for name in (f"{format}.{extension}", f"{format}-misnamed.jpg"):
            write(f"in/{name}", content)
            write(f"twins/{Path(name).stem}.png", encoded(picture, "png"))
    assert_alike("in", "twins", 0.999)


def test_tiffs_of_every_layout_show_their_first_three_bands(picture):
    rgb = np.asarray(picture)
    extra = np.dstack([rgb, rgb[::-1]])
    tifffile.imwrite("in/tiles.tif", rgb, tile=(32, 64), compression="zlib")
    tifffile.imwrite(
        "in/planes.tif", rgb.transpose(2, 0, 1), photometric="rgb", planarconfig="separate", rowsperstrip=7
    )
    tifffile.imwrite("in/big-endian.tif", rgb.astype("u2") * 257, byteorder=">", bigtiff=True)
    tifffile.imwrite("in/floats.tif", rgb / 255, photometric="rgb")
    tifffile.imwrite("in/infrared.tif", extra[..., :4], photometric="rgb", extrasamples=["unspecified"])
    tifffile.imwrite("in/six-bands.tif", extra, photometric="minisblack", planarconfig="contig")
    picture.convert("CMYK").save("in/inks.tif")
    with tifffile.TiffWriter("in/pyramid.tif") as pyramid:
        pyramid.write(rgb[::8, ::8], subfiletype=1)
        pyramid.write(rgb)
        pyramid.write(rgb[::2, ::2])
    for path in Path("in").iterdir():
        write(f"twins/{path.stem}.png", encoded(picture, "png"))

    ink = rgb[..., 0] < 100
    colours = np.array([[200, 0, 0], [0, 0, 200]], "u1")
    # No writer at hand makes a 1-bit palette TIFF, so its directory is spelled out: tag, type, count and value.
    pixels = np.packbits(ink, axis=1).tobytes()
    tags = [(256, 3, 1, ink.shape[1]), (257, 3, 1, ink.shape[0]), (258, 3, 1, 1), (262, 3, 1, 3)]
    tags += [(273, 4, 1, 20), (279, 4, 1, len(pixels)), (320, 3, 6, 8)]
    directory = struct.pack("<H", len(tags)) + b"".join(struct.pack("<HHII", *tag) for tag in tags) + bytes(4)
    palette = (colours.T.astype("<u2") * 257).tobytes()
    write("in/one-bit.tif", b"II*\0" + struct.pack("<I", 20 + len(pixels)) + palette + pixels + directory)
    Image.fromarray(colours[ink.astype(int)]).save("twins/one-bit.png")
    tifffile.imwrite("in/fax.tif", ink, photometric="miniswhite")
    Image.fromarray(~ink).save("twins/fax.png")
    assert_alike("in", "twins")


def test_alpha_counts_only_where_the_file_calls_it_that(picture):
    rgb = np.asarray(picture)
    alpha = np.broadcast_to(np.linspace(0, 255, rgb.shape[1]).astype("u1"), rgb.shape[:2])
    multiplied = (rgb * (alpha[..., None] / 255)).round().astype("u1")
    tifffile.imwrite("in/straight.tif", np.dstack([rgb, alpha]), extrasamples=["unassalpha"])
    tifffile.imwrite("in/multiplied.tif", np.dstack([multiplied, alpha]), extrasamples=["assocalpha"])
    clear = Image.fromarray(np.dstack([rgb, alpha]))
    clear.save("in/phone.heic", **BEST_QUALITY["heic"])
    on_white = Image.alpha_composite(Image.new("RGBA", clear.size, "white"), clear).convert("RGB")
    for path in Path("in").iterdir():
        write(f"twins/{path.stem}.png", encoded(on_white, "png"))

    padded = np.dstack([rgb[::-1, :, ::-1], 0 * alpha]).tobytes()
    header = struct.pack("<IiiHHII16xIII", 40, *picture.size, 1, 32, 3, len(padded), 0xFF0000, 0xFF00, 0xFF)
    write("in/padded.bmp", b"BM" + struct.pack("<I4xI", 66 + len(padded), 66) + header + padded)
    picture.save("twins/padded.png")
    assert_alike("in", "twins", 0.998)


def test_white_art_lies_on_black_unless_it_has_an_outline():
    plain = Image.new("RGBA", (64, 64))
    plain.paste("white", (10, 10, 50, 40))
    outlined = Image.new("RGBA", (64, 64))
    outlined.paste("navy", (9, 9, 51, 41))
    outlined.alpha_composite(plain)
    for name, art, ground in [("plain", plain, "black"), ("outlined", outlined, "white")]:
        write(f"in/{name}.png", encoded(art, "png"))
        write(f"twins/{name}.png", encoded(Image.alpha_composite(Image.new("RGBA", art.size, ground), art), "png"))
    assert_alike("in", "twins")


@pytest.mark.parametrize("gain", [1, 9])
def test_the_pages_of_a_stack_are_views_on_one_scale(picture, gain):
    grey = np.asarray(ImageOps.autocontrast(picture.convert("L")))
    pages = np.stack([0 * grey, grey // 4, grey, grey // 2, grey // 3])
    tifffile.imwrite("stack.tif", pages if gain == 1 else pages.astype("u2") * gain)
    for number, page in enumerate(pages):
        Image.fromarray(page).save(f"in/{number}.png")
    found, expected = (list(features(source, "--features", "resnet18").values()) for source in ("stack.tif", "in"))
    assert len(found) == 5 and cosine(np.stack(found), np.stack(expected)).min() > 0.9999


def test_own_resnet_weights_take_the_preprocessing_that_is_named(picture):
    import torch
    import torchvision
    from safetensors.torch import save_file

    torch.manual_seed(0)
    network = torchvision.models.resnet18().eval()
    save_file(network.state_dict(), "own.safetensors")
    network.fc = torch.nn.Identity()
    picture.save("in/a.png")
    recipe = "resnet18:weights=own.safetensors"
    save_file(torchvision.models.resnet50().state_dict(), "unknown.safetensors")
    unknown = "resnet50:weights=unknown.safetensors"
    assert "preprocessing=torchvision" in lupi("extract", "in", "--features", unknown, status=1).stderr

    for name, weights in [
        ("torchvision", torchvision.models.ResNet18_Weights.IMAGENET1K_V1),
        ("torchvision-v2", torchvision.models.ResNet50_Weights.IMAGENET1K_V2),
    ]:
        expected = network(weights.transforms()(picture)[None]).detach().numpy()[0]
        found = features("in", "--features", f"{recipe},preprocessing={name}")["a"]
        assert np.linalg.norm(found - expected) < 1e-3 * np.linalg.norm(expected)


@pytest.mark.parametrize("name", ["resnet18.tv_in1k", "resnet18.a1_in1k", "resnet50.tv_in1k", "resnet50.a1_in1k"])
def test_fine_tuned_weights_keep_their_publishers_preprocessing(picture, name):
    import timm
    import torch
    from safetensors.torch import save_file

    torch.manual_seed(0)
    network = timm.create_model(name, pretrained=True, num_classes=0).eval().requires_grad_(False)
    network.conv1.weight += 0.01 * torch.randn_like(network.conv1.weight)
    save_file(network.state_dict(), "own.safetensors")
    picture.save("in/a.png")
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    expected = network(transform(picture)[None]).numpy()[0]
    found = features("in", "--features", name.split(".")[0] + ":weights=own.safetensors")["a"]
    assert np.linalg.norm(found - expected) < 5e-3 * np.linalg.norm(expected)
