"""Exported networks against PyTorch itself."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from PIL import Image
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
    ours = features(drawn / "photos/cross", "--features", export(model, any_batch, batch=5))
    steps = [transforms.Resize(80), transforms.CenterCrop(64), transforms.ToTensor()]
    transform = transforms.Compose([*steps, transforms.Normalize([0.4, 0.5, 0.6], 0.25)])
    with torch.inference_mode():
        theirs = model(
            torch.stack([transform(Image.open(drawn / f"photos/cross/{id}.jpg")) for id in ours])
        ).numpy()
    ours = np.stack(list(ours.values()))
    assert (
        cosine(ours, theirs).min() > 0.9999 and cosine(ours - ours.mean(0), theirs - theirs.mean(0)).min() > 0.999
    )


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
