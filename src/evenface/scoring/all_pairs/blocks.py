"""Which faces meet which, when all pairs are scored."""

from dataclasses import dataclass

import numpy as np

from evenface.core.arrays import Bools, Ints
from evenface.core.data import MISSING, Faces
from evenface.stats.folds import fold_pair_of


@dataclass(frozen=True, eq=False)
class Blocks:
    """Each face's block, the `pairs` of blocks that meet, and the two groups that each pair counts as."""

    of_face: Ints
    pairs: Ints
    group_pairs: Ints


def group_codes(faces: Faces) -> Ints:
    """With "no group" as the last group."""
    if faces.group is None:
        return np.zeros(len(faces), np.int64)
    return np.where(faces.group.codes == MISSING, len(faces.group.names), faces.group.codes).astype(np.int64)


def blocks_of(faces: Faces, *, across: bool, ungrouped: bool) -> Blocks:
    """A block is a group or, with roles, a group's probes or a personal group's references.

    `across` and `ungrouped` say whether pairs across groups, and faces of no group, are wanted.
    """
    block, groups = group_codes(faces), 0 if faces.group is None else len(faces.group.names)
    if faces.roles is None:
        present = np.unique(block)
        pairs = group_pairs = present[np.stack(np.triu_indices(len(present)), axis=1)]
    else:
        probe, meeting, personal = faces.roles.probe, faces.roles.meeting, faces.personal or faces.group
        kin = block if personal is None else personal.codes % meeting.shape[1]
        first, second = (
            each.ravel()
            for each in np.meshgrid(np.unique(block[probe]), np.unique(kin[~probe]), indexing="ij")
        )
        block = np.where(probe, block, groups + 1 + kin)
        pairs = np.stack([first, groups + 1 + second], axis=1)
        group_pairs = np.stack([first, meeting[first, second] % (groups + 1)], axis=1)
    wanted = across | (group_pairs[:, 0] == group_pairs[:, 1])
    wanted &= ungrouped | (not groups) | (group_pairs < groups).all(axis=1)
    return Blocks(block, pairs[wanted], group_pairs[wanted])


def by_stratum(blocks: Blocks, faces: Faces, chosen: Bools) -> Blocks:
    """The chosen pairs of blocks, split. Each part counts as its place in `blocks` and its stratum."""
    assert faces.stratum is not None
    own, size = faces.stratum.codes, len(faces.stratum.names)
    own = own if faces.roles is None else own * faces.roles.probe
    block = blocks.of_face * (size + 1) + own % (size + 1)  # blanks get a block that meets none
    place, ours, theirs = (
        each.ravel() for each in np.meshgrid(np.flatnonzero(chosen), *[np.arange(size)] * 2, indexing="ij")
    )
    values = np.stack([ours, theirs], axis=1)
    pairs = blocks.pairs[place] * (size + 1) + values
    kept = np.isin(pairs, block).all(axis=1) & ((np.diff(blocks.pairs[place])[:, 0] != 0) | (ours <= theirs))
    stratum = fold_pair_of(values if faces.roles is None else values[:, :1], size)
    return Blocks(block, pairs[kept], np.stack([place, stratum], axis=1)[kept])
