"""What a thief with public data reads from SFace's embeddings of BFW, before and after hiding.

    python -m benchmarks.thief DATA_FOLDER

Mitigations are fitted on BFW's folds 1-3, and measured on folds 4-5. FairFace's people are split between
the fit that uses --also and the thief, so that the two share nobody.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import evenface
from benchmarks.paper import FMR, ranged, share
from benchmarks.tables import markdown

ATTRIBUTES = ["gender", "ethnicity"]
PUBLIC_PEOPLE_TO_FIT = 12_000


def public_people(fairface):
    """Gives FairFace's people who have a face and one of BFW's groups, in two parts."""
    vectors, faces = np.load(fairface / "crowd-sface.npy"), pl.read_csv(fairface / "crowd.csv")
    rows = np.flatnonzero(~np.isnan(vectors[:, 0]) & faces["ethnicity"].is_not_null().to_numpy())
    return [
        {"also": vectors[part], "also_faces": faces[part]} for part in np.split(rows, [PUBLIC_PEOPLE_TO_FIT])
    ]


def thief(leak):
    """Picks the quadratic attacker that learnt from the public people alone, and sees all of a person."""
    return next(
        each.accuracy.value
        for each in leak.attacks
        if (each.attacker, each.trained_on, each.averaged) == ("quadratic", "outside", True)
    )


def insider(leak):
    """Picks the best attacker that had no public people."""
    return max(each.accuracy.value for each in leak.attacks if each.trained_on not in ("outside", "everyone"))


def row(name, leaks, audited):
    point = audited.systems[0].operating_points[0]
    return {
        "Fit": name,
        "The thief": " / ".join(share(thief(leak)) for leak in leaks),
        "Best attacker without public data": " / ".join(share(insider(leak)) for leak in leaks),
        "Headline": " / ".join(ranged(leak.accuracy) for leak in leaks),
        "Groups' mean FNMR": share(point.group_mean["fnmr"].value),
        "Highest FNMR": share(max(group.fnmr.value for group in point.groups.values())),
    }


def main(data):
    vectors, faces = np.load(data / "bfw/sface.npy"), pl.read_csv(data / "bfw/faces.csv")
    fitted = faces["fold"].to_numpy() <= 3
    for_fit, for_thief = public_people(data / "fairface")
    print(f"The thief has {len(for_thief['also']):,} people.\n")
    audit = partial(evenface.audit, vectors[~fitted], faces=faces.filter(~fitted), group=ATTRIBUTES, fmr=FMR)
    rows = []
    for name, also in (("`--budget 0.05`", {}), ("`--budget 0.05 --also`", for_fit)):
        fix = evenface.fit(vectors[fitted], faces.filter(fitted), group=ATTRIBUTES, budget=0.05, **also)
        probed = evenface.probe(vectors, faces, group=ATTRIBUTES, mitigation=fix, **for_thief).attributes
        if not rows:
            rows.append(row("None", [probed[each].before for each in ATTRIBUTES], audit()))
        rows.append(row(name, [probed[each].leak for each in ATTRIBUTES], audit(mitigation=fix)))
    print(markdown(pl.DataFrame(rows)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
