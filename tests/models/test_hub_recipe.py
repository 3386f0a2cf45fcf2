"""`hub:repo=…` against transformers and timm, on tiny seeded checkpoints that a mock hub serves."""

import hashlib
import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
import sentencepiece
import timm
import torch
import transformers as tf
from PIL import Image
from safetensors import safe_open

from tests.support import ROOT, cosine, features, lupi, probe, rows

RECIPE = "hub:repo=team/Net"
SERVED = Path("served")
ENCODER = {"hidden_size": 40, "num_attention_heads": 5, "num_hidden_layers": 2}
PICTURES = ENCODER | {"patch_size": 8, "image_size": 48}
MLP = {"intermediate_size": 56}
CROPPED = {"size": {"shortest_edge": 53}, "crop_size": {"height": 48, "width": 48}}
SQUASHED = {"size": {"height": 48, "width": 48}}
STAGES = {"embedding_size": 16, "hidden_sizes": [32, 32, 64], "depths": [2, 1, 2]}


class Hub(BaseHTTPRequestHandler):
    """Serves each commit from a folder. Like the hub, it redirects to a store for the weights."""

    def do_GET(self):
        self.server.seen.append(self.path)
        revision, name = map(unquote, self.path.split("/")[-2:])
        commit = self.server.refs.get(revision, revision)
        file = self.server.folder / commit / name
        if not self.path.startswith(("/team/Net/resolve/", "/store/")) or not file.exists():
            return self.send_error(404)

        content = file.read_bytes()
        if self.path.startswith("/store/"):
            return self.answer(200, {"ETag": '"of-the-store"'}, content)
        if name.endswith(".safetensors"):
            described = {"X-Repo-Commit": commit, "X-Linked-ETag": f'"{hashlib.sha256(content).hexdigest()}"'}
            return self.answer(302, described | {"Location": f"/store/{commit}/{name}"}, b"")
        return self.answer(
            200, {"X-Repo-Commit": commit, "ETag": f'W/"{hashlib.sha1(content).hexdigest()}"'}, content
        )

    do_HEAD = do_GET

    def answer(self, status, headers, content):
        self.send_response(status)
        for header in (headers | {"Content-Length": str(len(content))}).items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.folder, server.refs, server.seen = SERVED.absolute(), {"main": "a" * 40}, []
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    for name in list(os.environ):
        if name.startswith(("HF_", "HUGGING", "TRANSFORMERS_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("HF_HOME", str(Path("hf").absolute()))
    yield server
    server.shutdown()


@pytest.fixture
def pictures():
    """A wide one and a tall one, in the folder `pictures`."""
    rng = np.random.default_rng(0)
    Path("pictures").mkdir()
    made = [
        Image.fromarray(rng.integers(0, 255, (30, 30, 3), dtype="u1")).resize(size)
        for size in [(131, 70), (64, 99)]
    ]
    for number, picture in enumerate(made):
        picture.save(f"pictures/{number}.png")
    return made


def randomised(model, seed=0):
    """Biases start at 0 and scales at 1, where a mix-up would not show."""
    torch.manual_seed(seed)
    for name, tensor in model.state_dict().items():
        if tensor.is_floating_point() and tensor.dim() == 1:
            tensor.uniform_(*((0.5, 1.5) if name.endswith(("var", "weight")) else (-0.3, 0.3)))
        elif tensor.is_floating_point() and tensor.dim() > 1:
            tensor.normal_(std=tensor[0].numel() ** -0.5)
    return model.eval()


def publish(model, processor, commit="a" * 40, seed=0):
    randomised(model, seed).save_pretrained(SERVED / commit)
    processor.save_pretrained(SERVED / commit)
    return SERVED / commit


def ours(recipe=RECIPE, *more):
    return np.stack(list(features("pictures", "--features", recipe, *more).values()))


def siglip(vocabulary=300):
    text = ENCODER | MLP | {"vocab_size": vocabulary, "max_position_embeddings": 16}
    model = tf.SiglipModel(tf.SiglipConfig(vision_config=PICTURES | MLP, text_config=text))
    return model, tf.SiglipImageProcessorPil(**SQUASHED)


def clip():
    config = tf.CLIPConfig(vision_config=PICTURES | MLP, text_config=ENCODER | MLP, projection_dim=24)
    return tf.CLIPModel(config), tf.CLIPImageProcessorPil(**CROPPED)


def vit():
    return tf.ViTForImageClassification(tf.ViTConfig(**PICTURES | MLP)), tf.ViTImageProcessorPil(**SQUASHED)


NETWORKS = {
    "siglip": siglip,
    "clip": clip,
    "vit with a head": vit,
    "vit": lambda: (
        tf.ViTModel(tf.ViTConfig(**PICTURES | MLP)),
        tf.ViTImageProcessorPil(**SQUASHED, do_normalize=False),
    ),
    "dinov2 with swiglu and a head": lambda: (
        tf.Dinov2ForImageClassification(tf.Dinov2Config(**PICTURES, use_swiglu_ffn=True)),
        tf.BitImageProcessorPil(**CROPPED),
    ),
    "dinov2 with registers": lambda: (
        tf.Dinov2WithRegistersModel(
            tf.Dinov2WithRegistersConfig(**PICTURES | {"image_size": 112}, num_register_tokens=3)
        ),
        tf.BitImageProcessorPil(**CROPPED, image_mean=[0.2, 0.4, 0.6], resample=2),
    ),
    "resnet with a head": lambda: (
        tf.ResNetForImageClassification(tf.ResNetConfig(**STAGES, downsample_in_bottleneck=True)),
        tf.ConvNextImageProcessorPil(size={"shortest_edge": 64}, crop_pct=0.9),
    ),
    "basic resnet": lambda: (
        tf.ResNetModel(tf.ResNetConfig(**STAGES, layer_type="basic", downsample_in_first_stage=True)),
        tf.ConvNextImageProcessorPil(size={"shortest_edge": 384}),
    ),
}


def theirs(model, processor, pictures):
    pixels = processor(pictures, return_tensors="pt").pixel_values
    with torch.inference_mode():
        if hasattr(model, "get_image_features"):
            return model.get_image_features(pixels).pooler_output.numpy()
        output = model.base_model(pixels)
    is_resnet = model.config.model_type == "resnet"
    return (output.pooler_output.flatten(1) if is_resnet else output.last_hidden_state[:, 0]).numpy()


def assert_same(found, expected):
    """Seeded features have much in common, so the difference between two inputs is compared too."""
    assert cosine(found, expected).min() >= 0.9999
    assert cosine(found[0] - found[1], expected[0] - expected[1]) >= 0.999


@pytest.mark.parametrize("name", NETWORKS)
def test_each_family_equals_transformers(hub, pictures, name):
    model, processor = NETWORKS[name]()
    publish(model, processor)
    assert_same(ours(), theirs(model, processor, pictures))


def test_a_processor_in_the_early_format_is_followed(hub, pictures):
    model, processor = vit()
    (publish(model, processor) / "preprocessor_config.json").write_text('{"do_resize": true, "size": 48}')
    assert_same(ours(), theirs(model, processor, pictures))


def test_a_resnet_from_timm_equals_timm(hub, pictures):
    model = randomised(timm.create_model("resnet26"))
    model.pretrained_cfg |= {"input_size": (3, 64, 64), "crop_pct": 0.9, "mean": (0.3, 0.5, 0.4)}
    timm.models._hub.save_for_hf(model, SERVED / ("a" * 40), safe_serialization=True)
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    with torch.inference_mode():
        expected = model.forward_features(torch.stack([transform(picture) for picture in pictures])).mean((2, 3))
    assert_same(ours(), expected.numpy())


def test_a_siglip_with_a_sentencepiece_model_reads_text(hub):
    model, processor = siglip()
    folder = publish(model, processor)
    sentencepiece.SentencePieceTrainer.train(
        input=ROOT / "docs/recipes.md",
        model_prefix=folder / "spiece",
        vocab_size=300,
        bos_id=-1,
        eos_id=1,
        unk_id=2,
        minloglevel=2,
    )
    texts = ["A Polar bear, swimming!", "Crème\tbrûlée  一只猫", "word " * 30, "", " it's -- (here) "]
    tokenizer = tf.SiglipTokenizer(str(folder / "spiece.model"))
    ids = tokenizer(texts, padding="max_length", max_length=16, truncation=True, return_tensors="pt").input_ids

    assert probe("tokens", tokenizer=str(folder / "spiece.model"), length=16, texts=texts) == ids.tolist()
    with torch.inference_mode():
        assert_same(
            np.array(probe("texts", recipe=RECIPE, texts=texts)["rows"]),
            model.text_model(ids).pooler_output.numpy(),
        )


@pytest.mark.parametrize("network", [clip, siglip])
def test_a_checkpoint_without_one_has_no_text_side(hub, network):
    publish(*network())
    assert probe("texts", recipe=RECIPE, texts=["cat"]) is None


@pytest.mark.parametrize(
    ("file", "change", "refusal"),
    [
        ("config.json", {"model_type": "swin"}, "family 'swin'"),
        ("config.json", {"architecture": "resnetblur50"}, "family 'timm/resnetblur50'"),
        ("preprocessor_config.json", {"resample": 1}, "filter number 1"),
        ("preprocessor_config.json", {"size": {"height": 48, "width": 64}}, "not square"),
        ("preprocessor_config.json", {"size": {"shortest_edge": 48}}, "to one size"),
        ("preprocessor_config.json", {"image_processor_type": "DonutImageProcessor"}, "DonutImageProcessor"),
    ],
)
def test_what_lupi_cannot_run_is_refused_before_the_weights_are_fetched(hub, pictures, file, change, refusal):
    path = publish(*vit()) / file
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    message = lupi("extract", "pictures", "--features", RECIPE, status=1).stderr
    assert refusal in message and "exported:weights=FILE" in message
    assert not any("safetensors" in path for path in hub.seen)


def test_a_wrong_name_is_reported(hub, pictures):
    assert "OWNER/NAME" in lupi("extract", "pictures", "--features", "hub", status=2).stderr
    assert "team/other" in lupi("extract", "pictures", "--features", "hub:repo=team/other", status=1).stderr


def test_a_model_keeps_its_commit_when_the_repository_changes(hub, drawn):
    publish(*vit())
    lupi("train", drawn / "photos", "--features", RECIPE, "--methods", "svm", "--repeats", 0, "-o", "out")

    publish(*vit(), commit="b" * 40, seed=1)
    hub.refs["main"] = "b" * 40
    shutil.rmtree("hf")
    predicted = lupi("predict", "out/model.lupi", drawn / "photos", "--cache", "empty").stdout
    assert rows(predicted) == rows(Path("out/predictions.csv"))


def test_each_commit_has_its_own_cached_features(hub, pictures):
    publish(*vit())
    model, processor = vit()
    publish(model, processor, commit="b" * 40, seed=1)
    hub.refs["refs/pr/1"] = "b" * 40
    ours()
    assert_same(ours(RECIPE + ",revision=refs/pr/1"), theirs(model, processor, pictures))


def test_the_hub_is_asked_only_once_and_damage_is_mended(hub, pictures):
    publish(*siglip())
    expected = ours()
    hub.seen.clear()
    assert np.array_equal(ours(RECIPE, "--cache", "empty"), expected) and not hub.seen

    weights = next(Path("hf").glob("**/model.safetensors"))
    weights.write_bytes(weights.read_bytes()[:-400] + bytes(400))
    assert np.array_equal(ours(RECIPE, "--cache", "another"), expected) and hub.seen


def test_embeddable_weights_hold_the_picture_tower_and_need_no_hub(hub, pictures, monkeypatch):
    publish(*siglip())
    expected = ours()
    probe("embed", recipe=RECIPE, file="tower.safetensors")
    with safe_open("tower.safetensors", "np") as tower:
        names = tower.keys()
    assert not any(name.startswith("text_model") for name in names)

    shutil.rmtree("hf")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert np.array_equal(ours(f"{RECIPE},revision={'a' * 40},weights=tower.safetensors"), expected)
