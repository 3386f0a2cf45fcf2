"""Times lupi beside its peers, on the same input with the same threads, and prints a Markdown table."""

import argparse
import functools
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from bench import extraction, learning
from bench.measure import ROOT, Bench

CASES: dict[str, Callable[[Bench], None]] = {
    "vgg16": functools.partial(extraction.network, "vgg16", 6),
    "resnet18": functools.partial(extraction.network, "resnet18", 1),
    "resnet50": functools.partial(extraction.network, "resnet50", 3),
    "dinov2-small": functools.partial(extraction.network, "dinov2-small", 4),
    "large-photos": extraction.large_photos,
    "dsift": extraction.dsift,
    "vocabulary": learning.vocabulary,
    "motion": extraction.motion,
    "svm-selection": learning.svm_selection,
    "svm-large": learning.svm_large,
    "svm-mmd": learning.svm_mmd,
    "lmibpi": learning.lmibpi,
    "svm-plus": learning.svm_plus,
    "warm-cache": extraction.warm_cache,
    "large-cache": learning.large_cache,
    "copy-search": learning.copy_search,
    "predict": extraction.predict,
    "scaling": extraction.scaling,
}


def install_peers(folder: Path) -> None:
    """The peers that the tests do not need, from their makers' own packages."""
    if not (folder / "ncnn").exists():
        packages = ["--no-deps", "--upgrade", "--target", str(folder), "openvino", "faiss-cpu", "ncnn", "pnnx"]
        subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *packages], check=True)
    os.environ["PYTHONPATH"] = str(folder)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; by default all")
    parser.add_argument("--data", type=Path, default=os.environ.get("LUPI_TEST_DATA"), help="the real data")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.data is None:
        parser.error("give the folder of real data with --data or LUPI_TEST_DATA")
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"unknown case {unknown.pop()}")

    bench = Bench(arguments.data.resolve(), ROOT / "build/bench-work", arguments.threads, arguments.rounds)
    bench.work.mkdir(parents=True, exist_ok=True)
    install_peers(bench.work / "peers")
    print("| Work | Peer | lupi | Peer | Ratio | Peak MB | Agreement |\n|---|---|--:|--:|--:|--:|---|")
    for name in arguments.cases or CASES:
        CASES[name](bench)


if __name__ == "__main__":
    main()
