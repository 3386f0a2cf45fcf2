"""What users have stored must keep opening, and an extractor's output must not change under one version.

tests/fixtures holds synthetic inputs, and files that lupi wrote from them. Never rewrite a format's folder.
"""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.support import ROOT, features, lupi, rows, summary

FIXTURES = ROOT / "tests/fixtures"
INPUTS = FIXTURES / "inputs"
SMALL = "words=8,pyramid=1"
EXTRACTORS = {
    **dict.fromkeys(
        ["dinov2-small", "vgg16", "resnet18", "resnet50", f"dsift:{SMALL}"], "photos/cross/cross-000.jpg"
    ),
    **dict.fromkeys([f"hog:{SMALL}", f"hof:{SMALL}"], "wave.avi"),
    **dict.fromkeys(["joint-trajectory", "joint-histogram", "pose-pair"], "wave.csv"),
}


def fingerprint(recipe):
    """The extractor's name and version, and a few projections of its output."""
    name = recipe.split(":")[0]
    words = f",vocabulary={INPUTS}/vocabulary-{name}.safetensors" if ":" in recipe else ""
    (vector,) = features(INPUTS / EXTRACTORS[recipe], "--features", recipe + words).values()
    directions = np.sin(np.outer(np.arange(1, 7), np.arange(1, len(vector) + 1) ** 2))
    return re.search(rf"{name} v\d+", lupi("cache", "list").stdout)[0], directions @ vector / np.linalg.norm(vector)


@pytest.mark.parametrize("recipe", EXTRACTORS)
def test_an_extractors_output_changes_only_with_its_version(recipe):
    version, projections = fingerprint(recipe)
    stored = json.loads((FIXTURES / "outputs.json").read_text())
    assert projections == pytest.approx(stored[version], abs=0.01 if ":" in recipe else 1e-3)


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("format-*")), ids=lambda folder: folder.name)
def test_stored_files_still_open(folder):
    predicted = rows(lupi("predict", folder / "model.lupi", INPUTS / "photos").stdout)
    for row, expected in zip(predicted, rows(folder / "predictions.csv"), strict=True):
        assert (row["id"], row["label"]) == (expected["id"], expected["label"])
        assert float(row["score"]) == pytest.approx(float(expected["score"]), abs=0.02)
    shutil.copytree(folder / "cache", "stored")
    lupi("cache", "verify", "--cache", "stored")
    lupi("run", folder / "experiment.toml", "--cache", "stored", "-o", "out")
    assert summary("out")["extracted"] == 0


def test_a_newer_or_damaged_model_is_refused():
    content = (FIXTURES / "format-1/model.lupi").read_bytes()
    for changed, message in [
        (content.replace(b'"version":"1"', b'"version":"9"'), "lupi-model version 9"),
        (content[:-1] + bytes([content[-1] ^ 1]), "checksum"),
        (content[:-9], "truncated"),
    ]:
        Path("model.lupi").write_bytes(changed)
        assert message in lupi("predict", "model.lupi", INPUTS / "photos", status=1).stderr
