import json
import os
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from bench.measure import process
from tests.extract.media_support import assert_alike, ffmpeg
from tests.support import command, cosine, features, lupi, rows, write

MOTION = "hof:words=20,size=48"


@pytest.fixture
def clip(drawn):
    Path("in").mkdir()
    ffmpeg(f"-i {drawn / 'videos/wave/wave_s1_t1.avi'} -c:v png in/whole.mov")
    return "in/whole.mov"


@pytest.mark.parametrize("recipe", [MOTION, "hog:words=20,size=48", "resnet18+resnet18:input=flow"])
def test_frames_a_turned_video_and_a_part_equal_the_clip(clip, recipe):
    Path("frames").mkdir()
    ffmpeg(f"-i {clip} frames/%d.png")
    ffmpeg(f"-i {clip} -vf transpose=clock -c:v png sideways.mov")
    ffmpeg("-display_rotation 90 -i sideways.mov -c copy turned.mov")
    ffmpeg(f"-stream_loop 2 -i {clip} -c copy long.mov")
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
        ffmpeg(f"-i {clip} -pix_fmt {form} frames/{kind}/%d.png")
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
        ffmpeg(f"-stream_loop {loops} -i {clip} -c:v mpeg4 {loops}.avi")
        recipe = f"{MOTION},vocabulary={Path.cwd()}/out/vocabulary-hof.safetensors"
        video = Path(f"{loops}.avi").absolute()
        peaks.append(process(*command("extract", video, "--features", recipe, "--threads", 1)).megabytes)
    assert peaks[1] < 1.1 * peaks[0]


def test_the_sample_videos_load(data):
    assert len(features(data / "formats/videos", "--features", "hof", "--strict")) == 2


@pytest.fixture
def movie(clip):
    """56 frames of 128 x 96 at 25 a second, stored exactly, and a folder for each side of a comparison."""
    ffmpeg(f"-stream_loop 3 -i {clip} -vf scale=128:96,setsar=1,setpts=N/25/TB -r 25 -c:v png movie.mov")
    Path("odd").mkdir()
    Path("twins").mkdir()
    return "movie.mov"


H264 = "-c:v libx264 -pix_fmt yuv420p -crf 4"


def as_ffmpeg_shows(filters="null"):
    """Gives each odd video a twin: FFmpeg's own picture of it, stored exactly."""
    for path in Path("odd").iterdir():
        ffmpeg(
            f"-i {path} -vf {filters},setsar=1,setfield=prog -fps_mode passthrough -pix_fmt rgb24 -c:v png "
            f"twins/{path.stem}.mov"
        )


def reasons_for_skipping(folder):
    manifest = write("odd.csv", "\n".join(["path", *map(str, Path(folder).iterdir())]))
    lupi("extract", manifest, "--media", "videos", "--features", "resnet18", "--strict", "-o", "out", status=1)
    return {Path(row["path"]).name: row["reason"] for row in rows(Path("out/skipped.csv"))}


def packets_of(path):
    """The start and the size of each video packet."""
    arguments = ["-v", "error", "-select_streams", "v", "-show_entries", "packet=pos,size", "-of", "json"]
    listing = subprocess.run(["ffprobe", *arguments, path], capture_output=True, check=True).stdout
    return [(int(packet["pos"]), int(packet["size"])) for packet in json.loads(listing)["packets"]]


def erase(path, packets):
    content = bytearray(Path(path).read_bytes())
    for start, size in packets:
        content[start : start + size] = bytes(size)
    write(path, bytes(content))


def test_video_that_is_marked_interlaced_is_read(movie):
    fields = "-vf setfield=tff -flags +ildct+ilme"
    ffmpeg(f"-i {movie} {fields} {H264} odd/avc.mts")
    ffmpeg(f"-i {movie} {fields} -c:v mpeg2video -q:v 1 odd/dvd.vob")
    ffmpeg(f"-i {movie} {fields} -c:v prores_ks odd/prores.mov")
    as_ffmpeg_shows()
    assert_alike("odd", "twins", 0.99)


def test_the_comb_between_two_fields_is_removed():
    frames = np.full((20, 96, 128), 60, "u1")
    for number, frame in enumerate(frames):
        frame[30:70, 5 * number : 5 * number + 24] = 220
    woven = frames[::2].copy()
    woven[:, 1::2] = frames[1::2, 1::2]
    for name, pixels, order in [("odd", woven, "tff"), ("twins", frames[::2], "prog")]:
        raw = write(f"{name}/.pixels", pixels.tobytes())
        ffmpeg(f"-f rawvideo -pix_fmt gray -s 128x96 -i {raw} -vf setfield={order} -c:v ffv1 {name}/a.mkv")
    assert_alike("odd", "twins", 0.99)


def test_every_display_matrix_is_applied(movie):
    ffmpeg(f"-i {movie} -frames:v 5 {H264} stored.mp4")
    for angle in (0, 90, 180, 270):
        for name, flip in [("plain", ""), ("mirrored", "-display_hflip")]:
            ffmpeg(f"-display_rotation {angle} {flip} -i stored.mp4 -c copy odd/{name}{angle}.mp4")
    as_ffmpeg_shows()
    assert_alike("odd", "twins", 0.999)


