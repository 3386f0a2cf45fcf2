import base64
import json
import struct
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.support import features, lupi, rows, summary, write

SQUARE = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nusemtl skin\nf 1/1 2/2 3/3 4/4\n"
SPIKE = "4 4 0\n0 0 3\n1 0 0\n0 1 0\n-1 -1 0\n3 0 1 2\n3 0 2 3\n3 0 3 1\n3 1 2 3\n"


def paint(top):
    texture = Image.new("RGB", (8, 8), "blue")
    texture.paste(top, (0, 0, 8, 4))
    texture.save(write("cad/maps/my skin.png", b""))


def test_a_texture_is_rendered_upright_and_is_part_of_the_key():
    write("cad/card.obj", "mtllib card.mtl\n" + SQUARE)
    write("cad/card.mtl", "newmtl skin\r\nmap_Kd maps\\my skin.png\r\n")
    paint("red")
    lupi("render", "cad", "-o", "views")
    assert len(list(Path("views/card").iterdir())) == 36
    view = np.asarray(Image.open("views/card/view-12.png"))
    assert [view[y, 128].argmax() for y in (90, 170)] == [0, 2] and (view[0, 0] == 255).all()

    extracted = []
    for colour in ("red", "green"):
        for _ in range(2):
            paint(colour)
            lupi("extract", "cad", "--features", "dsift:words=4,step=32", "-o", "out")
            extracted.append(summary("out")["extracted"])
    assert extracted == [1, 0, 1, 0]


def test_modelnets_fused_header_loads_with_z_up():
    write("cad/clean.off", "OFF\n" + SPIKE)
    write("cad/fused.off", "OFF" + SPIKE)
    found = features("cad", "--features", "dsift:words=8,step=16,pool=mean")
    assert np.array_equal(found["clean"], found["fused"])
    lupi("render", "cad/fused.off", "-o", "views")
    widths = (np.asarray(Image.open("views/fused/view-12.png")).min(2) < 250).sum(1)
    assert 0 < widths[60] < widths[190]


def test_a_mesh_that_announces_too_much_is_refused():
    write("cad/a.off", "OFF\n4 900000000 0\n0 0 0\n")
    write("cad/b.ply", "ply\nformat ascii 1.0\nelement vertex 4000000\nproperty float x\nend_header\n0\n")
    lupi("extract", "cad", "--features", "resnet18", "-o", "out", status=1)
    reasons = [row["reason"] for row in rows(Path("out/skipped.csv"))]
    assert "over the limit" in reasons[0] and "truncated" in reasons[1]


CORNERS = np.array([(x, y, z) for x in (0, 1) for y in (0, 1.5) for z in (0, 0.6)])
QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
TRIANGLES = [(quad[0], *quad[i : i + 2]) for quad in QUADS for i in (1, 2)]
FAR = np.array([500_000, 0, 5_400_000])


def lines(prefix, values, suffix=""):
    return "".join(f"{prefix}{' '.join(map(str, row))}{suffix}\n" for row in values)


def obj(corners=CORNERS, first=1):
    return lines("v ", corners) + lines("f ", np.array(QUADS) + first)


def off(corners=CORNERS, faces=QUADS, keyword="OFF", vertex_colour="", face_colour=""):
    listed = lines("", [(len(face), *face) for face in faces], face_colour)
    return f"{keyword}\n{len(corners)} {len(faces)} 0\n" + lines("", corners, vertex_colour) + listed


def ply(corners, form):
    header = f"ply\nformat {form} 1.0\nelement vertex 8\n" + "".join(f"property double {axis}\n" for axis in "xyz")
    header += "element face 6\nproperty list uchar uchar vertex_indices\nend_header\n"
    if form == "ascii":
        return header + lines("", corners) + lines("4 ", QUADS)
    stored = corners.astype(">f8" if "big" in form else "<f8").tobytes()
    return header.encode() + stored + b"".join(bytes([4, *quad]) for quad in QUADS)


