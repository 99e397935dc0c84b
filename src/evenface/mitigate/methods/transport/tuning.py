"""Fits the transport map. Cross-validation sets the share of dimensions dropped, and the groups' offsets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from evenface.core.arrays import Bools, Floats
from evenface.core.parallel import thread_map
from evenface.core.progress import progress
from evenface.core.vectors import sums_by, unit
from evenface.mitigate.method import Fitted, FoldMap, Tensors, Training
from evenface.mitigate.methods.fnmr_cost import Baseline
from evenface.mitigate.methods.gaussians import classify
from evenface.mitigate.methods.pairs import genuine_pairs
from evenface.mitigate.methods.shrinkage import MOST_DIMENSIONS_KEPT, face_weights, held_out_axes
from evenface.mitigate.methods.strength import strongest_within
from evenface.mitigate.methods.transport.groups import FACE_CORRELATION, GroupModel, fit_groups
from evenface.mitigate.methods.transport.mapping import (
    build_map,
    in_encoder_coordinates,
    kept_dimensions,
    move,
    with_score_offsets,
)
from evenface.mitigate.methods.validation import (
    FOLDS,
    held_out_folds,
    impostor_scores,
    smooth_fnmr,
    tail_variance,
)

_VARIANCE_KEPT = 0.98  # the directions that hold the remainder count as unused by the encoder

# Only pairs inside a fold count, so on few faces the cross-validation is repeated, until about so many
# have been held out. A budget tries more settings on each fold, and so affords fewer repeats.
_FACES_TO_HOLD_OUT = 10_000
_MOST_REPEATS, _FEWER_REPEATS = 8, 3

# The share of the dimensions that is dropped.
_MOST_DROP_IN_BUDGET = 0.5  # at strength 1
_MOST_DROP = 0.12  # without a budget: a few hundred genuine pairs can make dropping look cheaper than it is
_DROPS = (0.0, 0.08, 0.16)  # where the cost is measured, to interpolate between
_LEAST_GENUINE = 30  # pairs, to measure it at all
# Without a budget, the smoothed FNMR may rise by this over the root of the number of people, within limits
# that are reached at 2,500 people and at 400. Few people teach the map little, and leave more to be dropped.
_ALLOWANCE, _ALLOWANCE_LIMITS = 0.2, (0.004, 0.01)
_GAIN_SPENT = 0.004  # what the map gains depends on the mix of groups, so little of it is counted on

# The groups' offsets.
_TAIL = 0.05  # the share of the highest impostor scores whose mean should agree between groups
_LEAST_IN_TAIL = 5  # scores, for that mean to count
# In impostor standard deviations: how closely any tail is trusted, and the offsets' prior spread.
_LEAST_TAIL_ERROR = 0.02
_OFFSET_PRIOR = 0.2


def fit(training: Training) -> Fitted:
    """Fits the map on everyone, with the settings that cross-validation chooses."""
    with progress("Fitting transport", 4) as advance:
        span = _varying_axes(training)
        narrow = training.projected(span)
        model = fit_groups(narrow)
        advance(1)
        folds = validation_folds(narrow)
        advance(1)

        def finished(tensors: Tensors, offsets: Floats) -> Tensors:
            return in_encoder_coordinates(with_score_offsets(tensors, offsets), span)

        @cache
        def validated(drop: float) -> tuple[Floats, list[FoldMap]]:
            """Gives the groups' offsets, and each fold's map, at this share dropped."""
            maps = thread_map(lambda fold: fold.map_with(drop), folds)
            offsets, kept = even_offsets(narrow, folds, maps), kept_dimensions(model, drop)
            return offsets, [
                FoldMap(fold.held, partial(move, finished(tensors, offsets)), kept)
                for fold, tensors in zip(folds, maps, strict=True)
            ]

        if training.budget is None:
            drop = _default_drop(training, folds)
        else:
            baseline = Baseline.of(training, [fold.held for fold in folds])
            drop = _MOST_DROP_IN_BUDGET * strongest_within(
                baseline,
                training.budget,
                measure=lambda strength: baseline.cost_of(validated(_MOST_DROP_IN_BUDGET * strength)[1]),
                kept=lambda strength: kept_dimensions(model, _MOST_DROP_IN_BUDGET * strength),
            )
        advance(1)
        offsets, fold_maps = validated(drop)
        tensors = finished(build_map(model, narrow, drop), offsets)
    settings = {"dropped_share": round(drop, 3), "erased_directions": model.erased}
    return Fitted(tensors, settings, fold_maps=fold_maps)


def _varying_axes(training: Training) -> Floats:
    """Finds the directions in which faces vary: many encoders fill only some of theirs."""
    weight = face_weights(training.person, FACE_CORRELATION**2).astype(np.float32)
    centred = training.vectors - np.average(training.vectors, axis=0, weights=weight)
    variance, axes = held_out_axes(centred, weight, training.person)
    needed = int(np.searchsorted(np.cumsum(variance) / variance.sum(), _VARIANCE_KEPT)) + 1
    return axes[:, : min(max(needed, 2), MOST_DIMENSIONS_KEPT)].astype(np.float32)


@dataclass(frozen=True, eq=False)
class ValidationFold:
    """The groups as four fifths of the people show them, and the faces of the other fifth."""

    model: GroupModel
    seen: Training
    unseen: Training
    held: Bools

    def map_with(self, drop: float) -> Tensors:
        """Builds this fold's map, at this share dropped."""
        return build_map(self.model, self.seen, drop)

    def mapped(self, tensors: Tensors) -> Training:
        """Gives the held-out faces after this map."""
        return replace(self.unseen, vectors=unit(move(tensors, self.unseen.vectors)))


