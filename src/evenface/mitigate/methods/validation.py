"""Validation folds, and the quick measures on held-out people by which a method chooses its settings."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.vectors import shuffled_rank, sums_by
from evenface.mitigate.method import FoldMap, Tensors, Training
from evenface.mitigate.methods.pairs import genuine_pairs, widely_spread
from evenface.stats.folds import folds_by_person
from evenface.stats.thresholds import SortedScores, threshold_for

FOLDS = 5
_TUNING_FMR = 1e-3  # at which a method without a budget watches FNMR
_IMPOSTOR_FACES = 600  # they make about 180,000 pairs, and so about 180 false matches at that FMR
_NEIGHBOUR_FACES = 1800  # every pair of them is scored, so the cost grows as their square
_MOST_STANDARD_SCORE = 10  # of a neighbour, so that one near copy cannot outvote everyone without bound

# The sampling variance of the upper tail of a group's impostor scores, in units of those scores' variance,
# has two terms. The first is about what independent normal scores give, whether the tail is the mean of the
# top 5% or the mean plus 3.1 standard deviations. The second allows for pairs that share people, and is a
# working value with no derivation.
_TAIL_VARIANCE_BY_PAIRS = 6
_TAIL_VARIANCE_BY_PEOPLE = 0.2


def held_out_folds(training: Training, repeats: int = 1, folds: int = FOLDS) -> list[Bools]:
    """Marks the faces of each fold by person, for each repeat of the cross-validation in turn."""
    held = []
    for repeat in range(repeats):
        fold = folds_by_person(training.person, training.group, folds, training.seed + repeat)
        held += [fold == index for index in range(folds)]
    return held


def lazy_fold_maps(
    training: Training,
    fit: Callable[[Training], Tensors],
    apply: Callable[[Tensors, Floats], Floats],
    dimensions: int,
) -> list[FoldMap]:
    """Gives the folds' maps of a method that tunes nothing. Each is fitted only when it is first used."""
    folds = held_out_folds(training)

    @cache
    def without(fold: int) -> Tensors:
        return fit(training.take(~folds[fold]))

    def mapped(fold: int, x: Floats) -> Floats:
        return apply(without(fold), x).astype(np.float32)

    return [FoldMap(held, partial(mapped, fold), dimensions) for fold, held in enumerate(folds)]


def evenly_drawn(group: Ints, most: int, rng: np.random.Generator) -> Ints:
    """Draws at most so many rows, from each group in turn, so that the large groups give way first."""
    return np.argsort(shuffled_rank(group, rng), kind="stable")[:most]


def impostor_scores(faces: Training, rows: Ints) -> Floats:
    """Scores the impostor pairs among these faces, or among a sample from as many people as it can."""
    order = widely_spread(faces.person[rows], np.random.default_rng(faces.seed))
    sample = rows[order[:_IMPOSTOR_FACES]]
    x, person = faces.vectors[sample], faces.person[sample]
    return np.asarray((x @ x.T)[person[:, None] < person])


def tail_variance(people: Ints, pairs: Floats) -> Floats:
    """Gives the sampling variance of each group's impostor tail, in units of the impostors' variance."""
    return np.asarray(_TAIL_VARIANCE_BY_PEOPLE / np.maximum(people, 1) + _TAIL_VARIANCE_BY_PAIRS / pairs)


def smooth_fnmr(parts: Sequence[Training]) -> float:
    """Measures FNMR with a pair near the threshold counting in part: far steadier than a count, and higher.

    Near means within about half the impostors' standard deviation. Pairs are made inside each part, and
    with no genuine pair the rate is 0.
    """
    from scipy.special import ndtr

    genuine = np.concatenate([genuine_pairs(part).score for part in parts])
    impostor = np.concatenate([impostor_scores(part, np.arange(len(part.person))) for part in parts])
    if not (len(genuine) and len(impostor)):
        return 0.0
    threshold = threshold_for(_TUNING_FMR, SortedScores.of(impostor))
    return float(ndtr((threshold - genuine) / (impostor.std() / 2 + 1e-9)).mean())


def neighbour_leak(faces: Training) -> float:
    """Measures how well other people nearby tell a face's attributes: their vote's mean balanced accuracy."""
    rng = np.random.default_rng(faces.seed)
    order = np.lexsort((shuffled_rank(faces.person, rng), shuffled_rank(faces.group, rng)))
    rows = order[:_NEIGHBOUR_FACES]
    x, person = faces.vectors[rows] - faces.vectors[rows].mean(axis=0), faces.person[rows]
    scores = x @ x.T
    others = (person[:, None] != person).astype(np.float32)
    nearness = others * np.exp(np.minimum(scores / (scores.std() + 1e-9), _MOST_STANDARD_SCORE))
    accuracies = []
    for level in faces.levels[faces.group[rows]].T:
        mean_nearness = sums_by(level, nearness) / np.maximum(sums_by(level, others), 1)
        right = mean_nearness.argmax(axis=0) == level
        accuracies.append(np.mean([right[level == value].mean() for value in np.unique(level)]))
    return float(np.mean(accuracies))
