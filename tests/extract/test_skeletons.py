import json
from pathlib import Path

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
    "azure": ([26, 5, 12, 6, 13, 7, 14, 18, 22, 19, 23, 20, 24], 32),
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


def assert_all_equal_the_named_clip(clip, count, recipe="joint-trajectory"):
    write("plain/named.csv", named_csv(clip))
    expected = features("plain")["named"]
    found = features("in", "--features", recipe, "--strict")
    assert len(found) == count
    assert [name for name, vector in found.items() if not np.allclose(vector, expected, atol=1e-3)] == []


def save(name, array):
    np.save(write(f"in/{name}.npy", b""), array)


def refusal(recipe="joint-trajectory"):
    """What a run on the folder says, with the reasons of the files that it skipped."""
    said = lupi("extract", "in", "--features", recipe, "-o", "out", status=1).stderr
    return said + Path("out/skipped.csv").read_text()


def with_scores(joints, low=0.3):
    scores = np.random.default_rng(0).uniform(low, 1, joints.shape[:-1])
    return np.concatenate([joints[..., :2], scores[..., None]], axis=-1)


def test_a_third_value_is_a_confidence_in_pixels_and_in_shares(clip):
    joints = placed(clip, "coco")
    shares = joints / joints.max()
    save("pixels", with_scores(joints))
    save("shares", with_scores(shares))
    save("sure", with_scores(shares, low=0.97))
    save("centred", with_scores(shares - 0.501))
    save("visibility", shares + [0, 0, 2])
    save("rows", with_scores(shares).reshape(len(clip), -1))
    save("batched", with_scores(shares)[:, None, None])
    assert_all_equal_the_named_clip(clip, 7)


def test_a_depth_between_zero_and_one_stays_a_depth(clip):
    clip = clip / clip.max()
    clip[..., 2] = 0.3 + 0.4 * clip[..., 0]
    save("coco", placed(clip, "coco"))
    save("kinect", placed(clip, "ntu"))
    assert_all_equal_the_named_clip(clip, 2)


def test_y_first_is_refused_until_the_option_says_so(clip):
    joints = with_scores(placed(clip, "coco")[..., [1, 0]])
    save("movenet", joints)
    write("in/numbered.csv", lines(np.c_[range(len(clip)), np.zeros(len(clip)), joints.reshape(len(clip), -1)]))
    assert refusal().count("axes=yx") >= 2
    assert_all_equal_the_named_clip(clip, 2, "joint-trajectory:axes=yx")


def test_z_up_is_refused_until_the_option_says_so(clip):
    clip[..., 2] = 0.2 * clip[..., 0]
    save("mocap", placed(clip, "ntu")[..., [0, 2, 1]] * [1, -1, -1])
    assert "axes=xzy" in refusal()
    assert_all_equal_the_named_clip(clip, 1, "joint-trajectory:axes=xzy")


def test_people_and_frames_come_in_any_order(clip):
    person = placed(clip, "coco")[..., :2]
    pair = np.stack([person, 0.5 * person + [300, 0]])
    save("alone", person[None])
    save("padded", np.stack([person, 0 * person]))
    save("people-first", pair)
    save("frames-first", pair.swapaxes(0, 1))
    save("shuffled", np.stack([frame[:: (-1) ** t] for t, frame in enumerate(pair.swapaxes(0, 1))]))
    save("st-gcn", np.stack([placed(clip, "ntu"), 0 * placed(clip, "ntu")]).transpose(3, 1, 2, 0))
    assert_all_equal_the_named_clip(clip, 6)


def test_an_unsure_order_of_people_and_frames_is_refused(clip):
    clip = clip[:6] + np.arange(6)[:, None, None] * [200, 0, 0]
    save("leaps", placed(clip, "coco")[None, ..., :2])
    assert "first=people" in refusal()
    assert_all_equal_the_named_clip(clip, 1, "joint-trajectory:first=people")


def test_a_placeholder_is_a_missing_joint(clip):
    clip[5, 5] = (clip[4, 5] + clip[6, 5]) / 2
    for name, placeholder in {"minus-one": -1, "far": -9999, "nan": np.nan}.items():
        joints = placed(clip, "coco")
        joints[5, 9] = placeholder
        save(name, joints[..., :2])
        save(name + "-3d", joints)
    assert_all_equal_the_named_clip(clip, 6)