def validation_folds(training: Training) -> list[ValidationFold]:
    """Models the groups once for each fold, without the people in it."""
    most = _MOST_REPEATS if training.budget is None else _FEWER_REPEATS
    repeats = int(np.clip(_FACES_TO_HOLD_OUT // len(training.person), 1, most))

    def fold(held: Bools) -> ValidationFold:
        seen = training.take(~held)
        return ValidationFold(fit_groups(seen), seen, training.take(held), held)

    return thread_map(fold, held_out_folds(training, repeats))


def _default_drop(unmitigated: Training, folds: Sequence[ValidationFold]) -> float:
    """Finds the share of the dimensions that can be dropped for a small rise in FNMR over no mitigation.

    With too few genuine pairs to measure the cost, nothing is dropped.
    """
    if len(genuine_pairs(unmitigated).score) < _LEAST_GENUINE:
        return 0.0
    folds = folds[: _FEWER_REPEATS * FOLDS]

    def fnmr_at(drop: float) -> float:
        return smooth_fnmr(thread_map(lambda fold: fold.mapped(fold.map_with(drop)), folds))

    before = smooth_fnmr([unmitigated.take(fold.held) for fold in folds])
    after = [fnmr_at(_DROPS[0])]
    allowance = np.clip(_ALLOWANCE / np.sqrt(unmitigated.person.max() + 1), *_ALLOWANCE_LIMITS)
    limit = min(before, after[0] + _GAIN_SPENT) + allowance
    while after[-1] < limit and len(after) < len(_DROPS):  # past the limit, larger drops need no measuring
        after.append(fnmr_at(_DROPS[len(after)]))
    # It must rise strictly, so that it has an inverse.
    rising = np.maximum.accumulate(after) + 1e-9 * np.arange(len(after))
    return min(round(float(np.interp(limit, rising, _DROPS[: len(after)])), 3), _MOST_DROP)


def even_offsets(training: Training, folds: Sequence[ValidationFold], maps: Sequence[Tensors]) -> Floats:
    """Finds how much to add to each group's impostor scores, so that their upper tails agree.

    They should agree for the groups and for each value of each attribute, so this is a ridge regression:
    each such set of faces gives one equation, weighed by how well its tail is known.
    """
    by_value = [level == value for level in training.levels.T for value in np.unique(level)]
    sets = np.unique(np.concatenate([by_value, np.eye(training.groups, dtype=bool)]), axis=0)  # of groups
    mapped = [fold.mapped(tensors) for fold, tensors in zip(folds, maps, strict=True)]
    probability = np.concatenate(
        [classify(tensors, fold.unseen.vectors)[0] for fold, tensors in zip(folds, maps, strict=True)]
    )
    # How much of each group's offset the faces of each set receive.
    shares = sets @ sums_by(np.concatenate([faces.group for faces in mapped]), probability, training.groups)
    pairs, tail = np.transpose([_impostor_tail(mapped, in_set) for in_set in sets])
    known = pairs * _TAIL >= _LEAST_IN_TAIL
    if known.sum() < 2:
        return np.zeros(training.groups)
    pairs, tail = pairs[known], tail[known]
    people = np.array([len(np.unique(training.person[in_set[training.group]])) for in_set in sets[known]])
    precision = 1 / (tail_variance(people, pairs) + _LEAST_TAIL_ERROR**2)
    # The last unknown is the level at which the tails meet, which is not shrunk.
    design = np.c_[shares[known] / shares[known].sum(axis=1, keepdims=True), np.ones(len(tail))]
    ridge = np.diag([1 / _OFFSET_PRIOR**2] * training.groups + [0])
    solved: Floats = np.linalg.solve((design.T * precision) @ design + ridge, (design.T * precision) @ -tail)
    return solved[:-1]


def _impostor_tail(folds: Sequence[Training], in_set: Bools) -> tuple[int, float]:
    """Counts the impostor pairs that are scored among a set of groups, and gives the mean of the highest."""
    scores = np.concatenate([impostor_scores(faces, np.flatnonzero(in_set[faces.group])) for faces in folds])
    top = int(len(scores) * _TAIL)
    return len(scores), float(np.partition(scores, -top)[-top:].mean()) if top else np.nan
