"""An extractor's output must not change under one version, or caches would serve stale features.

tests/fixtures/outputs.json has a few projections of each extractor's output on each kind of media, by version.
After raising a version, run these tests with LUPI_RECORD_OUTPUTS=1, which adds what is missing and changes nothing.
"""

import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import hf_hub_download
from safetensors.numpy import save_file

from tests.support import ROOT, features, lupi, probe

STORED = ROOT / "tests/fixtures/outputs.json"
INPUTS = ROOT / "tests/fixtures/inputs"
# For each kind of media: its source, and more options for the recipe and for the command.
PICTURES = {
    "photo": ("photos/cross/cross-000.jpg", "", ()),
    "pictures": ("pictures", "", ()),
}
CLIPS = {
    "video": ("wave.avi", "", ()),
    "videos": ("videos", "", ()),
    "frames": ("depth", "", ("--media", "frames")),
}
OTHER_PICTURES = {
    "views": ("depth", "pool=mean", ("--media", "views")),
    "boxes": ("boxes", "", ("--media", "boxes")),
    "meshes": ("meshes", "pool=mean", ()),
    "flow": ("wave.avi", "input=flow", ()),
}
SKELETONS = {"skeleton": ("wave.csv", "", ()), "skeletons": ("skeletons", "", ())}
ALL_MEDIA = PICTURES | CLIPS | OTHER_PICTURES | SKELETONS
# The networks share their version and their way from a file to a picture, so one of them stands for all.
MEDIA_OF = {
    **dict.fromkeys(["dinov2-small", "dinov2-base", "vgg16", "resnet50", "caffenet", "exported"], PICTURES),
    **dict.fromkeys(["siglip2-base", "siglip-base", "hub"], PICTURES),
    **dict.fromkeys(["resnet18", "dsift"], PICTURES | CLIPS | OTHER_PICTURES),
    **dict.fromkeys(["hog", "hof"], CLIPS),
    **dict.fromkeys(["joint-trajectory", "joint-histogram", "pose-pair"], SKELETONS),
}
BAGS_OF_WORDS = ("dsift", "hog", "hof")


def seeded(shape):
    values = np.random.default_rng(0).random(shape, dtype=np.float32) - 0.5
    return values * np.float32(np.sqrt(24 / np.prod(shape[1:])))


def seeded_caffenet():
    filters = [(96, 3, 11, 11), (256, 48, 5, 5), (384, 256, 3, 3), (384, 192, 3, 3), (256, 192, 3, 3)]
    shapes = {f"conv{i + 1}": shape for i, shape in enumerate(filters)} | {"fc6": (4096, 9216), "fc7": (4096, 4096)}
    tensors = {f"{name}.weight": seeded(shape) for name, shape in shapes.items()}
    save_file(tensors | {f"{name}.bias": np.zeros(shape[0], "f4") for name, shape in shapes.items()}, "net")
    return "weights=net"


def seeded_export():
    layer = torch.nn.Conv2d(3, 4, 8, stride=8, bias=False).eval()
    layer.weight.data = torch.from_numpy(seeded((4, 3, 8, 8)))
    torch.export.save(torch.export.export(layer, (torch.zeros(1, 3, 32, 32),)), "net.pt2")
    return "weights=net.pt2,resize=36,mean=0.5,std=0.25"


def siglip2_weights():
    """They fit siglip-base's picture tower too, which spares a large download."""
    entry = probe("checkpoints")["siglip2-base"]
    return f"weights={hf_hub_download(entry['repository'], 'model.safetensors', revision=entry['revision'])}"


def hub_repository():
    entry = probe("checkpoints")["dinov2-small"]
    return f"repo={entry['repository']},revision={entry['revision']}"


def own_options(name):
    if name in BAGS_OF_WORDS:
        return f"words=8,pyramid=1,vocabulary={INPUTS}/vocabulary-{name}.safetensors"
    makers = {
        "caffenet": seeded_caffenet,
        "exported": seeded_export,
        "siglip-base": siglip2_weights,
        "hub": hub_repository,
    }
    return makers.get(name, str)()


def projections(name, options, media):
    source, more, flags = ALL_MEDIA[media]
    recipe = f"{name}:{','.join(filter(None, [options, more]))}".rstrip(":")
    vectors = np.stack(list(features(INPUTS / source, "--features", recipe, *flags, "--strict").values()))
    directions = np.sin(np.outer(np.arange(1, vectors.shape[1] + 1) ** 2, np.arange(1, 7)))
    return vectors @ directions / np.linalg.norm(vectors, axis=1, keepdims=True)


def record(key, values):
    stored = {key: np.round(values, 5).tolist()} | json.loads(STORED.read_text())
    lines = [f"  {json.dumps(name)}: {json.dumps(stored[name])}" for name in sorted(stored)]
    Path(STORED).write_text("{\n" + ",\n".join(lines) + "\n}\n")


def test_every_extractor_is_covered():
    listed = re.findall(r"^(\S+)", lupi("list", "features").stdout, re.MULTILINE)
    assert set(listed) == {*MEDIA_OF, "table", "dap"}  # Those two extract nothing, and are not cached.


@pytest.mark.parametrize("name", MEDIA_OF)
def test_an_extractors_output_changes_only_with_its_version(name):
    options = own_options(name)
    tolerance = 0.01 if name in BAGS_OF_WORDS else 1e-3  # Rounding can move a descriptor to another word.
    for media in MEDIA_OF[name]:
        found = projections(name, options, media)
        version = re.search(rf"{name} v(\d+)", lupi("cache", "list").stdout)[1]
        if os.environ.get("LUPI_RECORD_OUTPUTS"):
            record(f"{name} v{version} {media}", found)
        stored = json.loads(STORED.read_text())
        assert found == pytest.approx(np.array(stored[f"{name} v{version} {media}"]), abs=tolerance), media

        # Models of earlier versions still predict, so ordinary inputs must keep their features in every version.
        for key, earlier in stored.items():
            if media in ("photo", "video", "skeleton") and re.fullmatch(rf"{name} v\d+ {media}", key):
                assert found == pytest.approx(np.array(earlier), abs=tolerance), key
