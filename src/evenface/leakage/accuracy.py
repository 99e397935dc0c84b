"""Measures balanced accuracy by person, with limits that allow for picking the strongest attack."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.estimates import Estimate
from evenface.leakage.attackers import means_by
from evenface.leakage.attacks import Guesses
from evenface.leakage.result import AttackAccuracy, Leak

# Under cross-validation A helps to guess B and B helps to guess A, which can double the variance.
DEPENDENCE = 2.0
TAIL = 0.025  # each side of a two-sided 95% interval
# Agresti and Coull's adjustment: this many right guesses, and as many wrong ones, shared among the groups.
_PSEUDO_OBSERVATIONS = 2

# The least and the most that each kind of figure can be.
_ACCURACY, _DIFFERENCE = (0, 1), (-1, 1)

RULES = {
    "leak": "A leak is how often an attacker guesses an attribute of people whom it did not learn from. Each "
    "group counts equally, and so does each person in a group (balanced accuracy). The figure given is that "
    "of the best attacker tried, and another attacker may do better.",
    "leak interval": "Intervals are 95%, and treat people, not faces, as independent. They are widened in "
    "two ways: two right and two wrong guesses are added, shared among the groups; and the variance is "
    "doubled, because each fold's people also train the other folds' attackers. For the best attacker, the "
    "lower limit allows for the number of attackers tried (Bonferroni), and the upper limit is the highest "
    "of any.",
}


@dataclass(frozen=True, eq=False)
class Clusters:
    """Puts the tested faces of one person in one group into a cluster.

    `of_face` is the cluster of each `tested` face, `person` and `group` are by cluster, and `sizes` counts
    each group's clusters.
    """

    tested: Bools
    of_face: Ints
    person: Ints
    group: Ints
    sizes: Ints


def clusters_of(guesses: Guesses) -> Clusters:
    """Finds the clusters of the faces that were guessed."""
    tested, classes = guesses.tested(), len(guesses.target.names)
    keys = guesses.person[tested].astype(np.int64) * classes + guesses.target.codes[tested]
    clusters, of_face = np.unique(keys, return_inverse=True)
    person, group = np.divmod(clusters, classes)
    return Clusters(tested, of_face, person, group, np.bincount(group, minlength=classes))


def leak_of(guesses: Guesses) -> Leak:
    """Measures each attack's accuracy, and that of the strongest."""
    clusters, attacks = clusters_of(guesses), guesses.complete()
    value, centre, error = _balanced_mean(_share_right(guesses, clusters), clusters, _ACCURACY)
    low, high = centre - critical_z(1) * error, centre + critical_z(1) * error
    accuracies = []
    for i in np.argsort(-value, kind="stable"):
        attack, accuracy = attacks[i], _estimate(value[i], low[i], high[i], _ACCURACY)
        accuracies.append(AttackAccuracy(attack.attacker, attack.trained_on, attack.averaged, accuracy))
    # The best of many blind attackers beats chance, so this limit holds for all attacks at once.
    strongest_low = float((centre - critical_z(len(attacks)) * error).max())
    chance = 1 / len(clusters.sizes)
    return Leak(
        chance=chance,
        accuracy=_estimate(value.max(), strongest_low, high.max(), _ACCURACY),
        above_chance=strongest_low > chance,
        people=dict(zip(guesses.target.names, clusters.sizes.tolist(), strict=True)),
        faces=int(clusters.tested.sum()),
        attacks=tuple(accuracies),
    )


def leak_change(after: Guesses, before: Guesses, comparisons: int = 1) -> Estimate:
    """Measures the strongest attack after, minus the strongest before, on the same people.

    Whichever attack is truly strongest after, the change is at most its lead over any attack before; and
    the other way round for the lower limit. The limits hold for all of `comparisons` such changes at once.
    """
    clusters = clusters_of(after)
    new, old = _share_right(after, clusters), _share_right(before, clusters)
    new_attacks, old_attacks = new.shape[1], old.shape[1]
    differences = (new[:, :, None] - old[:, None, :]).reshape(len(new), -1)
    # Each has a row for each attack after, and a column for each attack before.
    value, centre, error = (
        part.reshape(new_attacks, old_attacks) for part in _balanced_mean(differences, clusters, _DIFFERENCE)
    )
    low = (centre - critical_z(new_attacks * comparisons) * error).max(0).min()
    high = (centre + critical_z(old_attacks * comparisons) * error).min(1).max()
    return _estimate(value.min(1).max(), low, high, _DIFFERENCE)


def gain_of(after: Guesses, before: Guesses) -> tuple[float, float]:
    """Gives one attack's accuracy less another's on the same people, and its standard error."""
    clusters = clusters_of(after)
    differences = _share_right(after, clusters) - _share_right(before, clusters)
    value, _, error = _balanced_mean(differences, clusters, _DIFFERENCE)
    return float(value[0]), float(error[0])


def critical_z(comparisons: int) -> float:
    """Gives the normal quantile for 95% intervals, with Bonferroni's correction for this many."""
    return NormalDist().inv_cdf(1 - TAIL / comparisons)


def surely_falls(change: Estimate) -> bool:
    """Says whether the whole interval of a change is below zero."""
    return change.high is not None and change.high < 0


def surely_rises(change: Estimate) -> bool:
    """Says whether the whole interval of a change is above zero."""
    return change.low is not None and change.low > 0


def _share_right(guesses: Guesses, clusters: Clusters) -> Floats:
    """Gives the share of each cluster's faces (rows) that each attack (columns) guessed right."""
    right = np.stack([guesses.made[attack] == guesses.target.codes for attack in guesses.complete()], axis=1)
    return means_by(right[clusters.tested].astype(np.float64), clusters.of_face)


def _balanced_mean(
    values: Floats, clusters: Clusters, ends: tuple[int, int]
) -> tuple[Floats, Floats, Floats]:
    """Gives each column's mean of the groups' means, the centre of its interval, and its standard error.

    Pseudo-observations at both `ends` keep a group that was all right, or all wrong, from looking certain.
    """
    classes, sizes = len(clusters.sizes), clusters.sizes[:, None]
    extra = _PSEUDO_OBSERVATIONS / classes  # for each group, at each end
    means = means_by(values, clusters.group)
    centres = (sizes * means + extra * sum(ends)) / (sizes + 2 * extra)
    weight = 1 / (classes * (sizes + 2 * extra))
    residuals = (values - centres[clusters.group]) * weight[clusters.group]
    # A person may be in several groups, so their residuals are summed before they are squared.
    person = np.unique(clusters.person, return_inverse=True)[1]
    by_person = means_by(residuals, person) * np.bincount(person)[:, None]
    of_pseudo_observations = sum((extra * ((end - centres) * weight) ** 2).sum(0) for end in ends)
    variance = (by_person**2).sum(0) + of_pseudo_observations
    return means.mean(0), centres.mean(0), np.sqrt(DEPENDENCE * variance)


def _estimate(value: float, low: float, high: float, ends: tuple[int, int]) -> Estimate:
    """Makes an estimate whose limits hold its value, and stay within `ends`."""
    least, most = ends
    return Estimate(float(value), float(np.clip(low, least, value)), float(np.clip(high, value, most)))
