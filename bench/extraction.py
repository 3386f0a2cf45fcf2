"""From files to features, and to a label. Every time is that of a whole process, with an empty cache."""

import functools
import shutil
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.svm import LinearSVC

from bench.measure import LUPI, TIMED, Bench, Run, process, python, require


def cold(bench: Bench, *arguments: object, threads: int = 0) -> Run:
    cache = bench.work / "cold"
    shutil.rmtree(cache, ignore_errors=True)
    return process(LUPI, *arguments, "--cache", cache, "--threads", threads or bench.threads)


def export(bench: Bench, source: Path, recipe: str, threads: int = 0) -> Run:
    return cold(
        bench, "extract", source, "--features", recipe, "--export", bench.work / "ours.npz", threads=threads
    )


def same_features(bench: Bench, *_: Run) -> str:
    ours, theirs = np.load(bench.work / "ours.npz")["features"], np.load(bench.work / "theirs.npy")
    least = ((ours * theirs).sum(1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(theirs, axis=1)).min()
    return require(least >= 0.999, f"cosine ≥ {np.floor(least * 1e5) / 1e5:.5f}")


def subset(bench: Bench, source: Path, every: int) -> Path:
    folder = bench.work / f"{source.parent.name}-{source.name}-{every}"
    for path in sorted(path for path in source.rglob("*") if path.is_file())[::every]:
        (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder / path.parent.name)
    return folder


def against_python(bench: Bench, title: str, name: str, folder: Path, runtimes: dict[str, str]) -> None:
    def peer(runtime: str, photos: Path = folder) -> Run:
        return process(*python("networks"), runtime, name, photos, bench.work / "theirs.npy", bench.threads)

    one = subset(bench, folder, 10**6)
    for runtime in set(runtimes.values()) - {"torch"}:  # Converts the model.
        peer(runtime, one)
    starts = {label: peer(runtime, one).seconds for label, runtime in runtimes.items()}
    starts["lupi"] = export(bench, one, name).seconds
    peers = {label: functools.partial(peer, runtime) for label, runtime in runtimes.items()}
    agreement = functools.partial(same_features, bench)
    bench.compare(title, lambda: export(bench, folder, name), dict(peers), agreement, starts)


def network(name: str, every: int, bench: Bench) -> None:
    folder = subset(bench, bench.data / "actions/photos", every)
    runtimes = {"PyTorch + DataLoader": "torch", "OpenVINO + DataLoader": "openvino"}
    if name != "dinov2-small":
        runtimes["ncnn + DataLoader"] = "ncnn"
    against_python(bench, f"`{name}`, {720 // every} photos", name, folder, runtimes)


def large_photos(bench: Bench) -> None:
    folder = bench.work / "large"
    folder.mkdir(exist_ok=True)
    grain = np.random.default_rng(0).normal(0, 4, (3000, 4000, 1)).astype(np.int16)
    for path in sorted((bench.data / "actions/photos").glob("*/*"))[::12]:
        if not (folder / path.name).exists():
            pixels = np.asarray(Image.open(path).convert("RGB").resize((4000, 3000))) + grain
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / path.name, quality=90)
    against_python(
        bench, "`resnet18`, 60 JPEGs of 12 megapixels", "resnet18", folder, {"PyTorch + DataLoader": "torch"}
    )


def pinned(bench: Bench, source: Path, recipe: str) -> str:
    """The recipe with its vocabularies learned, so that they are not part of the time."""
    folder = bench.work / f"words-{recipe.replace(':', '-')}"
    process(LUPI, "extract", source, "--features", recipe, "--cache", bench.work / "warm", "-o", folder)
    parts = [(part, part.split(":")[0]) for part in recipe.split("+")]
    return "+".join(
        f"{p}{',' if ':' in p else ':'}vocabulary={folder}/vocabulary-{name}.safetensors" for p, name in parts
    )


def dsift(bench: Bench) -> None:
    source = bench.data / "groceries/images"
    recipe = pinned(bench, source, "dsift")
    listing = bench.work / "images.txt"
    listing.write_text("\n".join([recipe.split("=")[1], *map(str, sorted(source.glob("*/*")))]))
    peer = functools.partial(process, TIMED, "plain-dsift", listing, bench.threads, bench.work / "theirs.npy")
    peers = {"`vl_dsift` + `vl_kmeans_quantize`": peer}
    agreement = functools.partial(same_features, bench)
    bench.compare("`dsift`, 660 photos", lambda: export(bench, source, recipe), dict(peers), agreement)


