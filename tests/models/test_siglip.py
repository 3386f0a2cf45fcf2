"""The published SigLIP 2 against transformers. It is large, so only a few pictures and texts go through it."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from huggingface_hub import hf_hub_download
from PIL import Image
from transformers import AutoTokenizer, SiglipImageProcessorPil, SiglipModel

from tests.support import cosine, features, probe

TEXTS = [
    "A photo of a Polar Bear.",
    "Crème BRÛLÉE, s'il vous plaît!",
    "一只猫的照片。",
    "word " * 100,
    "",
    "  two\t spaces\n ΟΔΟΣ İzmir 🙂 ﬁ 12.5%",
]


def pinned(name):
    entry = probe("checkpoints")[name]
    return entry["repository"], {"revision": entry["revision"]}


def token_ids(name):
    repository, revision = pinned(name)
    tokenizer = AutoTokenizer.from_pretrained(repository, **revision)
    lowered = [text.lower() for text in TEXTS]
    return tokenizer(lowered, padding="max_length", max_length=64, truncation=True, return_tensors="pt").input_ids


@pytest.fixture(scope="module")
def model():
    repository, revision = pinned("siglip2-base")
    return SiglipModel.from_pretrained(repository, **revision).eval()


@pytest.mark.parametrize(("name", "file"), [("siglip2-base", "tokenizer.model"), ("siglip-base", "spiece.model")])
def test_token_ids_equal_transformers(name, file):
    repository, revision = pinned(name)
    tokenizer = hf_hub_download(repository, file, **revision)
    assert probe("tokens", tokenizer=tokenizer, length=64, texts=TEXTS) == token_ids(name).tolist()


def test_texts_equal_transformers(model):
    ours = np.array(probe("texts", recipe="siglip2-base", texts=TEXTS)["rows"])
    with torch.inference_mode():
        theirs = model.text_model(token_ids("siglip2-base")).pooler_output.numpy()
    assert cosine(ours, theirs).min() >= 0.9999


def test_photos_equal_transformers(model, data):
    Path("photos").mkdir()
    for path in sorted((data / "actions/photos").glob("*/*"))[::100][:3]:
        shutil.copy(path, "photos")
    ours = features("photos", "--features", "siglip2-base")

    repository, revision = pinned("siglip2-base")
    processor = SiglipImageProcessorPil.from_pretrained(repository, **revision)
    pixels = processor([Image.open(f"photos/{id}.jpg").convert("RGB") for id in ours], return_tensors="pt")
    with torch.inference_mode():
        theirs = model.vision_model(**pixels).pooler_output.numpy()
    assert cosine(np.stack(list(ours.values())), theirs).min() >= 0.999


def test_the_options_of_pictures_play_no_part_in_the_identity_of_texts():
    plain, for_pictures, in_bf16 = (
        probe("texts", recipe="siglip2-base" + options, texts=[])["identity"]
        for options in ("", ":frames=9,range=0/100,up=x,pool=each", ":precision=bf16")
    )
    assert plain == for_pictures != in_bf16
