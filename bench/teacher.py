"""Measures the tables of docs/teacher.md, and prints them as Markdown.

usage: python -m bench.teacher DATA [labels] [names] [videos] [captions]
"""

import argparse
import csv
import json
import random
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from bench.measure import ROOT

SETS = ["groceries/images", "pacs/cartoon", "actions/photos", "steel/images"]
STUDENTS = ["resnet18", "dinov2-small"]
TEACHER = ("--teacher", "siglip2-base")
ALONE = ("--controls", "false")

# What someone might say of a cartoon without naming its class.
CLUES = {
    "dog": ["a wagging tail", "a collar and a bone", "floppy ears", "a pet on a leash"],
    "elephant": ["a long trunk", "tusks", "huge grey ears", "a heavy grey animal"],
    "giraffe": ["a very long neck", "brown patches on yellow", "the tallest animal", "leaves high in a tree"],
    "guitar": ["six strings", "frets and tuning pegs", "a rock concert", "a wooden instrument"],
    "horse": ["a saddle", "a flowing mane", "hooves at a gallop", "a stable"],
    "house": ["a roof and a chimney", "a front door", "windows and a porch", "a home with a garden"],
    "person": ["a shirt and trousers", "a smiling face", "someone waving", "a hairstyle"],
}
OPENINGS = ["a drawing with", "a colourful picture of", "clip art showing", "I noticed", "a sketch of"]
RIGHT_CLUES = 0.6  # The other captions get the clue of a class drawn at random.


def evaluate(source: Path, student: str, *options: object) -> dict[str, Any]:
    """The summary of one run."""
    with tempfile.TemporaryDirectory() as output:
        words = [ROOT / "build/bin/lupi", "evaluate", source, "--features", student, "--methods", "auto", *options]
        subprocess.run([*map(str, words), "-o", output], check=True, capture_output=True)
        summary: dict[str, Any] = json.loads(Path(output, "summary.json").read_text())
        return summary


def accuracy(summary: dict[str, Any], method: str = "auto") -> str:
    return f"{100 * summary['methods'][method]['accuracy']:.1f}"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def write_csv(path: Path, header: list[str], rows: Iterable[Iterable[str]]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def by_labels(data: Path, _work: Path) -> None:
    print_row("Set", "Student", "1, no teacher", "1", "0", "All, no teacher", "All", "Teacher, 1", "Verdict, 1")
    for name in SETS:
        for student in STUDENTS:
            one = evaluate(data / name, student, *TEACHER, "--train-per-class", 1)
            none = evaluate(data / name, student, *TEACHER, "--train-per-class", 0)
            every = [evaluate(data / name, student, *teacher, *ALONE) for teacher in ((), TEACHER)]
            warned = ", warned" if "warnings" in none else ""
            figures = [
                accuracy(one, "auto/main-only"),
                accuracy(one),
                accuracy(none) + warned,
                *map(accuracy, every),
            ]
            print_row(name, student, *figures, accuracy(one, "teacher"), one["verdict"])


def by_names(data: Path, work: Path) -> None:
    print_row("Set", "Student", "Labels", "No names", "Codes", "Shuffled")
    for name in SETS:
        classes = sorted(folder.name for folder in (data / name).iterdir())
        spoken = {
            "none": ["thing"] * len(classes),
            "codes": [f"c{11 + number:03}" for number in range(len(classes))],
            "shuffled": [word.replace("_", " ") for word in classes[1:] + classes[:1]],
        }
        files = []
        for kind, words in spoken.items():
            texts = zip(classes, [f"a photo of a {word}." for word in words], strict=True)
            files.append(write_csv(work / f"{kind}.csv", ["class", "description"], texts))

        for student in STUDENTS:
            for count in (1, 2) if name == "steel/images" else (2,):
                options = (*TEACHER, *ALONE, "--train-per-class", count, "--descriptions")
                figures = [accuracy(evaluate(data / name, student, *options, file)) for file in files]
                print_row(name, student, count, *figures)


def print_controls(title: str, summary: dict[str, Any]) -> None:
    figures = [f"{method} {accuracy(summary, method)}" for method in summary["methods"]]
    print_row(title, ", ".join(figures), summary["explanation"])


def on_videos(data: Path, _work: Path) -> None:
    """The six actions that the photos have, from the middle frame of each clip."""
    classes = ",".join(sorted(folder.name for folder in (data / "actions/photos").iterdir()))
    options = ("--teacher", "siglip2-base:frames=1", "--classes", classes, "--train-per-class", 1)
    for student in STUDENTS:
        print_controls(student, evaluate(data / "actions/videos", f"{student}:frames=1", *options))


def with_captions(data: Path, work: Path) -> None:
    rng = random.Random(0)
    rows = []
    for picture in sorted((data / "pacs/cartoon").glob("*/*")):
        about = picture.parent.name if rng.random() < RIGHT_CLUES else rng.choice(sorted(CLUES))
        rows.append([f"{picture.parent.name}/{picture.stem}", f"{rng.choice(OPENINGS)} {rng.choice(CLUES[about])}"])

    options = ("--paired", write_csv(work / "captions.csv", ["id", "caption"], rows), "--train-per-class", 1)
    for student in STUDENTS:
        print_controls(student, evaluate(data / "pacs/cartoon", student, *options))


TABLES: dict[str, Callable[[Path, Path], None]] = {
    "labels": by_labels,
    "names": by_names,
    "videos": on_videos,
    "captions": with_captions,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="*", choices=list(TABLES))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for table in arguments.tables or TABLES:
            TABLES[table](arguments.data.resolve(), Path(folder))