def motion(bench: Bench) -> None:
    """The peer is the same C++ pipeline with OpenCV's Farneback flow, which is quicker than one in Python."""
    source = subset(bench, bench.data / "utd/depth", 3)

    def run(recipe: str) -> Run:
        extraction = export(bench, source, recipe)
        options = ("--features", recipe, "--methods", "svm", "--repeats", 30, "--cache", bench.work / "cold")
        table = process(LUPI, "evaluate", source, *options, "-o", bench.work / "motion").output
        extraction.value = float(next(line for line in table.splitlines() if line.startswith("svm")).split()[1])
        return extraction

    ours, theirs = (pinned(bench, source, f"hog:flow={flow}+hof:flow={flow}") for flow in ("dis", "farneback"))
    bench.compare(
        "`hog+hof`, 287 clips",
        lambda: run(ours),
        {"Farnebäck flow": lambda: run(theirs)},
        lambda a, b: require(a.value >= b.value - 1, f"accuracy {a.value} / {b.value}"),
    )


def warm_cache(bench: Bench) -> None:
    folder = bench.work / "many"
    if not folder.exists():
        pixels = np.random.default_rng(0).integers(0, 256, (100_000, 48), dtype=np.uint8)
        for i, row in enumerate(pixels):
            (folder / f"class{i % 100}").mkdir(parents=True, exist_ok=True)
            (folder / f"class{i % 100}/{i}.ppm").write_bytes(b"P6 4 4 255\n" + row.tobytes())
        time.sleep(3)
    options = ("--features", "dsift", "--cache", bench.work / "warm", "--threads", bench.threads)
    process(LUPI, "extract", folder, *options)
    bench.compare(
        "`extract` again, 100,000 files",
        lambda: process(LUPI, "extract", folder, *options),
        {"`find -printf`": lambda: process("find", folder, "-type", "f", "-printf", "%p %s %T@\n")},
        lambda _, b: require(b.output.count("\n") == 100_000, "every file listed"),
    )


def predict(bench: Bench) -> None:
    source, model = subset(bench, bench.data / "pacs/photo", 20), bench.work / "model"
    cold(bench, "train", source, "--repeats", 0, "--export", bench.work / "ours.npz", "-o", model)
    saved = np.load(bench.work / "ours.npz")
    svm = LinearSVC().fit(
        saved["features"] / np.linalg.norm(saved["features"], axis=1, keepdims=True), saved["labels"]
    )
    np.savez(bench.work / "classifier.npz", weights=svm.coef_, bias=svm.intercept_, classes=svm.classes_)
    image = sorted((bench.data / "pacs/photo/horse").iterdir())[3]
    bench.compare(
        "`predict`, one image",
        lambda: cold(bench, "predict", model / "model.lupi", image),
        {
            "A Python script": lambda: process(
                *python("predict"), "dinov2-small", bench.work / "classifier.npz", image
            )
        },
        lambda a, b: require(f",{b.output.strip()}," in a.output, "same label"),
    )


def scaling(bench: Bench) -> None:
    source = bench.data / "groceries/images"
    recipe = pinned(bench, source, "dsift")
    tenth = subset(bench, source, 10)
    tables = (bench.data / "tables/digits-zer.csv", "--paired", bench.data / "tables/digits-fac.csv")
    evaluation = (
        "evaluate",
        *tables,
        "--train-per-class",
        5,
        "--methods",
        "svm,auto",
        "-o",
        bench.work / "scaling",
    )
    works: dict[str, Callable[..., Run]] = {
        "`resnet18`, 660 photos": functools.partial(export, bench, source, "resnet18"),
        "`evaluate`, digits": functools.partial(cold, bench, *evaluation),
    }
    for title, work in works.items():
        alone = functools.partial(work, threads=1)
        bench.compare(title, functools.partial(work, threads=2), {"lupi on one thread": alone}, lambda *_: "")
    bench.compare(
        "`dsift`, 66 photos",
        lambda: cold(bench, "extract", tenth, "--features", recipe),
        {"lupi on ten times as many": lambda: cold(bench, "extract", source, "--features", recipe)},
        lambda *_: "",
    )
