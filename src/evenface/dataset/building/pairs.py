"""Lists every genuine pair of a set and a seeded sample of its impostor pairs, in BFW's layout."""

from collections.abc import Sequence
from itertools import combinations
from math import comb

import numpy as np
import polars as pl

from evenface.core.arrays import Ints
from evenface.dataset.building.balance import fold_count
from evenface.options.dataset import BuildOptions
from evenface.scoring.pairs import PairSampler

_PAIR_STREAM = 2  # joined to the seed, so that this draw is independent of the folds and the faces
# A pair table has two columns for each stem, such as g1 and g2. These are BFW's for its two attributes.
_BFW_STEMS = {"gender": "g", "sex": "g", "ethnicity": "e", "race": "e"}
# An attribute with one of these names gets no columns of its own, since they would be read as another's.
_RESERVED_STEMS = {"p", "id", "att", "a", "group", "person", "face"}


def draw_pairs(faces: pl.DataFrame, options: BuildOptions) -> Ints:
    """Draws the pairs of each fold, as rows of `faces` with the shape (pairs, 2).

    Each subgroup is first in as many impostor pairs as any other. Half of those are within it, if its folds
    have so many, and the rest are across two subgroups. `faces` is sorted and balanced, so a row's number
    says which person and subgroup it is of.
    """
    rng = np.random.default_rng([options.seed, _PAIR_STREAM])
    rows = np.arange(len(faces))
    person = rows // options.faces_per_person
    group = person // options.people_per_group
    fold = faces["fold"].to_numpy() - 1
    groups, folds = int(group[-1]) + 1, fold_count(options)
    sizes = np.bincount(group * folds + fold).reshape(groups, folds)
    wanted = _shares(impostors_per_subgroup(options), sizes)
    within = _shares(round(impostors_per_subgroup(options) / min(groups, 2)), sizes).clip(min=1)

    pairs = []
    turns = np.zeros(groups, np.int64)  # each subgroup's pairs across so far, which go to the others in turn
    for number in range(folds):
        subgroups = [rows[(fold == number) & (group == code)] for code in range(groups)]
        across = np.zeros((groups, groups), np.int64)
        for code, members in enumerate(subgroups):
            drawn = PairSampler(members, apart=person).draw(int(within[code, number]), rng)
            pairs += [PairSampler(members, same=person).every(), drawn]
            if groups > 1:
                rest = max(wanted[code, number] - len(drawn), 0)
                offsets = 1 + (turns[code] + np.arange(rest)) % (groups - 1)
                across[code] = np.bincount((code + offsets) % groups, minlength=groups)
                turns[code] += rest
        for a, b in combinations(range(groups), 2):
            if both := int(across[a, b] + across[b, a]):
                drawn = PairSampler(np.concatenate([subgroups[a], subgroups[b]]), apart=group).draw(both, rng)
                # An audit may count a pair under its first face's group, so b's share is turned round.
                turned = rng.permutation(len(drawn))[: len(drawn) * across[b, a] // both]
                drawn[turned] = drawn[turned, ::-1]
                pairs.append(drawn)
    return np.concatenate(pairs)


def impostors_per_subgroup(options: BuildOptions) -> int:
    """Gives the impostor pairs that --impostor-ratio asks of each subgroup."""
    return round(options.impostor_ratio * options.people_per_group * comb(options.faces_per_person, 2))


def _shares(total: int, sizes: Ints) -> Ints:
    """Splits `total` over each row of `sizes` in proportion, as whole numbers that add up to it."""
    ends: Ints = total * sizes.cumsum(axis=1) // sizes.sum(axis=1, keepdims=True)
    return np.asarray(np.diff(ends, prepend=0))


def pair_table(faces: pl.DataFrame, pairs: Ints, attributes: Sequence[str]) -> pl.DataFrame:
    """Makes pairs.csv: fold, p1, p2, label, id1, id2, att1, att2, a1, a2, then two columns an attribute."""
    columns = {}
    for stem, name in _stems(faces.columns, attributes).items():
        columns[f"{stem}1"] = faces[name].gather(pairs[:, 0])
        columns[f"{stem}2"] = faces[name].gather(pairs[:, 1])
    fold = faces["fold"].gather(pairs[:, 0])
    label = (pl.col("id1") == pl.col("id2")).cast(pl.Int8).alias("label")
    return pl.DataFrame(columns).select(fold, "p1", "p2", label, pl.exclude("p1", "p2"))


def _stems(columns: Sequence[str], attributes: Sequence[str]) -> dict[str, str]:
    """Says which column of the faces table fills each stem's two columns of the pair table."""
    stems = {"p": "face", "id": "person", "att": "group", "a": "group"}
    for attribute, stem in _BFW_STEMS.items():
        for name in columns:
            if name.casefold() == attribute:
                stems.setdefault(stem, name)
    for name in attributes:
        if name not in stems.values() and name.casefold() not in _RESERVED_STEMS:
            stems.setdefault(name, name)
    return stems
