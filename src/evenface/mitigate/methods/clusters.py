"""The k-means clusters that FairCal and FSN both stand on."""

import numpy as np

from evenface.core.arrays import Floats, Ints
from evenface.core.parallel import one_openmp_thread
from evenface.core.vectors import by_blocks
from evenface.mitigate.method import Training
from evenface.mitigate.methods.pairs import few_faces_each

_CLUSTERS = 100
_PEOPLE_A_CLUSTER = 5  # at least, on average, so that a cluster has impostor pairs to learn from
HOLDS_CENTRES = "cluster centres, and the centre of a small cluster can be one person's template"


def fit_centres(training: Training) -> Floats:
    """Finds a hundred centres, or one for every five people where there are fewer than 500.

    It clusters a few faces of each person, so that nobody with many photos gets clusters of their own.
    """
    from sklearn.cluster import KMeans, kmeans_plusplus

    count = min(_CLUSTERS, (int(training.person.max()) + 1) // _PEOPLE_A_CLUSTER)
    seed = int(np.random.default_rng(training.seed).integers(2**32))
    x = training.vectors[few_faces_each(training)]
    # This step works in float64, and would otherwise convert the faces again for each centre.
    start = kmeans_plusplus(x.astype(np.float64), count, random_state=seed)[0]
    # Threads add up their shares of a centre in whichever order they finish, which changes the last bits.
    with one_openmp_thread():
        centres: Floats = KMeans(count, init=start, n_init=1).fit(x).cluster_centers_
    return centres


def nearest(centres: Floats, x: Floats) -> Ints:
    """Finds each row's nearest centre c, which has the largest x·c − ‖c‖² / 2."""
    wide = centres.astype(np.float64)
    half_square = (wide**2).sum(axis=1) / 2
    cluster = by_blocks(lambda block: (block @ wide.T - half_square).argmax(axis=1)[:, None], x, 1)
    return cluster[:, 0].astype(np.int32)
