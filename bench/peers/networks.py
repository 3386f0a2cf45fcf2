"""Folder to features, as a Python user would write it: timm or transformers, with a DataLoader.

usage: python -m bench.peers.networks RUNTIME NETWORK FOLDER OUTPUT.npy THREADS
"""

import functools
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

CHECKPOINTS = {"vgg16": "vgg16.tv_in1k", "resnet18": "resnet18.a1_in1k", "resnet50": "resnet50.a1_in1k"}


class ClassToken(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, images: Any) -> Any:
        return self.model(images).pooler_output


def pixel_values(processor: Any, image: Any) -> Any:
    return processor(image, return_tensors="pt").pixel_values[0]


def reference(name: str) -> tuple[Callable[[Any], Any], Any]:
    """A network's own preprocessing, and the network up to its feature."""
    if name in CHECKPOINTS:
        import timm

        model = timm.create_model(CHECKPOINTS[name], pretrained=True, num_classes=0).eval()
        return timm.data.create_transform(**timm.data.resolve_model_data_config(model)), model
    from transformers import AutoImageProcessor, AutoModel

    processor = AutoImageProcessor.from_pretrained(f"facebook/{name}")
    model = ClassToken(AutoModel.from_pretrained(f"facebook/{name}")).eval()
    return functools.partial(pixel_values, processor), model


class Photos(torch.utils.data.Dataset):
    def __init__(self, folder: Path, transform: Callable[[Any], Any]) -> None:
        self.paths = sorted(folder.rglob("*.jpg"), key=lambda path: str(path.with_suffix("")))
        self.transform = transform

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Any:
        return self.transform(Image.open(self.paths[index]).convert("RGB"))


def by_torch(model: Any, loader: Any, converted: Path, threads: int) -> list[Any]:
    model = model.to(memory_format=torch.channels_last)
    with torch.inference_mode():
        return [model(batch.contiguous(memory_format=torch.channels_last)).numpy() for batch in loader]


def by_openvino(model: Any, loader: Any, converted: Path, threads: int) -> list[Any]:
    import openvino

    if not (file := converted.with_suffix(".xml")).exists():
        graph = openvino.convert_model(model, example_input=torch.zeros(1, 3, 224, 224), input=[1, 3, 224, 224])
        openvino.save_model(graph, file, compress_to_fp16=False)
    hints = {"PERFORMANCE_HINT": "THROUGHPUT", "INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": threads}
    queue = openvino.AsyncInferQueue(openvino.compile_model(file, "CPU", hints))
    rows = [np.empty(0)] * len(loader.dataset)
    queue.set_callback(lambda request, index: rows.__setitem__(index, request.get_output_tensor().data.copy()))
    for index, image in enumerate(image for batch in loader for image in batch):
        queue.start_async(image[None].numpy(), index)
    queue.wait_all()
    return rows


def by_ncnn(model: Any, loader: Any, converted: Path, threads: int) -> list[Any]:
    import ncnn

    if not converted.with_suffix(".ncnn.bin").exists():
        import pnnx

        torch.jit.trace(model, torch.zeros(1, 3, 224, 224)).save(converted.with_suffix(".pt"))
        program = Path(pnnx.__file__).with_name("pnnx")
        subprocess.run([program, converted.with_suffix(".pt"), "inputshape=[1,3,224,224]", "fp16=0"], check=True)
    net = ncnn.Net()
    net.opt.num_threads = threads
    net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
    net.load_param(str(converted.with_suffix(".ncnn.param")))
    net.load_model(str(converted.with_suffix(".ncnn.bin")))
    rows = []
    for image in (image for batch in loader for image in batch):
        with net.create_extractor() as extractor:
            extractor.input("in0", ncnn.Mat(image.numpy()).clone())
            rows.append(np.array(extractor.extract("out0")[1]).reshape(1, -1))
    return rows


def main(runtime: str, name: str, folder: str, output: str, threads: str) -> None:
    """A converted model and its preprocessing are kept, so that later runs load neither timm nor its weights."""
    torch.set_num_threads(int(threads))
    converted = Path(output).with_name(f"{runtime}_{name.replace('-', '_')}")
    kept = converted.with_suffix(".transform")
    if runtime != "torch" and kept.exists():
        transform, model = pickle.loads(kept.read_bytes()), None
    else:
        transform, model = reference(name)
    photos = Photos(Path(folder), transform)
    loader = torch.utils.data.DataLoader(photos, batch_size=16, num_workers=int(threads) if len(photos) > 1 else 0)
    np.save(output, np.concatenate(globals()[f"by_{runtime}"](model, loader, converted, int(threads))))
    kept.write_bytes(pickle.dumps(transform))


if __name__ == "__main__":
    main(*sys.argv[1:])
