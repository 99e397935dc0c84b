"""Time to read, hash and check a simulated table in BFW's layout, beside pandas.read_csv of the same file.

python benchmarks/read_speed.py [--rows 921379] [--times 1 10]
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

GROUPS = [(e, g) for e in ("asian", "black", "indian", "white") for g in ("females", "males")]
PEOPLE, FACES = 800, 25
READERS = {
    "evenface": ("from evenface.api.inputs import checked_reading", "checked_reading([path])"),
    "pandas.read_csv": ("import pandas", "pandas.read_csv(path)"),
}
CHILD = """
import re, sys, time
{0}
path, start = sys.argv[1], time.perf_counter()
{1}
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(f"{{time.perf_counter() - start:6.2f}} s  {{peak / 1024:6.0f}} MiB at peak")
"""


def bfw_like(rows: int, copy: int) -> pl.DataFrame:
    """As in BFW, a quarter of the pairs are genuine and few are repeated. Each copy has new people."""
    rng = np.random.default_rng(copy)
    same = rng.permutation(PEOPLE * 300)[: rows // 4]
    first, second = (side[same % 300] + same // 300 * FACES for side in np.triu_indices(FACES, 1))
    other = rng.integers(PEOPLE * FACES, size=rows - len(same))
    shift = FACES * 5 * rng.integers(1, PEOPLE // 5, size=len(other))  # another person of the same fold
    faces = np.r_[first, other], np.r_[second, (other + shift) // FACES % PEOPLE * FACES + other * 7 % FACES]
    genuine = np.arange(rows) < len(same)
    columns = {"fold": faces[0] // FACES % 5 + 1, "label": genuine.astype(int)}
    for side, face in zip("12", faces, strict=True):
        group, person = face // FACES // 100, face // FACES + copy * PEOPLE
        folder = pl.Series([f"{e}_{g}" for e, g in GROUPS]).gather(group)
        code = pl.Series([(e[0] + g[0]).upper() for e, g in GROUPS]).gather(group)
        digits = [pl.Series(numbers).cast(pl.String).str.zfill(6) for numbers in (person, face % FACES)]
        columns |= {f"p{side}": folder + "/n" + digits[0] + "/" + digits[1] + ".jpg", f"id{side}": person}
        columns |= {f"att{side}": folder, f"a{side}": code}
        columns |= {f"g{side}": code.str.tail(1), f"e{side}": code.str.head(1)}
    columns |= {name: rng.normal(0.3 + 0.4 * genuine, 0.12) for name in ("vgg16", "resnet50", "senet50")}
    order = "fold,p1,p2,label,id1,id2,att1,att2,vgg16,resnet50,senet50,a1,a2,g1,g2,e1,e2"
    return pl.DataFrame(columns).select(order.split(",")).sample(fraction=1, shuffle=True, seed=copy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=921_379)
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "pairs.csv"
        for times in options.times:
            with path.open("wb") as file:
                for copy in range(times):
                    bfw_like(options.rows, copy).write_csv(file, include_header=not copy)
            print(f"{times * options.rows:,} simulated rows, {path.stat().st_size / 1e6:,.0f} MB")
            for name, code in READERS.items():
                print(f"  {name:16}", end="", flush=True)
                subprocess.run([sys.executable, "-c", CHILD.format(*code), path], check=True)


if __name__ == "__main__":
    main()
