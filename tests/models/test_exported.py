"""Exported networks against PyTorch itself."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from PIL import Image
from torch.nn import functional
from torchvision import transforms

from tests.support import QUICK, cosine, features, lupi, rows, write

STATED = "resize=80,mean=0.4/0.5/0.6,std=0.25"


def export(model, any_batch=True, batch=2):
    shapes = ({0: torch.export.Dim.AUTO},) if any_batch else None
    torch.export.save(
        torch.export.export(model, (torch.zeros(batch, 3, 64, 64),), dynamic_shapes=shapes), "net.pt2"
    )
    return f"exported:weights=net.pt2,{STATED}"


def small():
    layers = torch.nn.Conv2d(3, 8, 5), torch.nn.BatchNorm2d(8), torch.nn.GELU(), torch.nn.AdaptiveAvgPool2d(2)
    return torch.nn.Sequential(*layers).eval()


def assert_equals_pytorch(model, recipe, folder):
    ours = features(folder, "--features", recipe)
    steps = [transforms.Resize(80), transforms.CenterCrop(64), transforms.ToTensor()]
    transform = transforms.Compose([*steps, transforms.Normalize([0.4, 0.5, 0.6], 0.25)])
    with torch.inference_mode():
        theirs = model(torch.stack([transform(Image.open(folder / f"{id}.jpg")) for id in ours])).flatten(1).numpy()
    ours = np.stack(list(ours.values()))
    assert cosine(ours, theirs).min() > 0.9999
    assert cosine(ours - ours.mean(0), theirs - theirs.mean(0)).min() > 0.999


@pytest.mark.parametrize(
    ("name", "options", "any_batch"),
    [
        ("mobilenetv3_small_050", {}, True),
        ("convnext_atto", {}, False),
        ("vit_tiny_patch16_224", {"img_size": 64, "depth": 2}, True),
        (
            "swin_tiny_patch4_window7_224",
            {"img_size": 64, "window_size": 4, "depths": (2, 1), "num_heads": (3, 6)},
            True,
        ),
    ],
)
def test_features_equal_pytorchs(name, options, any_batch, drawn):
    torch.manual_seed(0)
    model = timm.create_model(name, num_classes=0, **options).eval()
    assert_equals_pytorch(model, export(model, any_batch, batch=5), drawn / "photos/cross")


class Formula(torch.nn.Module):
    """A convolution to four maps of 8 x 8, and then any function of it and of them."""

    def __init__(self, function):
        super().__init__()
        self.convolution, self.function = torch.nn.Conv2d(3, 4, 8, 8), function

    def forward(self, images):
        return self.function(self.convolution(images))


def in_blocks(x):
    with torch.no_grad():
        doubled, count = x * 2, x.shape[0]
        with torch.autocast("cpu", enabled=False):
            bent = doubled.sin() + x
    with torch.no_grad():
        return (bent * doubled).reshape(count, -1)


def on_a_grid(x):
    down, across = torch.meshgrid(torch.arange(8), torch.arange(8), indexing="ij")
    return x * (down // 3) + x.mT * (across % 3)


def other_operators(x):
    joined = torch.concat([x.clip(-0.5, 0.5), functional.local_response_norm(x, 3, alpha=5)], 1)
    smaller = functional.interpolate(joined, size=5, mode="bicubic", antialias=True)
    return functional.dropout(smaller / torch.linalg.norm(smaller, dim=1, keepdim=True), 0.0, training=True)


def standardised():
    layers = timm.layers.StdConv2d(3, 4, 8, 8), timm.layers.ScaledStdConv2d(4, 4, 3), torch.nn.InstanceNorm2d(4)
    return torch.nn.Sequential(*layers)


@pytest.mark.parametrize("function", [in_blocks, on_a_grid, other_operators, None])
def test_blocks_operators_and_standardised_weights_equal_pytorchs(function, drawn):
    torch.manual_seed(0)
    model = (Formula(function) if function else standardised()).eval()
    assert_equals_pytorch(model, export(model), drawn / "photos/cross")


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x: functional.scaled_dot_product_attention(x, x, x, dropout_p=0.1), "would be random"),
        (torch.no_grad()(lambda x: functional.dropout(x, 0.5)), "would be random"),
        (timm.layers.DropPath(0.5), "would be random"),
        (torch.nn.BatchNorm2d(4, track_running_stats=False), "statistics of each batch"),
        (torch.nn.InstanceNorm2d(4, track_running_stats=True), "training mode"),
    ],
)
def test_features_that_chance_or_the_batch_would_change_are_refused(function, cause, drawn):
    recipe = export(Formula(function), any_batch=False)
    assert cause in lupi("extract", drawn / "photos", "--features", recipe, status=1).stderr


def test_archives_of_other_versions_are_refused_as_such(drawn):
    recipe = export(small())
    rewrite(b'"major": 8', b'"major": 9')
    assert "schema version is 9" in lupi("extract", drawn / "photos", "--features", recipe, status=1).stderr

    # The two layouts that torch.export.load calls legacy.
    for names in (
        ["serialized_exported_program.json", "serialized_state_dict.pt", "version"],
        ["net/models/model.json", "net/data/weights/model.pt", "net/archive_format"],
    ):
        with zipfile.ZipFile("net.pt2", "w") as archive:
            for name in names:
                archive.writestr(name, "{}")
        assert "older PyTorch" in lupi("extract", drawn / "photos", "--features", recipe, status=1).stderr


def test_every_option_is_in_the_key_and_the_network_can_travel(photos):
    recipe = export(small())
    lupi("train", photos, "--features", f"{recipe}+{QUICK}", "--repeats", 0, "--embed-weights", "-o", "out")
    for change in ("resize=81", "mean=0.5", "std=0.5", "filter=bicubic", "precision=bf16"):
        assert "36 extracted" in lupi("extract", photos, "--features", f"{recipe},{change}").stderr
    assert "36 extracted" in lupi("extract", photos, "--features", export(small())).stderr
    Path("net.pt2").unlink()
    assert rows(lupi("predict", "out/model.lupi", photos, "--cache", "empty").stdout) == rows(
        Path("out/predictions.csv")
    )


def rewrite(old, new):
    with zipfile.ZipFile("net.pt2") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile("net.pt2", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(old, new) if name.endswith(".json") else content)


def test_what_cannot_be_run_safely_or_rightly_is_refused(photos):
    def refusal(recipe, status=1):
        return lupi("extract", photos, "--features", recipe, status=status).stderr

    assert "eval()" in refusal(export(small().train()))
    recipe = export(small())
    assert "preprocessing" in refusal("exported:weights=net.pt2", status=2)
    rewrite(b"aten.gelu", b"aten.from_file")
    assert "from_file.default, which lupi does not run" in refusal(recipe)
    rewrite(b'"use_pickle": false', b'"use_pickle": true')
    assert "pickled" in refusal(recipe)
    write("net.pt2", Path("net.pt2").read_bytes()[:-99])
    assert "truncated" in refusal(recipe)
    torch.save(small(), "net.pt2")
    assert "pickles" in refusal(recipe)
