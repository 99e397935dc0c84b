"""Times evenface and its peers as whole processes in one run, on simulated inputs.

    python -m benchmarks.speed FOLDER [--only table large-table 20k 100k 100k-hard help] [--repeats 3]

FOLDER gets the inputs (2 GB) and the peers' environment, and is reused. Times are the least of the repeats;
the bare product's excludes its start and its reading.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from benchmarks.tables import markdown

PEERS = Path(__file__).with_name("peers.py")
Row = tuple[str, "Run", str, "Run | None"]


@dataclass
class Run:
    seconds: float
    peak_mb: float
    output: bytes


class Bench:
    def __init__(self, folder: Path, repeats: int) -> None:
        self.folder, self.repeats = folder, repeats
        folder.mkdir(parents=True, exist_ok=True)

    def time(self, *command: object, once: bool = False) -> Run:
        runs = []
        for _ in range(1 if once else self.repeats):
            start = time.perf_counter()
            process = subprocess.Popen(
                list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                raise SystemExit(f"failed: {command}")
            runs.append(Run(time.perf_counter() - start, usage.ru_maxrss / 1024, output))
        return min(runs, key=lambda run: run.seconds)

    def ours(self, *arguments: object, once: bool = False) -> Run:
        return self.time(Path(sys.executable).with_name("evenface"), *arguments, once=once)

    def peer(self, *arguments: object, once: bool = False) -> Run:
        python = self.folder / "peers" / "bin" / "python"
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
            subprocess.run(
                [python, "-m", "pip", "install", "-q", "score-analysis", "pandas", "matplotlib"], check=True
            )
        return self.time(python, PEERS, *arguments, once=once)

    def product(self, path: Path, once: bool = False) -> Run:
        run = self.time(sys.executable, PEERS, "product", path, once=once)
        return Run(float(run.output), run.peak_mb, b"")

    def input(self, name: str, maker: str, size: int) -> Path:
        """Made in another process, since a child's peak memory starts from its parent's."""
        path = self.folder / name
        if not path.exists():
            code = (
                f"import sys, pathlib, benchmarks.inputs as m; m.{maker}(pathlib.Path(sys.argv[1]), {size})"
            )
            subprocess.run([sys.executable, "-c", code, path], check=True)
        return path


def table(bench: Bench) -> Iterator[Row]:
    path = bench.input("pairs.csv", "pair_table", 1)
    yield (
        "921,379 pairs to JSON",
        bench.ours("audit", path, "--json"),
        "score-analysis, no intervals",
        bench.peer("points", path),
    )
    peer = bench.peer("bootstrap", path, bench.folder / "det.png", once=True)
    yield (
        "The same to report.html",
        bench.ours("audit", path, "-o", bench.folder / "out"),
        "score-analysis, 200 draws and a plot",
        peer,
    )


def large_table(bench: Bench) -> Iterator[Row]:
    small, large = bench.input("pairs.csv", "pair_table", 1), bench.input("pairs-10.csv", "pair_table", 10)
    yield (
        "9,213,790 pairs to JSON",
        bench.ours("audit", large, "--json", once=True),
        "our time for a tenth",
        bench.ours("audit", small, "--json"),
    )


def all_pairs(bench: Bench, faces: int, cases: dict[str, list[object]]) -> Iterator[Row]:
    path, once = bench.input(f"faces-{faces}.npy", "embeddings", faces), faces > 50_000
    bare = bench.product(path, once)
    for name, flags in cases.items():
        ours = bench.ours("audit", path, "--faces", path.with_suffix(".csv"), "--json", *flags, once=once)
        yield f"All pairs of {faces:,} × 512, {name}", ours, "the bare product", bare


RARE = ["--fmr", 1e-3, "--fmr", 1e-4, "--fmr", 1e-6]
CASES = {
    "table": table,
    "large-table": large_table,
    "20k": lambda bench: all_pairs(bench, 20_000, {"default targets": []}),
    "100k": lambda bench: all_pairs(bench, 100_000, {"FMR 1e-3, 1e-4, 1e-6": RARE, "default targets": []}),
    "100k-hard": lambda bench: all_pairs(
        bench,
        100_000,
        {
            "rare targets, all impostors": [*RARE, "--impostors", "all"],
            "default targets, all impostors": ["--impostors", "all"],
        },
    ),
    "help": lambda bench: [("`--help`", bench.ours("--help"), "", None)],
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--only", nargs="+", choices=CASES, default=[case for case in CASES if case != "100k-hard"]
    )
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    bench = Bench(options.folder, options.repeats)
    rows = [
        {
            "Work": work,
            "Ours": f"{ours.seconds:.2f} s",
            "Peak memory": f"{ours.peak_mb:,.0f} MB",
            "Beside": peer and f"{name}: {peer.seconds:.2f} s, {peer.peak_mb:,.0f} MB",
            "Ours / theirs": peer and f"{ours.seconds / peer.seconds:.2f}",
        }
        for case in options.only
        for work, ours, name, peer in CASES[case](bench)
    ]
    print(markdown(pl.DataFrame(rows)))
