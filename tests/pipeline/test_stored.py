"""What users have stored must keep opening.

tests/fixtures holds synthetic inputs, and files that lupi wrote from them. Never rewrite a stored file.
"""

import shutil
from pathlib import Path

import pytest

from tests.support import ROOT, lupi, rows, summary

FIXTURES = ROOT / "tests/fixtures"
INPUTS = FIXTURES / "inputs"


def assert_predicts_as_stored(model, source, stored):
    predicted = rows(lupi("predict", model, source).stdout)
    for row, expected in zip(predicted, rows(stored), strict=True):
        assert (row["id"], row["label"]) == (expected["id"], expected["label"])
        assert float(row["score"]) == pytest.approx(float(expected["score"]), abs=0.02)


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("format-*")), ids=lambda folder: folder.name)
def test_stored_files_still_open(folder):
    assert_predicts_as_stored(folder / "model.lupi", INPUTS / "photos", folder / "predictions.csv")
    shutil.copytree(folder / "cache", "stored")
    lupi("cache", "verify", "--cache", "stored")
    lupi("run", folder / "experiment.toml", "--cache", "stored", "-o", "out")
    # Features of an extractor's earlier version stay in the cache, and are not served.
    assert "dsift v1" in lupi("cache", "list", "--cache", "stored").stdout and summary("out")["cached"] == 0
    assert summary("out")["classes"] == ["circle", "cross", "triangle"]


@pytest.mark.parametrize("model", sorted(FIXTURES.glob("format-*/models/*.lupi")), ids=lambda model: model.stem)
def test_stored_models_of_other_media_predict_as_before(model):
    """Each is named after the input that its stored predictions are of."""
    assert_predicts_as_stored(model, INPUTS / model.stem, model.with_suffix(".predictions.csv"))


def test_a_newer_or_damaged_model_is_refused():
    content = (FIXTURES / "format-1/model.lupi").read_bytes()
    for changed, message in [
        (content.replace(b'"version":"1"', b'"version":"9"'), "lupi-model version 9"),
        (content[:-1] + bytes([content[-1] ^ 1]), "checksum"),
        (content[:-9], "truncated"),
    ]:
        Path("model.lupi").write_bytes(changed)
        assert message in lupi("predict", "model.lupi", INPUTS / "photos", status=1).stderr
