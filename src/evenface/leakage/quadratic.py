"""The quadratic attacker: one Gaussian for each group, which finds groups that differ only in shape."""

from collections.abc import Callable

import numpy as np

from evenface.core.arrays import Floats, Ints
from evenface.mitigate.methods.shrinkage import scatter

# Added to each variance of unit vectors, so that directions which a group never fills stay finite.
RIDGE = 1e-4


def quadratic_evidence(
    x: Floats, group: Ints, weight: Floats, classes: int, ridge: float
) -> Callable[[Floats], Floats]:
    """Fits a quadratic discriminant to weighted faces, and gives the function that weighs new ones.

    That function gives each face's log-likelihood in each group, less its mean over all the faces given. A
    thief has a whole database, and so can remove, with no labels, the bias that comes from having learnt on
    photos of another kind. Priors and determinants are the same for every face, and cancel too.
    """
    from scipy.linalg import cholesky, solve_triangular

    gaussians = {}
    for code in np.unique(group):
        faces, weights = x[group == code], weight[group == code] / weight[group == code].sum()
        mean = weights.astype(x.dtype) @ faces
        root = cholesky(scatter(faces - mean, weights) + ridge * np.eye(len(mean)), lower=True)
        gaussians[code] = mean.astype(np.float32), root.astype(np.float32)

    def evidence(stolen: Floats) -> Floats:
        found = np.full((len(stolen), classes), -np.inf)  # a group that was never seen is never guessed
        for code, (mean, root) in gaussians.items():
            distances = (solve_triangular(root, (stolen - mean).T, lower=True) ** 2).sum(axis=0)
            found[:, code] = (distances.mean() - distances) / 2
        return found

    return evidence