def stl(corners):
    loops = [lines("vertex ", corners[list(triangle)]) for triangle in TRIANGLES]
    return (
        "solid a\n"
        + "".join(f"facet normal 0 0 0\nouter loop\n{v}endloop\nendfacet\n" for v in loops)
        + "endsolid\n"
    )


POSITIONS = CORNERS[np.ravel(TRIANGLES)].astype("<f4").tobytes()


def gltf(factor=(1, 1, 1, 1), uri=None, image=None, translation=(0, 0, 0)):
    uri = uri or "data:application/octet-stream;base64," + base64.b64encode(POSITIONS).decode()
    texture = {"baseColorTexture": {"index": 0}} if image else {}
    accessor = {"bufferView": 0, "componentType": 5126, "count": 36}
    scene = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "translation": translation}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorFactor": factor, **texture}}],
        "buffers": [{"uri": uri, "byteLength": len(POSITIONS)}],
        "bufferViews": [{"buffer": 0, "byteLength": len(POSITIONS)}],
        "accessors": [{**accessor, "type": "VEC3"}, {**accessor, "type": "VEC2"}],
    }
    return json.dumps(scene | ({"textures": [{"source": 0}], "images": [{"uri": image}]} if image else {}))


def glb(text):
    text = json.dumps(json.loads(text) | {"buffers": [{"byteLength": len(POSITIONS)}]})
    chunks = {b"JSON": text.encode() + b" " * (-len(text) % 4), b"BIN": POSITIONS}
    body = b"".join(struct.pack("<I4s", len(chunk), kind) + chunk for kind, chunk in chunks.items())
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def views_of(files):
    """Two views of each mesh, by its name without the extension."""
    for name, content in files.items():
        write(f"cad/{name}", content)
    lupi("render", "cad", "-o", "views")
    names = [Path(name).stem for name in files]
    return {n: np.array([Image.open(f"views/{n}/view-{i}.png") for i in (12, 31)], dtype=int) for n in names}


def assert_alike(files):
    views = views_of(files)
    first = next(iter(views.values()))
    assert (first < 250).mean() > 0.05
    assert [name for name, view in views.items() if (np.abs(view - first) > 3).mean() > 0.001] == []


def test_comments_and_line_endings_leave_an_off_file_as_it_is():
    plain = off()
    assert_alike(
        {
            "twin.stl": stl(CORNERS),
            "plain.off": plain,
            "comments.off": "# made by hand\n" + plain.replace("\n", " # here\n\n# and here\n"),
            "windows.off": "\ufeff" + plain.replace("\n", "\r\n").rstrip(),
            "no-keyword.off": plain.removeprefix("OFF\n"),
            "normals.off": off(keyword="NOFF", vertex_colour=" 0 0 1"),
            "unused.off": off(np.r_[CORNERS, [[40, 0, 0]]], [*QUADS, (0, 8), (0, 8, 8)]),
            "far.off": off(CORNERS + FAR),
        }
    )


def test_colours_may_be_bytes_or_shares_on_vertices_or_faces():
    assert_alike(
        {
            "shares.off": off(keyword="COFF", vertex_colour=" 0.8 0.4 0.2 1"),
            "bytes.off": off(keyword="COFF", vertex_colour=" 204 102 51 255"),
            "normals.off": off(keyword="CNOFF", vertex_colour=" 0 0 1 204 102 51"),
            "faces.off": off(face_colour=" 204 102 51"),
        }
    )
    red, green, blue = Image.open("views/bytes/view-12.png").getpixel((128, 128))
    assert red == pytest.approx(2 * green, abs=2) and red == pytest.approx(4 * blue, abs=4)


def test_a_hollow_polygon_of_many_corners_equals_its_triangles():
    angles = np.arange(14) * np.pi / 7
    star = np.c_[np.cos(angles), np.zeros(14), np.sin(angles)] * np.tile([1, 0.4], 7)[:, None]
    fan = [(14, i, (i + 1) % 14) for i in range(14)]
    assert_alike(
        {
            "fan.off": off(np.r_[star, [[0, 0, 0]]], fan),
            "star.off": off(star, [range(14)]),
            "backwards.off": off(star, [range(13, -1, -1)]),
        }
    )


