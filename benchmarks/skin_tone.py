"""Detection rate and skin tone by race on FairFace, and how well skin tone repeats on LFW.

    python benchmarks/skin_tone.py DATA [--models DIR]

DATA holds fairface/faces.csv (face, race), fairface/photos/ and lfw/photos/. Prints Markdown tables.
"""

import argparse
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import binomtest

import evenface

CLASS_EDGES = (-30, 10, 28, 41, 55)
DETECTORS = ("yunet", "mtcnn")


def print_table(headers, rows):
    for row in (headers, ["---"] * len(headers), *rows):
        print("| " + " | ".join(row) + " |")
    print()


def found(faces):
    return int(faces["status"].is_in(["ok", "several faces"]).sum())


def race_cells(faces):
    """FairFace has one photo a person, so an exact binomial interval holds."""
    interval = binomtest(found(faces), len(faces)).proportion_ci()
    low, median, high = np.percentile(faces["ita"].drop_nulls(), [25, 50, 75])
    return [
        f"{found(faces)}/{len(faces)}",
        f"{100 * interval.low:.1f}–{100 * interval.high:.1f}%",
        f"{round(median)}°",
        f"{round(low)}° to {round(high)}°",
        str(found(faces) - faces["ita"].count()),
    ]


def fairface(data, models):
    runs = [
        evenface.embed(data / "fairface" / "faces.csv", detector=d, models=models).faces for d in DETECTORS
    ]
    races = sorted(runs[0]["race"].unique())
    parts = {race: [run.filter(race=race) for run in runs] for race in races} | {"All": runs}
    for i, detector in enumerate(DETECTORS):
        headers = ["Race", f"Found by {detector}", "95% interval", "Median ITA", "Quartiles", "Found, no ITA"]
        print_table(headers, [[race, *race_cells(part[i])] for race, part in parts.items()])
    print(f"median ITA gap between the detectors: {(runs[0]['ita'] - runs[1]['ita']).abs().median():.1f}°")


def disjoint_medians(values, photos, rng):
    """Twenty draws, for each person who has enough photos, of two medians over separate photos."""
    people = [own for own in values if len(own) >= 2 * photos]
    draws = [rng.permutation(own)[: 2 * photos].reshape(2, photos) for own in people for _ in range(20)]
    return len(people), np.median(draws, axis=2)


def repeatability(data, models):
    faces = evenface.embed(data / "lfw" / "photos", models=models).faces.drop_nulls("ita")
    people = faces.group_by("person").agg("ita", "lightness", "hue").sort("person")
    people = people.filter(pl.col("ita").list.len() > 1)
    rows = []
    for measure in ("ita", "lightness", "hue"):
        values = [np.array(own) for own in people[measure].to_list()]
        same = [abs(a - b) for own in values for a, b in combinations(own, 2)]
        different = np.concatenate([np.abs(a[:, None] - b).ravel() for a, b in combinations(values, 2)])
        rows.append([measure, *(f"{x:.1f}" for x in (*np.percentile(same, [50, 90]), np.median(different)))])
    print(
        f"LFW: {len(people)} people, {people['ita'].list.len().sum()} photos, {len(same)} same-person pairs"
    )
    print_table(
        ["Difference", "One person, median", "One person, 90th percentile", "Two people, median"], rows
    )

    rows, rng = [], np.random.default_rng(0)
    for photos in (1, 2):
        count, medians = disjoint_medians(people["ita"].to_list(), photos, rng)
        apart = np.ptp(np.digitize(medians, CLASS_EDGES), axis=1)
        gap, correlation = np.median(np.ptp(medians, axis=1)), np.corrcoef(medians.T)[0, 1]
        shares = [f"{np.mean(apart <= steps):.0%}" for steps in (0, 1)]
        rows.append([str(photos), str(count), f"{gap:.1f}°", f"{correlation:.2f}", *shares])
    print_table(
        ["Photos in each median", "People", "Median gap", "Correlation", "Same class", "Within one class"],
        rows,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path)
    args = parser.parse_args()
    repeatability(args.data, args.models)
    fairface(args.data, args.models)
