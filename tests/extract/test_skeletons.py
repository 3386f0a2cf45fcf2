import json

import numpy as np
import pytest
import scipy.io

from tests.support import QUICK, ROOT, features, lupi, write

NAMES = ["head"] + [
    f"{s}_{j}" for j in ["shoulder", "elbow", "wrist", "hip", "knee", "ankle"] for s in ["left", "right"]
]
# Where each format keeps those joints, and how many it has.
PLACES = {
    "kinect": ([3, 4, 8, 5, 9, 6, 10, 12, 16, 13, 17, 14, 18], 20),
    "utd": ([0, 4, 8, 5, 9, 6, 10, 12, 16, 13, 17, 14, 18], 20),
    "msr": ([19, 0, 1, 7, 8, 9, 10, 4, 5, 13, 14, 15, 16], 20),
    "ntu": ([3, 4, 8, 5, 9, 6, 10, 12, 16, 13, 17, 14, 18], 25),
    "openpose": ([0, 5, 2, 6, 3, 7, 4, 12, 9, 13, 10, 14, 11], 25),
    "coco": ([0, *range(5, 17)], 17),
    "mediapipe": ([0, *range(11, 17), *range(23, 29)], 33),
}
RECIPES = ["joint-trajectory", "joint-histogram", "pose-pair"]


@pytest.fixture
def clip(drawn):
    """Frames x joints x (x, y, z), in image coordinates."""
    flat = np.loadtxt(drawn / "skeletons/wave/wave_s1_t1.csv", delimiter=",", skiprows=1).reshape(-1, 13, 2)
    return np.concatenate([flat, np.zeros((len(flat), 13, 1))], axis=2)


def placed(clip, layout):
    places, count = PLACES[layout]
    joints = np.repeat(clip.mean(1, keepdims=True), count, axis=1)
    joints[:, places] = clip
    return joints


def lines(values, separator=","):
    return "".join(separator.join(map(str, np.ravel(row))) + "\n" for row in values)


def named_csv(clip):
    return ",".join(f"{name}_{axis}" for name in NAMES for axis in "xyz") + "\n" + lines(clip)


def rated(joints):
    return (joints + [0, 0, 1]).ravel().tolist()


@pytest.mark.parametrize("recipe", RECIPES)
def test_one_skeleton_in_each_format_gives_one_vector(clip, recipe):
    upright = clip * [1, -1, 1]
    write("in/named.csv", named_csv(clip))
    write("in/windows.csv", "\ufeffTake 1\r\n\r\n" + named_csv(upright).upper().replace(",", ";").replace(".", ","))
    long = [(t, name, *clip[t, j]) for t in range(len(clip)) for j, name in enumerate(NAMES)]
    write("in/long.csv", "frame,joint,x,y,z\n" + "".join(",".join(map(str, row)) + "\n" for row in long))
    header = ",".join(f"{axis}_{j}" for j in range(33) for axis in ["x", "y", "z", "visibility"])
    write(
        "in/mediapipe.csv",
        header + "\n" + lines(np.pad(placed(clip, "mediapipe"), [(0, 0), (0, 0), (0, 1)], constant_values=1)),
    )
    write("in/chalearn.csv", lines(np.pad(placed(upright, "kinect"), [(0, 0), (0, 0), (0, 6)])))
    write("in/msr.txt", lines(np.pad(placed(upright, "msr"), [(0, 0), (0, 0), (0, 1)]).reshape(-1, 4), " "))
    bodies = [
        "1\n7 0 1 1 1 1 0 0 0 2\n25\n" + lines(np.pad(frame, [(0, 0), (0, 9)]), " ")
        for frame in placed(upright, "ntu")
    ]
    write("in/ntu.skeleton", f"{len(clip)}\n" + "".join(bodies))
    for t, frame in enumerate(placed(clip, "openpose")):
        write(f"in/openpose_{t:012}_keypoints.json", json.dumps({"people": [{"pose_keypoints_2d": rated(frame)}]}))
    np.save("in/array.npy", placed(clip, "coco")[..., :2])
    scipy.io.savemat("in/utd.mat", {"d_skel": placed(upright, "utd").transpose(1, 2, 0)})

    found = features("in", "--features", recipe, "--strict")
    assert len(found) == 10
    for name, vector in found.items():
        assert vector == pytest.approx(found["named"], abs=1e-4), name


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_coco_still_equals_the_same_people_in_a_table(clip, recipe):
    people = [clip[3], 0.8 * clip[7] + [40, 0, 0]]
    notes = [{"image_id": 1, "keypoints": rated(placed(person[None], "coco"))} for person in people]
    write("in/all.json", json.dumps({"images": [{"id": 1, "file_name": "coco.jpg"}], "annotations": notes}))
    write(
        "in/table.csv",
        "".join(f"{n},{row}\n" for n, row in zip(["frame", 0, 0], named_csv(people[::-1]).split(), strict=True)),
    )
    found = features("in", "--features", recipe, "--strict")
    assert found["coco"].any() and found["coco"] == pytest.approx(found["table"], abs=1e-4)


@pytest.mark.parametrize("recipe", RECIPES)
def test_moving_or_scaling_the_person_changes_nothing(clip, recipe):
    write("in/a.csv", named_csv(clip))
    write("in/b.csv", named_csv(0.013 * clip + [2, -1, 3]))
    write("in/other.csv", named_csv(clip[:, [0, 2, 1, 4, 3, 6, 5, *range(7, 13)]] * [-1, 1, 1]))
    found = features("in", "--features", recipe)
    assert found["a"] == pytest.approx(found["b"], abs=1e-3)
    assert found["a"] != pytest.approx(found["other"], abs=1e-3)


def test_gaps_are_filled_and_a_bystander_is_passed_over(clip):
    clip[5] = (clip[4] + clip[6]) / 2
    write("in/whole.csv", named_csv(clip))
    for t, frame in enumerate(placed(clip, "openpose")):
        people = [rated(frame), rated(0.3 * frame + [300, 0, 0])]
        if t == 5:
            people[0][12:15] = [0, 0, 0]
        listed = [{"pose_keypoints_2d": person} for person in people[:: (-1) ** t]]
        write(f"in/seen_{t:012}_keypoints.json", json.dumps({"people": listed}))
    found = features("in")
    assert found["seen"] == pytest.approx(found["whole"], abs=0.01)


def test_a_manifest_cuts_a_recording(clip):
    write("long.csv", named_csv(np.concatenate([clip[::-1], clip])))
    write("short.csv", named_csv(clip))
    write("list.csv", f"id,path,start,end\npart,long.csv,{len(clip) + 1},{2 * len(clip)}\nwhole,short.csv,,\n")
    found = features("list.csv")
    assert np.array_equal(found["part"], found["whole"])
    write("list.csv", "path,start,end\nlong.csv,0.5,1.5\n")
    assert "1.5s" in lupi("extract", "list.csv", status=1).stderr


def test_the_sample_skeletons_and_boxes_load(data):
    assert len(features(data / "formats/skeletons", "--strict")) == 9
    assert len(features(data / "formats/yolo", "--media", "boxes", "--features", QUICK, "--strict")) == 6


def test_empty_frames_at_either_end_change_nothing():
    header, *lines = (ROOT / "tests/fixtures/inputs/wave.csv").read_text().splitlines()
    nobody = [",".join(["NaN"] * len(header.split(",")))] * 5
    write("clips/plain.csv", "\n".join([header, *lines]))
    write("clips/padded.csv", "\n".join([header, *nobody, *lines, *nobody[:2]]))
    found = features("clips")
    assert np.array_equal(found["plain"], found["padded"])
