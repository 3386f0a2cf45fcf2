"""Checks format and lint: clang-format and clang-tidy on all C++, ruff on all Python, mypy on Python source.

usage: ./run lint [--fix]
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = ROOT / ".env/bin"
PUBLIC_HEADERS = "lupi"
# What each folder may include, besides itself and the public headers.
LAYERS = {
    "include": set(),
    "core": set(),
    "learn": {"core"},
    "models": {"core"},
    "extract": {"core", "models"},
    "pipeline": {"core", "extract", "learn", "models"},
}


def passes(*command: object) -> bool:
    done = subprocess.run([str(word) for word in command], cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode:
        print(done.stdout, done.stderr, flush=True)
    return done.returncode == 0


def includes_point_one_way(sources: list[Path]) -> bool:
    wrong = [
        f"{path} may not include {folder}/"
        for path in sources
        if (own := path.relative_to(ROOT).parts[0]) in LAYERS
        for folder in re.findall(r'#include "(\w+)/', path.read_text())
        if folder not in LAYERS[own] | {own, PUBLIC_HEADERS}
    ]
    print(*wrong, sep="\n", end="\n" if wrong else "")
    return not wrong


def tidy(unit: str) -> bool:
    return passes(
        TOOLS / "clang-tidy",
        "--quiet",
        f"--extra-arg=-isystem{ROOT}/.env/include",
        "-p",
        "build",
        "--config-file",
        ROOT / ".clang-tidy",
        unit,
    )


def main() -> int:
    fix = "--fix" in sys.argv
    sources = [
        path
        for top in [*LAYERS, "bench", "examples", "python", "tests"]
        for path in (ROOT / top).rglob("*")
        if path.suffix in (".cpp", ".h")
    ]
    # The build compiles several files as one, and so does this: most of the time goes into the libraries' headers.
    units = [entry["file"] for entry in json.loads((ROOT / "build/compile_commands.json").read_text())]
    units = [unit for unit in units if "/.env-python/" not in unit]
    outcomes = [
        passes(TOOLS / "clang-format", *(["-i"] if fix else ["--dry-run", "--Werror"]), *sources),
        passes("ruff", "format", *([] if fix else ["--check"])),
        passes("ruff", "check", *(["--fix"] if fix else [])),
        passes("mypy"),
        includes_point_one_way(sources),
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes += pool.map(tidy, [] if fix else units)
    print(f"lint: {outcomes.count(False)} of {len(outcomes)} checks found problems")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