def test_what_is_not_drawn_and_where_a_mesh_lies_change_nothing():
    grey = [0.448, 0.448, 0.448, 1]  # 0.7 in sRGB.
    write("cad/m.mtl", "newmtl grey\nKd 0.7 0.7 0.7\nnewmtl clear\nKd 0 0 1\nd 0\n")
    start = "mtllib m.mtl\nusemtl grey\n"
    assert_alike(
        {
            "plain.obj": start + obj(),
            "line.obj": start + obj() + "v 40 0 0\nl 1 9\np 9\n",
            "shell.obj": start + obj() + "usemtl clear\n" + obj(3 * CORNERS - 1, first=9),
            "far.obj": start + obj(CORNERS + FAR),
            "text.ply": ply(CORNERS + FAR, "ascii"),
            "little.ply": ply(CORNERS + FAR, "binary_little_endian"),
            "big.ply": ply(CORNERS + FAR, "binary_big_endian"),
            "moved.gltf": gltf(grey, translation=FAR.tolist()),
        }
    )


def test_a_distant_stl_keeps_its_shape():
    assert_alike({"near.stl": stl(CORNERS), "far.stl": stl(CORNERS + FAR)})


def test_glass_shows_what_is_behind_it():
    write("cad/m.mtl", "newmtl red\nKd 1 0 0\nnewmtl glass\nKd 0 0 1\nd 0.25\n")
    inner = "mtllib m.mtl\nusemtl red\n" + obj()
    view = views_of({"case.obj": inner + "usemtl glass\n" + obj(1.2 * CORNERS - 0.1, first=9)})["case"]
    red, green, blue = view[0, 140, 120]
    assert red == pytest.approx(3 * blue, abs=4) and blue > 20 and green == 0


def test_files_are_found_under_the_names_that_exporters_write():
    Image.new("RGB", (4, 4), (255, 128, 0)).save(write("cad/Maps/peau e\u0301 (1).png", b""))
    Image.new("RGB", (4, 4), "white").save("cad/white.png")
    write("cad/chaise é (1).bin", POSITIONS)
    write("cad/flat.mtl", "newmtl a\nKd 1 0.502 0\n")
    write("cad/skin.mtl", "newmtl a\nmap_Kd -s 1 1 1 maps\\PEAU É (1).PNG\n")
    write("cad/renamed.mtl", "newmtl a\nKd 1 0.502 0\n")
    orange = [1, 0.216, 0, 1]
    assert_alike(
        {
            "flat.obj": "mtllib flat.mtl\nusemtl a\n" + obj(),
            "windows.obj": "mtllib Skin.MTL\nusemtl a\n" + obj(),
            "renamed.obj": "mtllib old.mtl\nusemtl a\n" + obj(),
            "escaped.gltf": gltf(orange, uri="chaise é (1).bin"),
            "percent.gltf": gltf(orange, uri="chaise%20%C3%A9%20%281%29.bin"),
            "tinted.gltf": gltf(orange, image="white.png"),
            "opaque.gltf": gltf([1, 0.216, 0, 0.5]),
            "binary.glb": glb(gltf(image="Maps/peau%20%C3%A9%20(1).png")),
        }
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.obj", lines("v ", CORNERS)),
        ("a.off", off(faces=[])),
        ("a.ply", ply(CORNERS, "ascii").replace("face 6", "face 0")),
    ],
)
def test_a_point_cloud_is_refused_as_one(name, content):
    write(name, content)
    assert "point clouds are not read" in lupi("render", name, "-o", "views", status=1).stderr


def test_a_mesh_that_is_cut_short_is_skipped():
    whole = {"off": off().encode(), "ply": ply(CORNERS, "ascii").encode()}
    cuts = [(kind, size) for kind, content in whole.items() for size in range(1, len(content) - 12, 7)]
    for kind, size in cuts:
        write(f"cad/{kind}{size}.{kind}", whole[kind][:size])
    lupi("extract", "cad", "--features", "resnet18", "-o", "out", status=1)
    assert len(rows(Path("out/skipped.csv"))) == len(cuts)