def test_tables_as_other_tools_write_them(clip):
    frames = np.arange(len(clip))
    scored = np.c_[frames, with_scores(clip).reshape(len(clip), -1)]
    parts, axes = [name for name in NAMES for _ in range(3)], ["x", "y", "likelihood"] * 13
    header = [["scorer"] + ["net"] * 39, ["bodyparts", *parts], ["coords", *axes]]
    write("in/deeplabcut.csv", lines(header) + lines(scored))
    header = [row + row[1:] for row in header]
    header.insert(1, ["individuals"] + ["absent"] * 39 + ["present"] * 39)
    write("in/individuals.csv", lines(header) + "".join(f"{row[0]}{',' * 40}" + lines([row[1:]]) for row in scored))

    azure, body = placed(clip, "azure"), placed(clip, "mediapipe")[..., :2]
    long = [(t, j, *azure[t, j]) for t in frames for j in range(32)]
    write("in/long.csv", "frame,landmark_id,x,y,z\n" + "".join(f"{t},{j},{x},{y},{z}\n" for t, j, x, y, z in long))
    sets = {"pose": 33, "right_hand": 21, "face": 40}
    header = [f"{axis}_{part}_{j}" for part, count in sets.items() for j in range(count) for axis in "xy"]
    write("in/holistic.csv", lines([header]) + lines(np.pad(body, [(0, 0), (0, 61), (0, 0)], constant_values=7)))
    kept = PLACES["mediapipe"][0]
    write("in/subset.csv", lines([[f"{axis}{j}" for j in kept for axis in "xy"]]) + lines(body[:, kept]))
    # With its frame's number, a row of 25 points is as long as one of 17 points with a third value.
    write("in/counted.csv", lines(np.c_[frames, placed(clip, "openpose")[..., :2].reshape(len(clip), -1)]))
    assert_all_equal_the_named_clip(clip, 6)


def test_an_upper_body_keeps_openposes_order(clip):
    clip[:, 7:] = np.nan
    joints = np.zeros((len(clip), 25, 3))
    joints[:, PLACES["openpose"][0][:7]] = clip[:, :7] + [0, 0, 0.9]
    for t, frame in enumerate(joints):
        write(
            f"in/a_{t:012}_keypoints.json", json.dumps({"people": [{"pose_keypoints_2d": frame.ravel().tolist()}]})
        )
    save("array", joints)
    assert_all_equal_the_named_clip(clip, 2)


def test_joints_that_are_not_a_bodys_are_refused(clip):
    header = [f"part{chr(97 + j)}_{axis}" for j in range(17) for axis in "xy"]
    write("in/animal.csv", lines([header]) + lines(placed(clip, "coco")[..., :2]))
    write("in/twice.csv", "joint,x,y\n" + "head,1,2\nleft_wrist,3,4\n" * 2)
    said = refusal()
    assert "such as left_wrist_x" in said and "column named frame" in said


def test_a_labelled_pose_in_each_row_is_a_table(clip):
    poses = placed(np.tile(clip, (8, 1, 1)), "mediapipe").reshape(-1, 99)
    header = ",".join(f"{axis}{j}" for j in range(1, 34) for axis in "xyz")
    write(
        "t.csv", f"class,{header}\n" + "".join(f"{'ab'[i > 90]}," + lines([pose]) for i, pose in enumerate(poses))
    )
    found = features("t.csv")
    assert len(found) == len(poses) and len(next(iter(found.values()))) == 99


def test_rows_as_pandas_saves_them_or_by_axis_give_the_same_vector(clip):
    joints = placed(clip, "coco")[..., :2]
    write("in/plain.csv", lines(joints))
    write("in/pandas.csv", lines([range(34), *joints]))
    write("in/by-axis.csv", lines(joints.transpose(0, 2, 1)))
    found = features("in", "--features", "joint-trajectory")
    assert found["pandas"] == pytest.approx(found["plain"]) and found["by-axis"] == pytest.approx(found["plain"])


def test_a_confidence_in_percent_is_not_taken_for_a_depth(clip):
    np.save("clip.npy", placed(clip, "coco") + [0, 0, 90])
    assert "axes=xy" in lupi("extract", "clip.npy", "--media", "skeletons", status=1).stderr
