"""Folder to features, as a Python user would write it: timm or transformers, with a DataLoader.

usage: python -m bench.peers.networks RUNTIME NETWORK FOLDER OUTPUT.npy THREADS
"""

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


def reference(name: str) -> tuple[Callable[[Any], Any], Any]:
    """A network's own preprocessing, and the network up to its feature."""
    if name in CHECKPOINTS:
        import timm

        model = timm.create_model(CHECKPOINTS[name], pretrained=True, num_classes=0).eval()
        return timm.data.create_transform(**timm.data.resolve_model_data_config(model)), model
    from transformers import AutoImageProcessor, AutoModel

    processor = AutoImageProcessor.from_pretrained(f"facebook/{name}")
    model = ClassToken(AutoModel.from_pretrained(f"facebook/{name}")).eval()
    return lambda image: processor(image, return_tensors="pt").pixel_values[0], model


class Photos(torch.utils.data.Dataset):
    def __init__(self, folder: Path, transform: Callable[[Any], Any]) -> None:
        self.paths = sorted(folder.rglob("*.jpg"), key=lambda path: str(path.with_suffix("")))
        self.transform = transform

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Any:
        return self.transform(Image.open(self.paths[index]).convert("RGB"))


def main(runtime: str, name: str, folder: str, output: str, threads: str) -> None:
    torch.set_num_threads(int(threads))
    transform, model = reference(name)
    photos = Photos(Path(folder), transform)
    loader = torch.utils.data.DataLoader(photos, batch_size=16, num_workers=int(threads) if len(photos) > 1 else 0)
    if runtime == "torch":
        model = model.to(memory_format=torch.channels_last)
        with torch.inference_mode():
            rows = [model(batch.contiguous(memory_format=torch.channels_last)).numpy() for batch in loader]
    else:
        import openvino

        # The converted model is kept, so that only the first run pays for conversion.
        converted = Path(output).with_name(f"{name}.xml")
        if not converted.exists():
            graph = openvino.convert_model(model, example_input=torch.zeros(1, 3, 224, 224), input=[1, 3, 224, 224])
            openvino.save_model(graph, converted, compress_to_fp16=False)
        hints = {
            "PERFORMANCE_HINT": "THROUGHPUT",
            "INFERENCE_PRECISION_HINT": "f32",
            "INFERENCE_NUM_THREADS": threads,
        }
        queue = openvino.AsyncInferQueue(openvino.compile_model(converted, "CPU", hints))
        rows = [np.empty(0)] * len(photos)
        queue.set_callback(lambda request, index: rows.__setitem__(index, request.get_output_tensor().data.copy()))
        for index, image in enumerate(image for batch in loader for image in batch):
            queue.start_async(image[None].numpy(), index)
        queue.wait_all()
    np.save(output, np.concatenate(rows))


if __name__ == "__main__":
    main(*sys.argv[1:])
