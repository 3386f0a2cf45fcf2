"""A family follows a checkpoint's config.json, and the registry's settings are the hub's."""

import json
from functools import reduce
from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import hf_hub_download
from transformers import Dinov2Config, Dinov2Model

from tests.support import features, probe

# Every size differs from those of the published checkpoints.
SMALL = {
    "hidden_size": 40,
    "num_attention_heads": 5,
    "num_hidden_layers": 3,
    "mlp_ratio": 3,
    "patch_size": 8,
    "image_size": 56,
    "layer_norm_eps": 0.01,
}


def save_dinov2(**settings):
    torch.manual_seed(0)
    model = Dinov2Model(Dinov2Config(**SMALL | settings)).eval()
    for parameter in model.parameters():  # Biases start at 0 and scales at 1, where a mix-up would not show.
        torch.nn.init.normal_(parameter, std=0.3)
    model.save_pretrained("saved")
    return model


def saved_features(pictures):
    pixels = pictures.permute(0, 2, 3, 1).flatten()
    return np.reshape(probe("network", folder="saved", pixels=pixels, side=pictures.shape[-1]), (len(pictures), -1))


@pytest.mark.parametrize(
    ("side", "settings"),
    [(32, {}), (56, {"qkv_bias": False}), (72, {"hidden_act": "relu", "num_hidden_layers": 1})],
)
def test_a_dinov2_of_any_size_equals_transformers(side, settings):
    model = save_dinov2(**settings)
    pictures = torch.randn(3, 3, side, side)
    with torch.inference_mode():
        np.testing.assert_allclose(saved_features(pictures), model(pictures).pooler_output, atol=1e-4)


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        ({"model_type": "swin"}, "family 'swin'.*exported"),
        ({"hidden_act": "mish"}, "activation is 'mish'"),
        ({"num_attention_heads": 3}, "40 channels cannot be divided among 3 heads"),
        ({"patch_size": 0}, "'patch_size' is 0"),
        ({"hidden_size": None}, "must have 'hidden_size'"),
        ({"hidden_size": 80}, "has shape"),
        ({"num_hidden_layers": 2}, "does not use the tensor 'encoder.layer.2"),
    ],
)
def test_a_config_that_cannot_be_followed_is_refused(change, refusal):
    save_dinov2()
    config = Path("saved/config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(RuntimeError, match=refusal):
        saved_features(torch.zeros(1, 3, 32, 32))


def test_the_registry_has_the_settings_of_each_pinned_config():
    entries = [entry for entry in probe("checkpoints").values() if entry["config"]]
    assert len(entries) >= 4
    for entry in entries:
        path = hf_hub_download(entry["repository"], "config.json", revision=entry["revision"])
        published = json.loads(Path(path).read_text())
        for key, setting in entry["config"].items():
            assert setting == reduce(dict.get, key.split("/"), published)


def test_own_weights_and_cached_features_need_nothing_from_the_hub(drawn, monkeypatch):
    photo = next((drawn / "photos/circle").iterdir())
    weights = hf_hub_download("facebook/dinov2-small", "model.safetensors")
    expected = features(photo, "--features", "dinov2-small", "--cache", "filled")[photo.stem]

    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", "no-hub")
    for recipe, cache in [("dinov2-small", "filled"), (f"dinov2-small:weights={weights}", "empty")]:
        assert np.array_equal(features(photo, "--features", recipe, "--cache", cache)[photo.stem], expected)
