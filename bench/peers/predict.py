"""One image to its label, as a Python user would deploy it.

usage: python -m bench.peers.predict NETWORK CLASSIFIER.npz IMAGE
"""

import sys

import numpy as np
import torch
from PIL import Image

from bench.peers.networks import reference

if __name__ == "__main__":
    transform, model = reference(sys.argv[1])
    classifier = np.load(sys.argv[2])
    with torch.inference_mode():
        row = model(transform(Image.open(sys.argv[3]).convert("RGB"))[None])[0].numpy()
    print(classifier["classes"][(classifier["weights"] @ row / np.linalg.norm(row) + classifier["bias"]).argmax()])
