"""Our versions of the paper's Table III, Figs. 8 and 9, Table IV and ablation, as docs/evidence.md has them.

    python -m benchmarks.paper DATA_FOLDER OUT [--encoder NAME] [--method NAME]

The folder holds `bfw` and `lfw`, as ARCHITECTURE.md describes. Every mitigation is fitted on BFW's folds 1-3
and measured on folds 4-5, or on LFW. OUT gets each run's rows, so a stopped run goes on where it was; empty
it to measure afresh.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import polars as pl

import evenface
from benchmarks.tables import markdown

ATTRIBUTES = ["ethnicity", "gender"]
FMR, STRICT_FMR = 1e-3, 1e-4
METHODS = {
    "none": None,
    "adversarial": {"method": "adversarial"},
    "adversarial, budget 0.15": {"method": "adversarial", "budget": 0.15},
    "budget 0.05": {"budget": 0.05},
    **{
        name: {"method": name}
        for name in ("transport", "leace", "hubness", "group-threshold", "faircal", "fsn", "cohort")
    },
}
IN_THE_PAPER = ("none", "adversarial", "budget 0.05")


def short(group):
    """Gives a group the paper's name: AF for asian/female."""
    return "".join(word[0] for word in group.split("/")).upper()


def share(value):
    return f"{value:.3f}".removeprefix("0")


def ranged(estimate, shown=share):
    parts = ("∞" if part is None else shown(part) for part in (estimate.value, estimate.low, estimate.high))
    return "{} ({}–{})".format(*parts)


def tpr(fnmr):
    return f"{share(1 - fnmr.value)} ({share(1 - fnmr.high)}–{share(1 - fnmr.low)})"


def table_iii(data, encoder):
    """Yields Table III's rows, measured on the sample of BFW's own pairs, in all five folds."""
    bfw = data / "bfw"
    listed = {"faces": bfw / "faces.csv", "pairs": bfw / "datatable-sample.csv"}
    system = evenface.audit(
        bfw / f"{encoder}.npy", **listed, group=ATTRIBUTES, impostors="all", fmr=FMR
    ).systems[0]
    groups = {short(name): each for name, each in system.accuracy_table.groups.items()}
    yield {
        "Figure": "Accuracy, one threshold",
        **{name: share(each.at_global.value) for name, each in groups.items()},
        "All": ranged(system.accuracy),
    }
    yield {"Figure": "Own threshold"} | {name: share(each.own_threshold) for name, each in groups.items()}
    yield {"Figure": "Accuracy at it"} | {name: share(each.at_own.value) for name, each in groups.items()}


def held_out(data, encoder, method):
    """Measures one mitigation's row of each table."""
    vectors, faces = np.load(data / f"bfw/{encoder}.npy"), pl.read_csv(data / "bfw/faces.csv")
    fitted = faces["fold"].to_numpy() <= 3
    fix = METHODS[method] and evenface.fit(
        vectors[fitted], faces.filter(fitted), group=ATTRIBUTES, fmr=FMR, **METHODS[method]
    )
    new = {"faces": faces.filter(~fitted), "group": ATTRIBUTES, "mitigation": fix}
    usual, strict = (
        evenface.audit(vectors[~fitted], **new, fmr=[FMR, STRICT_FMR]).systems[-1].operating_points
    )
    pairs = pl.read_csv(data / "bfw/datatable-sample.csv").filter(pl.col("fold") > 3)
    listed = evenface.audit(vectors[~fitted], **new, pairs=pairs, impostors="all", fmr=FMR).systems[-1]
    rows = {
        "All methods": {
            "FMR max/min": ranged(usual.disparity["fmr_max_min"], "{:.1f}".format),
            "Groups' mean TPR": tpr(usual.group_mean["fnmr"]),
            "Lowest TPR": share(1 - max(group.fnmr.value for group in usual.groups.values())),
            "TPR, BFW's pairs": tpr(listed.operating_points[0].overall.fnmr),
        }
    }
    if method in IN_THE_PAPER:
        errors = {short(name): f"{each.percent_error.value:+.0f}" for name, each in strict.groups.items()}
        rows["Fig. 8"] = errors | {"FMR max/min": ranged(strict.disparity["fmr_max_min"], "{:.1f}".format)}
    if method in (*IN_THE_PAPER, "group-threshold"):
        rows["Fig. 9"] = {short(name): share(1 - each.fnmr.value) for name, each in usual.groups.items()}
    if fix and not fix.adjusts_scores:
        probed = evenface.probe(vectors, faces, group=ATTRIBUTES, mitigation=fix).attributes
        rows["All methods"] |= {f"{a.title()} leak": ranged(probed[a].leak.accuracy) for a in ATTRIBUTES}
        crossed = probed["/".join(ATTRIBUTES)]
        rows["before"] = {
            "All methods": {f"{a.title()} leak": ranged(probed[a].before.accuracy) for a in ATTRIBUTES},
            "Table IV": f1_row(crossed.confusion_before),
        }
        if method in IN_THE_PAPER:
            rows["Table IV"] = f1_row(crossed.confusion)
    if method in (*IN_THE_PAPER, "transport"):
        rows["LFW"] = lfw_row(data / "lfw", encoder, fix)
    return rows


def f1_row(confusion):
    groups = {short(name): share(each.f1.value) for name, each in confusion.groups.items()}
    return groups | {"Mean": ranged(confusion.mean.f1)}


def lfw_row(lfw, encoder, fix):
    inputs = {"faces": lfw / "faces.csv", "pairs": lfw / "pairs.txt", "mitigation": fix}
    accuracy = evenface.audit(lfw / f"{encoder}.npy", **inputs, fmr=0.01).systems[-1].accuracy
    return {"Accuracy, %": ranged(accuracy, lambda value: f"{100 * value:.2f}")}


def kept(file, measure, *arguments):
    """Reads a measurement from its file, and makes it first if it is not there."""
    if not file.exists():
        start = time.perf_counter()
        file.write_text(json.dumps(measure(*arguments)))
        print(f"{file.stem}: {time.perf_counter() - start:.0f} s", flush=True)
    return json.loads(file.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--encoder", action="append")
    parser.add_argument("--method", action="append", choices=METHODS)
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)

    tables = {title: [] for title in ("Table III", "Fig. 8", "Fig. 9", "Table IV", "LFW", "All methods")}
    for encoder in given.encoder or ("sface", "facenet"):
        tables["Table III"] += [{"Encoder": encoder} | row for row in table_iii(given.data, encoder)]
        runs = {
            method: kept(given.out / f"{encoder}, {method}.json", held_out, given.data, encoder, method)
            for method in given.method or METHODS
        }
        # A probe of a mitigation also attacks the original vectors of the same people.
        unmitigated = [rows.pop("before") for rows in runs.values() if "before" in rows]
        if unmitigated and "none" in runs:
            for title, row in unmitigated[0].items():
                runs["none"][title] = runs["none"].get(title, {}) | row
        for method, rows in runs.items():
            for title, row in rows.items():
                tables[title].append({"Encoder": encoder, "Method": method} | row)
    for title, rows in tables.items():
        print(f"\n{title}\n\n{markdown(pl.DataFrame(rows))}")


if __name__ == "__main__":
    main()
