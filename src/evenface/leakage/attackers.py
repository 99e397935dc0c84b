"""Defines the attackers. Each learns with balanced groups, and returns a function from faces to guesses."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.cached import cached_property
from evenface.core.estimates import Finding
from evenface.core.extras import has_jax
from evenface.core.vectors import by_blocks, unit
from evenface.findings.leakage import network_attackers_left_out
from evenface.leakage.mlp import BATCH, Network, train_network
from evenface.leakage.quadratic import RIDGE, quadratic_evidence
from evenface.mitigate.kernels import KERNELS, kernel_ridge
from evenface.stats.folds import folds_by_person

# Given faces and their people, it guesses each face's group from it alone, and from all its person's.
Attacker = Callable[[Floats, Ints], tuple[Ints, Ints]]
Guesser = Callable[[Floats], Ints]
PAPER, QUADRATIC = "paper-mlp", "quadratic"

# The weight of all faces together against the logistic regression's penalty, which is then the same for any
# number of faces.
_TOTAL_WEIGHT = 100
# The paper gives no length of training. Both networks take this many passes, within these numbers of steps.
_PASSES, _FEWEST_STEPS, _MOST_STEPS = 16, 100, 400
# One person in this many is kept back from the MLP, to shift its outputs in this many rounds.
_KEPT_BACK_ONE_IN, _SHIFT_ROUNDS = 6, 50


@dataclass(frozen=True, eq=False)
class TrainingFaces:
    """Holds the faces that an attacker learns from: centred vectors `x`, and groups `y` below `classes`.

    The vectors had unit length before they were centred and divided by `scale`.
    """

    x: Floats
    y: Ints
    person: Ints
    classes: int
    seed: int
    scale: float = 1.0

    @cached_property
    def clusters(self) -> tuple[Ints, Ints]:
        """Gives a code for each face's person and group, and the group of each code."""
        clusters, cluster = np.unique(
            self.person.astype(np.int64) * self.classes + self.y, return_inverse=True
        )
        return cluster, clusters % self.classes

    @cached_property
    def means(self) -> Floats:
        """Gives the mean face of each cluster."""
        return means_by(self.x, self.clusters[0])


def means_by(x: Floats, code: Ints) -> Floats:
    """Gives the mean row for each of the codes 0, 1, ..., all of which occur in `code`."""
    from scipy.sparse import csr_array

    member = csr_array((np.ones(len(code), x.dtype), (code, np.arange(len(code)))))
    means: Floats = member @ x / np.bincount(code)[:, None].astype(x.dtype)
    return means


def _linear(training: TrainingFaces) -> Guesser:
    """Fits a logistic regression after whitening, so that a leak in a faint direction is found too."""
    from sklearn.linear_model import LogisticRegression

    cluster, group = training.clusters
    variances, axes = np.linalg.eigh((training.x.T @ training.x).astype(np.float64) / len(training.x))
    ridge = min(1.0, len(variances) / len(group)) ** 2  # few people cannot place the faint directions
    whiten = (axes / np.sqrt(np.maximum(variances, 0) + ridge)).astype(np.float32)
    # Each group weighs the same, and so does each person in a group.
    weight = 1 / (np.bincount(cluster)[cluster] * np.bincount(group)[training.y])
    weight *= _TOTAL_WEIGHT / weight.sum()
    model = LogisticRegression(tol=1e-3).fit(training.x @ whiten, training.y, sample_weight=weight)
    return lambda x: np.asarray(model.predict(x @ whiten))


def _neighbours(training: TrainingFaces) -> Guesser:
    """Lets the nearest √n of n people vote, by cosine. A small group's votes count for more."""
    group = training.clusters[1]
    people, voters = unit(training.means), round(len(group) ** 0.5)
    votes = np.eye(training.classes, dtype=np.float32)[group]

    def count(block: Floats) -> Floats:
        nearest = np.argpartition(block @ people.T, -voters, axis=1)[:, -voters:]
        return np.asarray(votes[nearest].sum(axis=1))

    group_sizes = np.maximum(votes.sum(axis=0), 1)
    return lambda x: np.asarray((by_blocks(count, x, training.classes) / group_sizes).argmax(1))


