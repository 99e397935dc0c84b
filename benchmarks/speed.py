"""Times evenface and its peers as whole processes in one run, and prints their ratios.

    python -m benchmarks.speed FOLDER [--only SECTION ...] [--repeats 3] [--faces 100000]

FOLDER gets the simulated inputs and the peers' environment, and is reused. The real embeddings are read from
EVENFACE_DATA, or ../shared/data. A time is the median of the repeats, taken in turn with its peer's; the
slowest work is run once. The bare product's time leaves out its start and its reading.
"""

import argparse
import compileall
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import polars as pl
from threadpoolctl import threadpool_info

from benchmarks.commands import COMMANDS, write_inputs
from benchmarks.tables import markdown

EVENFACE, RELEASE = Path(sys.executable).with_name("evenface"), "1f7e286"
PEERS = Path(__file__).with_name("peers.py")
DATA = Path(os.environ.get("EVENFACE_DATA", Path(__file__).parents[2] / "shared" / "data"))
RARE, EVERY = ["--fmr", 1e-3, "--fmr", 1e-4, "--fmr", 1e-6], ["--impostors", "all"]
SIX_METHODS = [
    f"--method={name}" for name in ("transport", "leace", "group-threshold", "faircal", "fsn", "cohort")
]
Row = tuple[str, "Run", str, "Run | None"]


@dataclass
class Run:
    seconds: float
    peak_mb: float
    output: bytes


