"""Scores as margins over thresholds that were set on other people."""

import numpy as np

from evenface.model.arrays import Floats
from evenface.model.data import Pairs
from evenface.model.errors import InputError
from evenface.numerics.folds import apart_from
from evenface.numerics.listed import block_of
from evenface.numerics.ranking import Ranking, threshold_for


def margins(scores: Floats, pairs: Pairs, target: float) -> Floats:
    """Each score less the threshold for `target` on the folds that the pair has nobody from."""
    assert pairs.fold is not None
    folds = len(pairs.fold.names)
    block = block_of(pairs.fold.codes.reshape(len(pairs), -1), folds)
    order = np.argsort(scores)[: np.count_nonzero(~np.isnan(scores))]
    impostors, genuine = (
        Ranking(scores[kind], block=block[kind])
        for kind in (order[~pairs.genuine[order]], order[pairs.genuine[order]])
    )
    thresholds = np.zeros(folds * folds)
    for each in np.unique(block).tolist():
        others = apart_from(each, folds)
        if not (known := impostors.in_blocks(others)).total:
            raise too_few_impostors()
        thresholds[each] = threshold_for(target, known, genuine.in_blocks(others))
    return scores - thresholds[block]


def too_few_impostors() -> InputError:
    return InputError(
        "too few impostor pairs of one group to set a threshold on some folds and judge it on others",
        "Add people, or name a coarser attribute with --group.",
    )
