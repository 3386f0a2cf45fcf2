"""Runs lupi and a peer in turn, and reports their medians."""

import json
import statistics
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LUPI = ROOT / "build/bin/lupi"
TIMED = ROOT / "build/bin/lupi_bench"
# A child's peak memory starts at its parent's, so a small process starts it and takes the measurements.
STARTER = """import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)"""


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: str
    value: float = 0


def process(*command: object) -> Run:
    """A whole process, from start to exit."""
    words = [sys.executable, "-S", "-c", STARTER, *map(str, command)]
    done = subprocess.run(words, cwd=ROOT, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    seconds, kilobytes = map(float, done.stderr.splitlines()[-1].split())
    return Run(seconds, kilobytes / 1024, done.stdout)


def self_timed(*command: object) -> Run:
    """A process that times its own work, leaving out its start and the reading of its input."""
    run = process(*command)
    report = json.loads(run.output.splitlines()[-1])
    return Run(report["seconds"], run.megabytes, run.output, report["value"])


def python(module: str) -> tuple[str, ...]:
    return sys.executable, "-m", f"bench.peers.{module}"


@dataclass
class Bench:
    data: Path
    work: Path
    threads: int
    rounds: int

    def compare(
        self,
        title: str,
        ours: Callable[[], Run],
        peers: dict[str, Callable[[], Run]],
        agreement: Callable[[Run, Run], str],
        starts: dict[str, float] | None = None,
    ) -> None:
        """Prints a row for each peer. `agreement` checks the outputs, right after both have run.

        `starts` has the seconds that lupi and each peer take on one item, for a second ratio without them.
        """
        mine: list[Run] = []
        theirs: dict[str, list[Run]] = {name: [] for name in peers}
        checks = {}
        for _ in range(self.rounds):
            mine.append(ours())
            for name, peer in peers.items():
                theirs[name].append(peer())
                checks[name] = agreement(mine[-1], theirs[name][-1])
        for name, runs in theirs.items():
            pairs = [(a.seconds, b.seconds) for a, b in zip(mine, runs, strict=True)]
            ratio = f"{statistics.median(b / a for a, b in pairs):.3g}×"
            if starts:
                ratio += f" ({statistics.median((b - starts[name]) / (a - starts['lupi']) for a, b in pairs):.3g}×)"
            times = [f"{statistics.median(run.seconds for run in side):.3g} s" for side in (mine, runs)]
            memory = " / ".join(f"{max(run.megabytes for run in side):.0f}" for side in (mine, runs))
            print(f"| {title} | {name} | {' | '.join(times)} | {ratio} | {memory} | {checks[name]} |", flush=True)


def require(condition: bool, finding: str) -> str:
    return finding if condition else f"DISAGREE: {finding}"
