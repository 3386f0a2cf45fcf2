import csv
import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(os.environ.get("LUPI_BIN", ROOT / "build/bin"))
QUICK = "dsift:words=16,step=8"


def command(*arguments):
    return [str(BIN / "lupi"), *map(str, arguments)]


def lupi(*arguments, status=0, **options):
    """Runs the binary and checks its exit status. A failure must end in one line that names its cause."""
    done = subprocess.run(command(*arguments), capture_output=True, text=True, timeout=900, **options)
    assert done.returncode == status, done.stderr
    if status:
        assert done.stderr.splitlines()[-1].startswith("lupi: ")
    return done


def probe(task, **request):
    text = json.dumps({"task": task, **request}, default=lambda value: value.tolist())
    done = subprocess.run([BIN / "lupi_probe"], input=text, capture_output=True, text=True, timeout=120)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


def rows(source):
    text = source if isinstance(source, str) else source.read_bytes().decode()
    return list(csv.DictReader(io.StringIO(text, newline="")))


def summary(folder):
    return json.loads((Path(folder) / "summary.json").read_text())


def results(folder):
    """The results without their timings."""
    return [{**row, "seconds": None} for row in rows(Path(folder) / "results.csv")]


def features(source, *arguments):
    """Each sample's features by id, in id order."""
    lupi("extract", source, *arguments, "--export", "features.npz")
    with np.load("features.npz") as saved:
        return dict(zip(saved["ids"], saved["features"], strict=True))


def cosine(first, second):
    return (first * second).sum(-1) / np.linalg.norm(first, axis=-1) / np.linalg.norm(second, axis=-1)


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_table(path, x, labels, ids=None):
    ids = [f"i{i:04}" for i in range(len(x))] if ids is None else ids
    np.savez(path, features=x, labels=np.array(labels, dtype=str), ids=np.array(ids))
    return Path(path)


def blobs(seed, per_class=40, classes=3, width=8, gap=2.0):
    rng = np.random.default_rng(seed)
    labels = np.arange(per_class * classes) % classes
    return gap * np.eye(classes, width)[labels] + rng.normal(size=(len(labels), width)), labels