def test_pixel_aspect_colour_range_and_cover_art(movie):
    ffmpeg(f"-i {movie} -vf scale=64:96,setsar=2 {H264} odd/wide.mp4")
    ffmpeg(f"-i {movie} -vf scale=out_range=full -color_range pc -pix_fmt yuv420p -c:v ffv1 odd/full.mkv")
    ffmpeg(f"-i {movie} -vf scale=out_color_matrix=bt709 -colorspace bt709 {H264} odd/hd.mp4")
    ffmpeg(f"-i {movie} -pix_fmt yuv420p10le -c:v ffv1 odd/ten-bits.mkv")
    as_ffmpeg_shows("scale=128:96")

    Image.new("RGB", (300, 300), "red").save("cover.jpg")
    ffmpeg("-i cover.jpg -i odd/hd.mp4 -map 0 -map 1 -c copy -disposition:0 attached_pic odd/cover.mp4")
    write("twins/cover.mov", Path("twins/hd.mov").read_bytes())
    assert_alike("odd", "twins", 0.99)


def test_an_animated_gif_is_a_clip(movie):
    ffmpeg(f"-i {movie} odd/a.gif")
    as_ffmpeg_shows()
    write("list.csv", "id,path\ngif,odd/a.gif\ntwin,twins/a.mov\n")
    found = features("list.csv", "--media", "videos", "--features", MOTION, "--strict")
    assert np.array_equal(found["gif"], found["twin"])


def test_joined_streams_may_change_size_and_restart_their_clock(movie):
    ffmpeg(f"-i {movie} -frames:v 25 {H264} first.ts")
    ffmpeg(f"-i {movie} -frames:v 25 -vf vflip,scale=256:192 {H264} second.ts")
    write("joined.ts", Path("first.ts").read_bytes() + Path("second.ts").read_bytes())
    write("list.csv", "id,path,start,end\nall,joined.ts,,\nlate,joined.ts,1s,2s\nsecond,second.ts,,\n")
    found = features("list.csv", "--features", f"resnet18+{MOTION}", "--strict")
    assert len(found) == 3 and np.array_equal(found["late"], found["second"])


def test_seconds_select_the_same_frames_as_their_numbers(movie):
    codecs = {"a.avi": "mpeg4", "b.avi": "libx264", "c.mp4": "libx264", "d.mkv": "libx264", "e.ts": "mpeg2video"}
    listed = ["id,path,start,end"]
    for name, codec in codecs.items():
        ffmpeg(f"-i {movie} -r 30 -c:v {codec} -bf 2 -pix_fmt yuv420p {name}")
        listed += [f"{name[0]}-seconds,{name},0.3333s,0.6667s", f"{name[0]}-frames,{name},11,20"]
    found = features(write("list.csv", "\n".join(listed)), "--features", "resnet18:frames=2", "--strict")
    assert [
        name for name in codecs if not np.array_equal(found[f"{name[0]}-seconds"], found[f"{name[0]}-frames"])
    ] == []


def test_reading_goes_on_past_a_damaged_packet(movie):
    ffmpeg(f"-i {movie} {H264} -g 1 odd/a.mp4")
    erase("odd/a.mp4", packets_of("odd/a.mp4")[3:4])
    as_ffmpeg_shows()
    assert_alike("odd", "twins", 0.999)

    erase("odd/a.mp4", packets_of("odd/a.mp4")[10:50])
    assert "damaged video: 41 of its" in reasons_for_skipping("odd")["a.mp4"]


def test_a_video_that_is_cut_short_is_truncated(movie):
    names = ["a.mp4", "b.avi", "c.mkv", "d.flv", "e.wmv", "f.ts", "g.mpg", "h.gif", "i.y4m", "j.m2v", "k.dv"]
    for name in names:
        options = {
            "a.mp4": f"{H264} -movflags faststart",
            "f.ts": H264,
            "k.dv": "-t 1 -s 720x576 -pix_fmt yuv420p",
        }.get(name, "-q:v 1 -pix_fmt yuv420p")
        ffmpeg(f"-stream_loop 2 -i {movie} {options} {name}")
        content = Path(name).read_bytes()
        write(f"odd/{name}", content[: len(content) // 10 | 1])
    write("whole.csv", "\n".join(["path", *names]))
    assert len(features("whole.csv", "--media", "videos", "--features", "resnet18:frames=1", "--strict")) == len(
        names
    )
    reasons = reasons_for_skipping("odd")
    assert [name for name in names if "truncated" not in reasons.get(name, "")] == []


def test_a_header_that_overstates_the_frames_is_no_truncation(movie):
    ffmpeg(f"-i {movie} -c:v mpeg4 twins/a.avi")
    content = bytearray(Path("twins/a.avi").read_bytes())
    struct.pack_into("<I", content, content.index(b"avih") + 24, 500)
    struct.pack_into("<I", content, content.index(b"strh") + 40, 500)
    write("odd/a.avi", bytes(content))
    assert_alike("odd", "twins")


def test_a_playlist_does_not_pull_in_other_files(movie):
    ffmpeg(f"-i {movie} {H264} part.ts")
    write("odd/list.mp4", "ffconcat version 1.0\nfile part.ts\n")
    write("odd/stream.ts", f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{Path.cwd()}/part.ts\n#EXT-X-ENDLIST\n")
    reasons = reasons_for_skipping("odd")
    assert len(reasons) == 2 and all("not a video" in reason for reason in reasons.values())
