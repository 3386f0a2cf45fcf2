"""Converts bvlc_reference_caffenet.caffemodel for the recipe caffenet:weights=FILE.

usage: python convert_caffenet.py INPUT.caffemodel OUTPUT.safetensors

It needs numpy, protobuf and safetensors, and no Caffe: the few fields that it reads are taken by their numbers.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import empty_pb2, unknown_fields
from safetensors.numpy import save_file

SHAPES = {
    "conv1": (96, 3, 11, 11),
    "conv2": (256, 48, 5, 5),
    "conv3": (384, 256, 3, 3),
    "conv4": (384, 192, 3, 3),
    "conv5": (256, 192, 3, 3),
    "fc6": (4096, 9216),
    "fc7": (4096, 4096),
}
# For the current and the older form of a layer: the numbers of its field, of its name and of its blobs.
LAYER_FIELDS = [(100, 1, 7), (2, 4, 6)]
BLOB_DATA = 5


def fields(message: bytes, number: int) -> list[bytes]:
    parsed = unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(message))
    return [field.data for field in parsed if field.field_number == number]


def main(source: str, target: str) -> None:
    network = Path(source).read_bytes()
    tensors: dict[str, Any] = {}
    for layer_field, name_field, blobs_field in LAYER_FIELDS:
        for layer in fields(network, layer_field):
            name = fields(layer, name_field)[0].decode()
            if name in SHAPES:
                blobs = [fields(blob, BLOB_DATA)[0] for blob in fields(layer, blobs_field)]
                tensors[f"{name}.weight"] = np.frombuffer(blobs[0], "<f4").reshape(SHAPES[name])
                tensors[f"{name}.bias"] = np.frombuffer(blobs[1], "<f4")
    if missing := [name for name in SHAPES if f"{name}.bias" not in tensors]:
        sys.exit(f"{source} is not CaffeNet: it lacks {', '.join(missing)}")
    save_file(tensors, target)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2])
