"""Every mitigation on both LFW encoders, as the Markdown table in docs/comparison.md.

    python benchmarks/methods_table.py LFW_FOLDER [--encoder NAME] [--group COLUMN] [--method NAME] [-o DIR]

The folder holds facenet.npy, sface.npy and faces.csv. Each encoder and attribute is one run of `compare`.
"""

import argparse
import sys
import time
from pathlib import Path

import evenface

HEADERS = (
    "Encoder, attribute", "Method", "FMR max/min", "FMR Gini", "Leak, %", "FNMR, %",
    "FNMR at 0.1% of all impostors, %",
)  # fmt: skip


def cell(estimate, scale=1, decimals=2):
    def shown(part, missing):
        return missing if part is None else f"{scale * part:,.{decimals if scale * part < 100 else 0}f}"

    return f"{shown(estimate.value, 'undefined')} ({shown(estimate.low, '?')}–{shown(estimate.high, '∞')})"


def rows(result):
    for method in result.methods:
        within, strict = method.operating_points
        yield [
            f"{result.system}, {result.attribute}" if method.name == "none" else "",
            method.name + " ✓" * (method.name == result.recommendation.method),
            cell(within.disparity["fmr_max_min"], decimals=1),
            cell(within.disparity["fmr_gini"]),
            "as none" if method.adjusts_scores else cell(method.leaks[result.attribute].accuracy, 100, 0),
            cell(within.overall.fnmr, 100),
            cell(strict.all_impostors.fnmr, 100),
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    for flag in ("--encoder", "--group", "--method"):
        parser.add_argument(flag, action="append")
    parser.add_argument("-o", "--out", type=Path, help="also save each run's report here")
    given = parser.parse_args()

    print(f"| {' | '.join(HEADERS)} |\n{'|---' * len(HEADERS)}|")
    for group in given.group or ("ethnicity", "gender"):
        for encoder in given.encoder or ("facenet", "sface"):
            start = time.perf_counter()
            result = evenface.compare(
                given.folder / f"{encoder}.npy",
                given.folder / "faces.csv",
                group=group,
                method=given.method,
                fmr=[0.01, 0.001],
            )
            for row in rows(result):
                print(f"| {' | '.join(row)} |", flush=True)
            print(f"{encoder}, {group}, {time.perf_counter() - start:.0f} s: {result}", file=sys.stderr)
            if given.out:
                result.save(given.out / f"{encoder}-{group}")


if __name__ == "__main__":
    main()
