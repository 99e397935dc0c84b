"""Kernel ridge attackers. They learn from people's mean faces, whitened so that faint directions count.

`probe` and `compare` train them with `kernel_ridge`. A fit asks `held_out_leak` what a map leaves readable.
"""

from collections.abc import Callable, Sequence

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.vectors import shuffled_rank, unit
from evenface.mitigate.method import FoldMap, Training
from evenface.mitigate.methods.shrinkage import ridged_power
from evenface.mitigate.methods.validation import FOLDS, evenly_drawn

MOST_PEOPLE = 4000  # the cost grows as their cube
_WHITENING_RIDGE = 0.1  # of the mean variance, so that directions that the encoder never fills stay small
_RIDGE = 0.3  # beside a kernel whose diagonal is 1
_RBF_SHARPNESS = 3  # for unit vectors, this is the Gaussian kernel exp(−1.5‖a − b‖²)

# Each is a function of the cosine.
KERNELS: dict[str, Callable[[Floats], Floats]] = {
    "kernel-linear": lambda cosine: cosine,
    "kernel-quadratic": lambda cosine: cosine * cosine,
    "kernel-rbf": lambda cosine: np.exp(_RBF_SHARPNESS * (cosine - 1)),
}

# The quick attack of a fit takes a smaller sample. It leaves out the linear kernel, which can find
# little once a map has erased the groups' means.
_QUICK_PEOPLE = 1000
_QUICK_FACES_A_PERSON = 10
_QUICK_KERNELS = ("kernel-quadratic", "kernel-rbf")
_MOST_BINOMIAL_VARIANCE = 0.25  # p(1 − p) at p = ½


def whitening(centred: Floats) -> Floats:
    """Gives the matrix that takes centred rows to about equal variance in every direction that they fill."""
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64) / len(centred))
    scale = np.sqrt(np.maximum(variances, 0) + _WHITENING_RIDGE * variances.mean() + 1e-12)
    return np.asarray(axes / scale, np.float32)


def kernel_ridge(name: str, means: Floats, group: Ints, seed: int) -> Callable[[Floats], Ints]:
    """Regresses each group's indicator on people's `means`, and gives the function that guesses groups."""
    from scipy.linalg import cho_factor, cho_solve

    kept = evenly_drawn(group, MOST_PEOPLE, np.random.default_rng(seed))
    kernel, people = KERNELS[name], unit(means[kept])
    groups, group, sizes = np.unique(group[kept], return_inverse=True, return_counts=True)
    gram = kernel(people @ people.T)
    # A larger ridge on the people of a large group weighs the groups equally.
    gram[np.diag_indices(len(gram))] += _RIDGE * sizes[group] / sizes.mean()
    targets = np.eye(len(groups), dtype=np.float32)[group] - 1 / len(groups)
    weights = cho_solve(cho_factor(gram, overwrite_a=True, check_finite=False), targets, check_finite=False)
    return lambda x: np.asarray(groups[(kernel(unit(x) @ people.T) @ weights).argmax(axis=1)])


def held_out_leak(training: Training, fold_maps: Sequence[FoldMap]) -> tuple[Floats, Floats]:
    """Gives, for each attribute, the best balanced accuracy on held-out people, and its standard error.

    The attackers learn from the people that a map was fitted on, from the others held out, or from both.
    Only people whose group was given take part.
    """
    rows = _sample_to_attack(training)
    faces = training.one_group_each().take(rows)
    first_face = np.flatnonzero(rows)[np.unique(faces.person, return_index=True)[1]]
    # A row for each person, and a column for each value of each attribute in turn.
    attributes = faces.levels[faces.person_group].T
    member = np.concatenate([np.unique(values)[:, None] == values for values in attributes]).T
    target = ((member - member.mean(axis=0)) / member.mean(axis=0)).astype(np.float32)

    attackers = 3 * len(_QUICK_KERNELS)  # `_votes` gives three for each kernel
    votes, tested = np.zeros((attackers, *target.shape)), np.zeros(len(target), bool)
    for fold in fold_maps[:FOLDS]:
        held = fold.held[first_face]
        mapped = unit(fold.map(faces.vectors))
        mapped -= mapped.mean(axis=0)
        white = unit(mapped @ ridged_power(mapped.T @ mapped, -0.5, _WHITENING_RIDGE))
        means = unit(faces.person_means(white))
        cosine = means @ means.T
        by_kernel = [_votes(KERNELS[name](cosine), target, held) for name in _QUICK_KERNELS]
        votes[:, held] = np.concatenate(by_kernel)
        tested |= held

    ends = np.cumsum([len(np.unique(values)) for values in attributes])[:-1]
    parts = zip(np.split(votes[:, tested], ends, axis=2), np.split(member[tested], ends, axis=1), strict=True)
    accuracy, error = np.array([_best_accuracy(*part) for part in parts]).T
    return accuracy, error


def people_attacked(training: Training, folds: Sequence[Bools]) -> list[Ints]:
    """Counts, for each attribute, the people of each value whom `held_out_leak` tests in these folds."""
    faces = training.one_group_each().take(_sample_to_attack(training) & np.any(folds[:FOLDS], axis=0))
    return [np.bincount(values) for values in faces.levels[faces.person_group].T]


def _sample_to_attack(training: Training) -> Bools:
    """Marks a few faces each of labelled people, who are taken evenly from the groups."""
    rng, faces = np.random.default_rng(training.seed), training.one_group_each()
    labelled = np.unique(faces.person if faces.inferred is None else faces.person[~faces.inferred])
    people = labelled[evenly_drawn(faces.person_group[labelled], _QUICK_PEOPLE, rng)]
    return np.isin(faces.person, people) & (shuffled_rank(faces.person, rng) < _QUICK_FACES_A_PERSON)


def _votes(gram: Floats, target: Floats, held: Bools) -> list[Floats]:
    """Predicts the `held` people's targets from the fitted people, from each other, and from both."""

    def inverse(among: Bools) -> Floats:
        return np.linalg.inv(gram[np.ix_(among, among)] + _RIDGE * np.eye(among.sum(), dtype=np.float32))

    by_fitted = gram[np.ix_(held, ~held)] @ (inverse(~held) @ target[~held])
    # Leave-one-out predictions have a closed form, so one inverse serves everyone.
    among_held = inverse(held)
    by_held = target[held] - among_held @ target[held] / np.diag(among_held)[:, None]
    return [by_fitted, by_held, by_fitted + by_held]


def _best_accuracy(votes: Floats, member: Bools) -> tuple[float, float]:
    """Gives the best attacker's balanced accuracy on one attribute, and a bound on its standard error."""
    sizes = member.sum(axis=0)
    present = sizes > 0
    right = (votes.argmax(axis=2) == member.argmax(axis=1)).astype(float)
    recalls = (right @ member)[:, present] / sizes[present]
    best = recalls[recalls.mean(axis=1).argmax()]
    return float(best.mean()), float(np.sqrt((_MOST_BINOMIAL_VARIANCE / sizes[present]).sum()) / len(best))