class Bench:
    def __init__(self, folder: Path, repeats: int, faces: int) -> None:
        self.folder, self.repeats, self.faces = folder, repeats, faces
        folder.mkdir(parents=True, exist_ok=True)

    def time(self, *command: object, cwd: Path | None = None) -> Run:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=cwd
        )
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 3):  # 3 is an answer: a face that did not match
            raise SystemExit(f"failed: {command}")
        return Run(time.perf_counter() - start, usage.ru_maxrss / 1024, output)

    def in_turn(self, *works: Callable[[], Run], once: bool = False) -> list[Run]:
        """Each work's median run. Taking turns, they meet the same changes in the machine's speed."""
        runs = zip(*([work() for work in works] for _ in range(1 if once else self.repeats)), strict=True)
        return [sorted(each, key=lambda run: run.seconds)[len(each) // 2] for each in runs]

    def ours(self, *arguments: object) -> Run:
        return self.time(EVENFACE, *arguments)

    def peer(self, *arguments: object) -> Run:
        python = self.folder / "peers" / "bin" / "python"
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
            subprocess.run(
                [python, "-m", "pip", "install", "-q", "score-analysis", "pandas", "matplotlib"], check=True
            )
        return self.time(python, PEERS, *arguments)

    def product(self, path: Path) -> Run:
        run = self.time(sys.executable, PEERS, "product", path)
        return Run(float(run.output), run.peak_mb, b"")

    def input(self, name: str, maker: str, *sizes: int) -> Path:
        """Made in another process, since a child's peak memory starts from its parent's."""
        path = self.folder / name
        if not path.exists():
            code = (
                f"import sys, pathlib, benchmarks.inputs as m; m.{maker}(pathlib.Path(sys.argv[1]), *{sizes})"
            )
            subprocess.run([sys.executable, "-c", code, path], check=True)
        return path


def table(bench: Bench) -> Iterator[Row]:
    path = bench.input("pairs.csv", "pair_table", 1)
    ours, peer = bench.in_turn(
        lambda: bench.ours("audit", path, "--json"), lambda: bench.peer("points", path)
    )
    yield "921,379 pairs to JSON", ours, "score-analysis, no intervals", peer


def report(bench: Bench) -> Iterator[Row]:
    path = bench.input("pairs.csv", "pair_table", 1)
    ours, peer = bench.in_turn(
        lambda: bench.ours("audit", path, "-o", bench.folder / "out"),
        lambda: bench.peer("bootstrap", path, bench.folder / "det.png"),
    )
    yield "921,379 pairs to report.html", ours, "score-analysis, 200 draws and a plot", peer


def large_table(bench: Bench) -> Iterator[Row]:
    small, large = bench.input("pairs.csv", "pair_table", 1), bench.input("pairs-10.csv", "pair_table", 10)
    ours, tenth = bench.in_turn(*(partial(bench.ours, "audit", path, "--json") for path in (large, small)))
    yield "9,213,790 pairs to JSON", ours, "our time for a tenth", tenth


def beside_product(bench: Bench, work: str, path: Path, *flags: object, once: bool = False) -> Row:
    audit = partial(bench.ours, "audit", path, "--json", *flags)
    ours, product = bench.in_turn(audit, partial(bench.product, path), once=once)
    return work, ours, "the bare product", product


def simulated(bench: Bench, name: str, *flags: object, once: bool = True) -> Row:
    faces = bench.faces
    path, work = (
        bench.input(f"faces-{faces}.npy", "embeddings", faces),
        f"All pairs of {faces:,} × 512, {name}",
    )
    return beside_product(bench, work, path, "--faces", path.with_suffix(".csv"), *flags, once=once)


def real(bench: Bench) -> Iterator[Row]:
    for name, file in (("FaceNet, 20,000 × 512", "facenet.npy"), ("SFace, 20,000 × 128", "sface.npy")):
        path = DATA / "bfw" / file
        if not path.exists():
            print(f"{path} is missing, so its rows are left out.", file=sys.stderr)
            continue
        for how, flags in (("rare targets", RARE), ("rare targets, all impostors", RARE + EVERY)):
            faces = "--faces", path.with_name("faces.csv"), "--group", "gender", "--group", "ethnicity"
            yield beside_product(bench, f"BFW's {name}, {how}", path, *faces, *flags)


def groups(bench: Bench) -> Iterator[Row]:
    path = bench.input("few-photos.npy", "embeddings", 3000, 4)
    tables = {
        count: bench.input(f"groups-{count}.csv", "regrouped", 3000, count, 4) for count in (8, 64, 256)
    }
    works = (
        partial(bench.ours, "audit", path, "--faces", faces, "--json", *EVERY) for faces in tables.values()
    )
    runs = dict(zip(tables, bench.in_turn(*works), strict=True))
    for count in (64, 256):
        yield (
            f"All pairs of 3,000 × 512 in {count} groups, all impostors",
            runs[count],
            "our time for 8",
            runs[8],
        )


def beside_release(bench: Bench, work: str, *job: object) -> Row:
    """The released source runs on this environment's libraries. Each run starts in an empty folder."""
    released = (bench.folder / RELEASE).absolute()
    archive = ["git", "archive", "--format=zip", f"{RELEASE}:src"]
    ZipFile(BytesIO(subprocess.check_output(archive, cwd=PEERS.parents[1]))).extractall(released)
    for source in (released, PEERS.parents[1] / "src"):
        compileall.compile_dir(source, quiet=1)  # as an installer does

    def run(*program: object) -> Run:
        with TemporaryDirectory() as folder:
            return bench.time(*program, *job, cwd=Path(folder))

    old = "env", f"PYTHONPATH={released}", sys.executable, "-m", "evenface"
    ours, theirs = bench.in_turn(partial(run, EVENFACE), partial(run, *old))
    return work, ours, f"release {RELEASE}", theirs


def on_bfw(bench: Bench, command: str, what: str, *flags: object) -> Row:
    bfw = (DATA / "bfw").absolute()
    job = [command, bfw / "sface.npy", "--faces", bfw / "faces.csv", "--group=gender", "--group=ethnicity"]
    return beside_release(bench, f"`{command}` on BFW's SFace, {what}", *job, "--json", *flags)


def busy(bench: Bench) -> Iterator[Row]:
    """Each command quiet, and at once again beside a process that spins."""
    with TemporaryDirectory() as quiet_folder, TemporaryDirectory() as busy_folder:
        for folder in (quiet_folder, busy_folder):
            write_inputs(Path(folder), DATA)
        for name, line in COMMANDS.items():
            command = [EVENFACE, *(word.format(data=DATA.absolute()) for word in line.split())]
            quiet = bench.time(*command, cwd=Path(quiet_folder))
            with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinning:
                try:
                    crowded = bench.time(*command, cwd=Path(busy_folder))
                finally:
                    spinning.kill()
            yield f"{name}, with a core busy", crowded, "quiet", quiet


SECTIONS = {
    "rare": lambda bench: [simulated(bench, "rare targets", *RARE, once=False)],
    "all-impostors": lambda bench: [simulated(bench, "rare targets, all impostors", *RARE, *EVERY)],
    "real": real,
    "groups": groups,
    "table": table,
    "report": report,
    "loose": lambda bench: [simulated(bench, "default targets", once=False)],
    "demo": lambda bench: [beside_release(bench, "`demo`", "demo", "-o", "out")],
    "probe": lambda bench: [on_bfw(bench, "probe", "both attributes")],
    "compare": lambda bench: [on_bfw(bench, "compare", "six methods", *SIX_METHODS)],
    "busy": busy,
    "help": lambda bench: [("`--help`", bench.in_turn(partial(bench.ours, "--help"))[0], "", None)],
}
ON_REQUEST = {
    "large-table": large_table,
    "loose-all-impostors": lambda bench: [simulated(bench, "default targets, all impostors", *EVERY)],
}


def processor() -> str:
    """On Linux, with whether it has VNNI."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    about = Path("/proc/cpuinfo").read_text() if sys.platform == "linux" else ""
    name = next((line.split(": ")[1] for line in about.splitlines() if line.startswith("model name")), None)
    vnni = f", {'with' if '_vnni' in about else 'without'} VNNI" if name else ""
    kernels = next((each.get("architecture") for each in threadpool_info()), None)
    return (
        f"{name or platform.processor() or platform.machine()}{vnni}; {cores} cores; BLAS kernels: {kernels}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=SECTIONS | ON_REQUEST, default=list(SECTIONS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--faces", type=int, default=100_000)
    options = parser.parse_args()
    bench = Bench(options.folder, options.repeats, options.faces)
    rows = [
        {
            "Work": work,
            "Ours": f"{ours.seconds:.2f} s",
            "Peak memory": f"{ours.peak_mb:,.0f} MB",
            "Beside": peer and f"{name}: {peer.seconds:.2f} s, {peer.peak_mb:,.0f} MB",
            "Ours / theirs": peer and f"{ours.seconds / peer.seconds:.2f}",
        }
        for section in options.only
        for work, ours, name, peer in (SECTIONS | ON_REQUEST)[section](bench)
    ]
    print(f"{processor()}. Rare targets are FMR 1e-3, 1e-4 and 1e-6.\n")
    print(markdown(pl.DataFrame(rows)))
