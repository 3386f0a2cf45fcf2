"""The solvers. Each side times its own work, on arrays that it has already read."""

import functools
import shutil
from typing import Any

import numpy as np

from bench.measure import LUPI, TIMED, Bench, Run, process, python, require, self_timed


def extracted(bench: Bench, source: str, recipe: str, *options: object) -> tuple[Any, Any]:
    file = bench.work / "features.npz"
    process(
        LUPI,
        "extract",
        bench.data / source,
        "--features",
        recipe,
        *options,
        "--cache",
        bench.work / "warm",
        "--export",
        file,
    )
    saved = np.load(file)
    return saved["features"], np.unique(saved["labels"], return_inverse=True)[1]


def balanced(labels: Any, count: int) -> Any:
    return np.concatenate([np.flatnonzero(labels == label)[:count] for label in (0, 1)])


def fc7(bench: Bench) -> tuple[Any, Any]:
    x, labels = extracted(bench, "objects/photos", "vgg16", "--classes", "cup,horse")
    rows = balanced(labels, 25)
    return x[rows] / np.linalg.norm(x[rows], axis=1, keepdims=True), labels[rows]


def duel(bench: Bench, title: str, work: str, peers: dict[str, str], slack: float | None, **arrays: Any) -> None:
    """Values are objectives, and lupi's may exceed the peer's by the share `slack`; without one, accuracies."""
    file = bench.work / "problem.npz"
    np.savez(file, **{name: np.asarray(array, dtype=np.float32) for name, array in arrays.items()})

    def agreement(ours: Run, theirs: Run) -> str:
        if slack is None:
            return require(abs(ours.value - theirs.value) < 0.05, f"held out {ours.value:.2f} / {theirs.value:.2f}")
        return require(ours.value <= theirs.value * (1 + slack), f"objective {ours.value:.6g} / {theirs.value:.6g}")

    def run(name: str) -> Run:
        program = (TIMED,) if name in (work, "elkan") else python("learners")
        return self_timed(*program, name, file, bench.threads)

    bench.compare(
        title, lambda: run(work), {label: functools.partial(run, name) for label, name in peers.items()}, agreement
    )


def vocabulary(bench: Bench) -> None:
    """Real descriptors: the words of a vocabulary so large that most stand for one, drawn four times with noise."""
    source = bench.data / "groceries/images/jam"
    folder = bench.work / "descriptors"
    process(
        LUPI,
        "extract",
        source,
        "--features",
        "dsift:words=10000,step=20",
        "--cache",
        bench.work / "warm",
        "-o",
        folder,
    )
    from safetensors.numpy import load_file

    points = np.tile(load_file(folder / "vocabulary-dsift.safetensors")["centres"], (4, 1))
    points += np.random.default_rng(0).normal(0, 0.02, points.shape).astype(np.float32)
    peers = {"VLFeat's Elkan, which has one thread": "elkan", "FAISS": "faiss_kmeans"}
    duel(bench, "400 words from 40,000 descriptors", "kmeans", peers, 0.01, x=points)


def svm_selection(bench: Bench) -> None:
    x, labels = fc7(bench)
    peers = {"`LinearSVC`": "linear_svc", "`SVC` on a Gram matrix": "gram_svc"}
    duel(bench, "`svm` selection, 50 × 4096, 5 values × 15 folds", "svm-selection", peers, None, x=x, labels=labels)


def svm_large(bench: Bench) -> None:
    x, labels = extracted(bench, "actions/photos", "resnet18")
    x, rng = x / np.linalg.norm(x, axis=1, keepdims=True), np.random.default_rng(0)
    rows = np.concatenate([rng.choice(np.flatnonzero(labels % 2 == side), 25_000) for side in (0, 1)])
    large = (x - x.mean(0))[rows] + rng.normal(0, 0.04, (len(rows), 512))
    arrays = {"x": large, "labels": labels[rows] % 2, "costs": [0.01, 0.1, 1, 10, 100]}
    duel(bench, "`svm`, 5 values of C, 50,000 × 512", "svm-path", {"LIBLINEAR": "liblinear"}, 1e-3, **arrays)


def svm_mmd(bench: Bench) -> None:
    x, labels = fc7(bench)
    rng = np.random.default_rng(0)
    teacher = -np.abs(rng.normal(0, 0.4, 100))
    peers = {"The double sum under SciPy's L-BFGS": "double_sum"}
    duel(bench, "`svm-mmd`, 50 + 100 samples", "svm-mmd", peers, 1e-3, x=x, labels=labels, teacher=teacher)

    def of_size(count: int) -> Run:
        sides: Any = np.arange(count) % 2
        points = (rng.normal(size=(count, 16)) + sides[:, None] - 0.5).astype(np.float32)
        np.savez(bench.work / "problem.npz", x=points, labels=sides, teacher=rng.normal(size=count))
        return self_timed(TIMED, "svm-mmd", bench.work / "problem.npz", bench.threads)

    bench.compare(
        "`svm-mmd`, 100,000 × 16",
        lambda: of_size(10**5),
        {"lupi on a million": lambda: of_size(10**6)},
        lambda *_: "",
    )


def svm_plus(bench: Bench) -> None:
    views = [
        np.loadtxt(bench.data / f"tables/digits-{name}.csv", delimiter=",", skiprows=1, dtype=str)
        for name in ("zer", "fac")
    ]
    x, twins = (
        (v - v.mean(0)) / v.std(0) / np.sqrt(v.shape[1]) for v in (view[:, 2:].astype(float) for view in views)
    )
    labels = views[0][:, 1].astype(int) % 2
    duel(
        bench,
        "`svm-plus`, 2,000 samples",
        "svm-plus",
        {"CVXOPT on the dual": "svm_plus_dual", "CVXOPT on the primal": "svm_plus"},
        1e-4,
        x=x,
        twins=twins,
        labels=labels,
    )


def lmibpi(bench: Bench) -> None:
    x, labels = extracted(bench, "groceries/images", "dsift", "--classes", "jam,tea")
    twins, _ = extracted(bench, "groceries/boxes", "dsift", "--classes", "jam,tea")
    rows = balanced(labels, 50)
    arrays = {"x": x[rows], "twins": twins[rows], "labels": labels[rows]}
    arrays["settings"] = [[10, 0.001, 0.1, 50], [1000, 0.1, 0.3, 70], [1, 0.01, 0.5, 90]]
    duel(
        bench,
        "`lmibpi` selection, the paper's grid",
        "lmibpi",
        {"FALM in NumPy, scaled from 3 fits": "falm_grid"},
        0,
        **arrays,
    )


def large_cache(bench: Bench) -> None:
    run = self_timed(TIMED, "large-cache", bench.work / "million", bench.threads)
    shutil.rmtree(bench.work / "million")
    print(
        f"| 10,000 lookups in a cache of a million | | {run.seconds:.3g} s | | | | {run.value:.0f} found |",
        flush=True,
    )


def copy_search(bench: Bench) -> None:
    """In processor time, of all threads together."""
    run = self_timed(TIMED, "copy-search", "-", bench.threads)
    found = require(run.value > 0.99, f"{run.value:.2%} of the pairs found")
    print(
        f"| Copies among 100,000 + 100,000 | | {run.seconds:.3g} s | | | {run.megabytes:.0f} | {found} |",
        flush=True,
    )
