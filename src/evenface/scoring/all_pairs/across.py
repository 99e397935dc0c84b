"""Chooses a sample of the pairs across groups, for the FMR matrix of a large audit at loose thresholds.

Under `--impostors within` those pairs are most of all pairs, and nothing but the matrix shows them. At a
loose threshold so many match that no screen can rule them out, and a sample measures their rate well.
"""

from copy import copy

import numpy as np

from evenface.core.arrays import Bools
from evenface.scoring.all_pairs.blocks import group_codes
from evenface.scoring.all_pairs.layout import Layout
from evenface.stats.folds import folds_by_person

# A threshold is loose if the audit's own FMR there is over this, which lies between two usual targets.
LOOSE_FMR = 0.003
# Each group's people are dealt at random into so many parts, and a part meets only its like in other groups.
# So everyone is in the sample, and two people who meet do so with all their photos.
PARTS = 32
_FEWEST_PEOPLE = 4 * PARTS


def large_groups(layout: Layout, fewest_faces: int) -> Bools:
    """Marks the groups with enough faces and people to be sampled. "No group" is last, and never is."""
    group, groups = group_codes(layout.faces)[layout.found], len(layout.rows) + 1
    members = np.unique(np.stack([group, layout.person[layout.found]]), axis=1)[0]
    faces, people = np.bincount(group, minlength=groups), np.bincount(members, minlength=groups)
    named = np.arange(groups) < (0 if layout.faces.group is None else len(layout.faces.group.names))
    return np.asarray(named & (faces >= fewest_faces) & (people >= _FEWEST_PEOPLE))


def in_parts(layout: Layout, seed: int) -> Layout:
    """Gives the same layout with the parts as its folds, so that the pairs inside folds are the sample."""
    parts = copy(layout)
    parts.fold, parts.folds = folds_by_person(layout.person, group_codes(layout.faces), PARTS, seed), PARTS
    return parts
