"""Each network against its Python original."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from safetensors.numpy import save_file

from bench.peers.networks import reference
from tests.support import ROOT, cosine, features, lupi, probe, rows


def reference_features(name, paths):
    transform, model = reference(name)
    with torch.inference_mode():
        batches = torch.stack([transform(Image.open(path).convert("RGB")) for path in paths]).split(10)
        return torch.cat([model(batch) for batch in batches]).numpy()


@pytest.mark.parametrize("name", ["resnet18", "resnet50", "vgg16", "dinov2-small", "dinov2-base"])
def test_features_equal_pythons_on_real_photos(name, data):
    Path("photos").mkdir()
    count = 10 if name in ("vgg16", "dinov2-base") else 40  # Those two are slow, and decode as the others do.
    for path in sorted((data / "actions/photos").glob("*/*"))[:: 720 // count]:
        shutil.copy(path, "photos")
    large = Image.open(path).resize((4000, 3000), Image.Resampling.BICUBIC)
    grain = np.random.default_rng(0).normal(0, 6, (3000, 4000, 3))
    Image.fromarray(np.clip(np.asarray(large) + grain, 0, 255).astype(np.uint8)).save(
        "photos/large.jpg", quality=90
    )
    ours = features("photos", "--features", name)
    assert len(ours) == count + 1
    theirs = reference_features(name, [f"photos/{id}.jpg" for id in ours])
    assert cosine(np.stack(list(ours.values())), theirs).min() >= 0.999


def test_odd_shapes_equal_pythons():
    rng = np.random.default_rng(0)
    Path("photos").mkdir()
    for i, size in enumerate([(1, 1), (3, 200), (235, 236), (238, 235), (900, 301)]):
        Image.fromarray(rng.integers(0, 255, (9, 9, 3), dtype=np.uint8)).resize(size).save(f"photos/{i}.png")
    ours = np.stack(list(features("photos", "--features", "resnet18").values()))
    assert cosine(ours, reference_features("resnet18", sorted(Path("photos").iterdir()))).min() >= 0.9999


def test_reduced_precision_is_close_and_cached_apart(drawn):
    photo = next((drawn / "photos/circle").iterdir())
    full, half = (
        features(photo, "--features", recipe)[photo.stem] for recipe in ("resnet18", "resnet18:precision=bf16")
    )
    assert cosine(full, half) > 0.99 and not np.array_equal(full, half)


def field(number, payload):
    """A length-delimited protobuf field."""
    head = bytearray()
    for value in (number << 3 | 2, len(payload)):
        while value > 127:
            head.append(value & 127 | 128)
            value >>= 7
        head.append(value)
    return bytes(head) + payload


def test_caffenet_equals_opencvs_caffe_importer(drawn):
    rng = np.random.default_rng(0)
    layers = {
        "conv1": (96, 3, 11, 11),
        "conv2": (256, 48, 5, 5),
        "conv3": (384, 256, 3, 3),
        "conv4": (384, 192, 3, 3),
        "conv5": (256, 192, 3, 3),
        "fc6": (4096, 9216),
        "fc7": (4096, 4096),
    }
    with Path("seeded.caffemodel").open("wb") as model:
        for name, shape in layers.items():
            weight = rng.standard_normal(shape, dtype=np.float32) * np.float32(np.sqrt(2 / np.prod(shape[1:])))
            blobs = b""
            for array in (weight, rng.standard_normal(shape[0], dtype=np.float32)):
                extents = b"".join(bytes([extent & 127 | 128, extent >> 7]) for extent in array.shape)
                blobs += field(7, field(7, field(1, extents)) + field(5, array.tobytes()))
            model.write(field(100, field(1, name.encode()) + blobs))
    converter = ROOT / "tools/convert_caffenet.py"
    subprocess.run([sys.executable, converter, "seeded.caffemodel", "caffenet.safetensors"], check=True)

    photo = next((drawn / "photos/cross").iterdir())
    ours = features(photo, "--features", "caffenet:weights=caffenet.safetensors")[photo.stem]
    definition = str(Path(__file__).with_name("caffenet.prototxt"))
    theirs = np.array(probe("caffe", definition=definition, weights="seeded.caffemodel", image=str(photo)))
    assert np.linalg.norm(ours - theirs) < 1e-4 * np.linalg.norm(theirs)


def test_own_weights_are_checked_and_can_travel_in_the_model(photos, monkeypatch):
    weights = {name: value.numpy() for name, value in reference("resnet18")[1].state_dict().items()}
    save_file({name: np.ascontiguousarray(value) for name, value in weights.items()}, "own.safetensors")
    options = ("--features", "resnet18:weights=own.safetensors", "--methods", "svm", "--repeats", 0)
    lupi("train", photos, *options, "-o", "plain")
    lupi("train", photos, *options, "--embed-weights", "-o", "embedded")
    assert (
        "has no tensor"
        in lupi("extract", photos, "--features", "resnet50:weights=own.safetensors", status=1).stderr
    )

    Path("own.safetensors").rename("moved.safetensors")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    expected = rows(Path("plain/predictions.csv"))
    assert "--weights" in lupi("predict", "plain/model.lupi", photos, status=1).stderr
    assert rows(lupi("predict", "plain/model.lupi", photos, "--weights", "moved.safetensors").stdout) == expected
    assert rows(lupi("predict", "embedded/model.lupi", photos, "--cache", "empty").stdout) == expected


def test_another_networks_tensors_are_refused_and_a_head_is_not(drawn):
    photo = next((drawn / "photos/circle").iterdir())
    weights = {name: value.numpy() for name, value in timm.create_model("seresnet18").state_dict().items()}
    save_file(weights, "se.safetensors")
    refusal = lupi("extract", photo, "--features", "resnet18:weights=se.safetensors", status=1).stderr
    assert "resnet18 does not use the tensor 'layer1.0.se.fc1.bias' and 31 more" in refusal

    trunk = {name: value for name, value in weights.items() if ".se." not in name}
    heads = {name: np.ones(3, np.float32) for name in ("fc.1.weight", "classifier.bias", "projection_head.0.bias")}
    save_file(trunk | heads, "plain.safetensors")
    assert features(photo, "--features", "resnet18:weights=plain.safetensors")[photo.stem].shape == (512,)


@pytest.mark.hardware
def test_cuda_without_a_gpu_is_a_clear_error(drawn):
    if torch.cuda.is_available():
        pytest.skip("there is a GPU")
    assert "--device cuda" in lupi("extract", drawn / "photos", "--device", "cuda", status=1).stderr
