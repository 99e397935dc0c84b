"""Who is refused on BFW with SFace, what goes with it, and what more photos and tries do.

python -m benchmarks.refusals DATA_FOLDER
"""

import sys
from pathlib import Path

import polars as pl

import evenface
from benchmarks.tables import markdown


def policy_row(policy, worst, best):
    most, least = (policy.groups[group].fnmr.value for group in (worst, best))
    return {
        "Photos enrolled, tries": f"{policy.enrolled}, {policy.tries}",
        worst: f"{most:.1%}",
        best: f"{least:.1%}",
        "Gap in points": f"{100 * (most - least):.1f}",
        "Gap as a ratio": f"{most / least:.1f}",
    }


def retake_row(discard):
    floor = discard.floors[discard.usual]
    return {
        "Retakes by": discard.column,
        "Refused before": f"{discard.floors[0].overall.fnmr.value:.0%}",
        "Refused after": f"{floor.overall.fnmr.value:.0%}",
        **{group: f"{each.retake.value:.0%}" for group, each in floor.groups.items()},
    }


def main(bfw):
    faces = pl.read_csv(bfw / "faces.csv").hstack(pl.read_csv(bfw / "quality.csv").drop("face"))
    result = evenface.diagnose(bfw / "sface.npy", faces=faces, group=["ethnicity", "gender"], fmr=0.001)
    gap = result.policies[0].gap
    policies = [policy_row(policy, gap.worst, gap.best) for policy in result.policies]
    factors = [
        {
            "Leaving out": each.column or each.kind,
            "Share of the gap that is left": f"{each.gap_remaining:.0%}",
        }
        for each in result.factors
    ]
    print(f"Suspect labels are {result.labels.overall.value:.1%} of the photos.")
    for rows in (policies, factors, list(map(retake_row, result.discards))):
        print(f"\n{markdown(pl.DataFrame(rows))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "bfw")
