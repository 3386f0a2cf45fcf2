import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from bench.measure import process
from tests.support import ROOT, command, cosine, features, lupi, rows, summary, write

MOTION = "hof:words=20,size=48"


def ffmpeg(*arguments):
    subprocess.run([ROOT / ".env/bin/ffmpeg", "-v", "error", *map(str, arguments)], check=True)


@pytest.fixture
def clip(drawn):
    Path("in").mkdir()
    ffmpeg("-i", drawn / "videos/wave/wave_s1_t1.avi", "-c:v", "png", "in/whole.mov")
    return "in/whole.mov"


@pytest.mark.parametrize("recipe", [MOTION, "hog:words=20,size=48", "resnet18+resnet18:input=flow"])
def test_frames_a_turned_video_and_a_part_equal_the_clip(clip, recipe):
    Path("frames").mkdir()
    ffmpeg("-i", clip, "frames/%d.png")
    ffmpeg("-i", clip, "-vf", "transpose=clock", "-c:v", "png", "sideways.mov")
    ffmpeg("-display_rotation", 90, "-i", "sideways.mov", "-c", "copy", "turned.mov")
    ffmpeg("-stream_loop", 2, "-i", clip, "-c", "copy", "long.mov")
    listed = [
        f"a,{clip},,",
        "b,frames,,",
        "c,turned.mov,,",
        "d,long.mov,15,28",
        "e,long.mov,29,42",
        "f,long.mov,0s,0.92s",
    ]
    write("list.csv", "\n".join(["id,path,start,end", *listed]))
    found = features("list.csv", "--features", recipe, "--strict")
    assert len(found) == 6
    for id, vector in found.items():
        assert cosine(vector, found["a"]) > 0.9999, id


def test_depth_frames_keep_their_motion(clip):
    for kind, form in [("deep", "gray16be"), ("plain", "gray")]:
        Path(f"frames/{kind}").mkdir(parents=True)
        ffmpeg("-i", clip, "-pix_fmt", form, f"frames/{kind}/%d.png")
    for path in Path("frames/deep").iterdir():
        Image.fromarray((np.asarray(Image.open(path)) // 16).astype("u2")).save(path)
    found = features("frames", "--features", MOTION + ",pyramid=1")
    assert cosine(found["deep"], found["plain"]) > 0.9


def test_hog_and_hof_together_equal_each_alone(drawn):
    hog = "hog:words=20,size=48"
    both = features(drawn / "videos/kick", "--features", f"{hog}+{MOTION}")
    apart = [features(drawn / "videos/kick", "--features", one, "--cache", one[:3]) for one in (hog, MOTION)]
    assert all(np.array_equal(both[id], np.r_[apart[0][id], apart[1][id]]) for id in both)


@pytest.mark.skipif("LUPI_SANITIZED" in os.environ, reason="the sanitizer holds on to freed memory")
def test_memory_does_not_grow_with_a_videos_length(clip):
    lupi("extract", clip, "--features", MOTION, "-o", "out")
    peaks = []
    for loops in (20, 600):
        ffmpeg("-stream_loop", loops, "-i", clip, "-c:v", "mpeg4", f"{loops}.avi")
        recipe = f"{MOTION},vocabulary={Path.cwd()}/out/vocabulary-hof.safetensors"
        video = Path(f"{loops}.avi").absolute()
        peaks.append(process(*command("extract", video, "--features", recipe, "--threads", 1)).megabytes)
    assert peaks[1] < 1.1 * peaks[0]


def test_the_sample_videos_load(data):
    assert len(features(data / "formats/videos", "--features", "hof", "--strict")) == 2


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