def _train(training: TrainingFaces, rows: Bools, hidden: tuple[int, ...], dropout: float) -> Network:
    """Trains a network on these rows."""
    steps = int(np.clip(rows.sum() * _PASSES // BATCH, _FEWEST_STEPS, _MOST_STEPS))
    x, y = training.x[rows], training.y[rows]
    return train_network(
        x, y, training.classes, hidden=hidden, dropout=dropout, steps=steps, seed=training.seed
    )


def _mlp(training: TrainingFaces) -> Guesser:
    """Trains a small network, and shifts its outputs until it names all groups equally often.

    A network learns a small group's people by heart, and then seldom names that group for anyone new. So
    the shift is found on people who were kept back from its training.
    """
    from scipy.special import softmax

    person = np.unique(training.person, return_inverse=True)[1]
    kept_back = folds_by_person(person, training.y, _KEPT_BACK_ONE_IN, training.seed) == 0
    sizes = np.bincount(training.y[kept_back], minlength=training.classes)
    if sizes.min() == 0 or (sizes == np.bincount(training.y)).any():
        kept_back[:] = False  # some group is too small to be on both sides
    network = _train(training, ~kept_back, hidden=(256, 128), dropout=0.2)
    shift = np.zeros(training.classes)
    if kept_back.any():
        logits, weight = network.logits(training.x[kept_back]), 1 / sizes[training.y[kept_back]]
        for _ in range(_SHIFT_ROUNDS):
            shift -= np.log(weight @ softmax(logits + shift, axis=1) + 1e-9)
    return lambda x: np.asarray((network.logits(x) + shift).argmax(1))


def _paper_mlp(training: TrainingFaces) -> Guesser:
    """Trains the attacker of Robinson et al. (2023), with their layers and dropout."""
    network = _train(training, np.ones(len(training.y), bool), hidden=(512, 512, 256), dropout=0.5)
    return lambda x: np.asarray(network.logits(x).argmax(1))


def _kernel(name: str, training: TrainingFaces) -> Guesser:
    """Fits a kernel ridge regression to each person's mean face."""
    return kernel_ridge(name, training.means, training.clusters[1], training.seed)


def _quadratic(training: TrainingFaces) -> Attacker:
    """Fits a Gaussian to each group. It averages a person's evidence, since a mean face loses its spread."""
    cluster = training.clusters[0]
    weight, ridge = 1 / np.bincount(cluster)[cluster], RIDGE / training.scale**2
    weigh = quadratic_evidence(training.x, training.y, weight, training.classes, ridge)

    def attack(x: Floats, person: Ints) -> tuple[Ints, Ints]:
        evidence = weigh(x)
        return evidence.argmax(1), means_by(evidence, person).argmax(1)[person]

    return attack


def _by_mean_face(learn: Callable[[TrainingFaces], Guesser], training: TrainingFaces) -> Attacker:
    """Trains an attacker that guesses a person's group from the mean of their faces."""
    guess = learn(training)
    return lambda x, person: (guess(x), guess(means_by(x, person))[person])


ATTACKERS: dict[str, Callable[[TrainingFaces], Attacker]] = {
    "linear": partial(_by_mean_face, _linear),
    "mlp": partial(_by_mean_face, _mlp),
    "knn": partial(_by_mean_face, _neighbours),
    PAPER: partial(_by_mean_face, _paper_mlp),
    **{name: partial(_by_mean_face, partial(_kernel, name)) for name in KERNELS},
    QUADRATIC: _quadratic,
}
NETWORKS = frozenset(["mlp", PAPER])


def runnable(attackers: Iterable[str]) -> list[str]:
    """Leaves out the networks where JAX is not installed."""
    return [name for name in attackers if name not in NETWORKS or has_jax()]


def missing_attackers() -> tuple[Finding, ...]:
    """Warns if some attackers cannot run here."""
    return () if has_jax() else (network_attackers_left_out(),)
