"""The attackers. Each learns with balanced groups, and returns a function from vectors to guesses."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.estimates import Finding
from evenface.core.extras import has_jax
from evenface.core.vectors import by_blocks, unit
from evenface.leakage.kernels import KERNELS, kernel_ridge
from evenface.leakage.mlp import Network, train_network
from evenface.stats.folds import folds_by_person

Guesser = Callable[[Floats], Ints]
PAPER = "paper-mlp"


@dataclass(frozen=True, eq=False)
class TrainingFaces:
    """Training faces. `x` is centred and has unit variance overall; `y` is below `classes`."""

    x: Floats
    y: Ints
    person: Ints
    classes: int
    seed: int

    @cached_property
    def clusters(self) -> tuple[Ints, Ints]:
        """A code for each face's person and group, and the group of each code."""
        clusters, cluster = np.unique(
            self.person.astype(np.int64) * self.classes + self.y, return_inverse=True
        )
        return cluster, clusters % self.classes

    @cached_property
    def means(self) -> Floats:
        return means_by(self.x, self.clusters[0])


def means_by(x: Floats, code: Ints) -> Floats:
    """The mean row for each of the codes 0, 1, ..., all of which occur in `code`."""
    counts = np.bincount(code)
    sums = np.add.reduceat(x[np.argsort(code, kind="stable")], np.cumsum(counts) - counts)
    means: Floats = sums / counts[:, None].astype(x.dtype)
    return means


def _linear(training: TrainingFaces) -> Guesser:
    """Logistic regression after whitening, so that a leak in a faint direction is found too."""
    from sklearn.linear_model import LogisticRegression

    cluster, group = training.clusters
    variances, axes = np.linalg.eigh((training.x.T @ training.x).astype(np.float64) / len(training.x))
    ridge = min(1.0, len(variances) / len(group)) ** 2  # few people cannot place the faint directions
    whiten = (axes / np.sqrt(np.maximum(variances, 0) + ridge)).astype(np.float32)
    weight = 1 / (np.bincount(cluster)[cluster] * np.bincount(group)[training.y])
    model = LogisticRegression(C=100 / weight.sum(), tol=1e-3)
    model.fit(training.x @ whiten, training.y, sample_weight=weight)
    return lambda x: np.asarray(model.predict(x @ whiten))


def _neighbours(training: TrainingFaces) -> Guesser:
    """The nearest people by cosine vote, and a small group's votes count for more."""
    group = training.clusters[1]
    people, voters = unit(training.means), round(len(group) ** 0.5)
    votes = np.eye(training.classes, dtype=np.float32)[group]

    def count(block: Floats) -> Floats:
        nearest = np.argpartition(block @ people.T, -voters, axis=1)[:, -voters:]
        return np.asarray(votes[nearest].sum(axis=1))

    return lambda x: np.asarray(
        (by_blocks(count, x, training.classes) / np.maximum(votes.sum(axis=0), 1)).argmax(1)
    )


def _train(training: TrainingFaces, rows: Bools, hidden: tuple[int, ...], dropout: float) -> Network:
    steps = int(np.clip(rows.sum() // 8, 100, 400))  # 16 passes in batches of 128, within these limits
    x, y = training.x[rows], training.y[rows]
    return train_network(
        x, y, training.classes, hidden=hidden, dropout=dropout, steps=steps, seed=training.seed
    )


def _mlp(training: TrainingFaces) -> Guesser:
    """A network learns a small group's people by heart, and then seldom names that group for anyone new.
    So a sixth of the people are kept back, to shift its outputs until it names all groups equally often.
    """
    from scipy.special import softmax

    kept_back = (
        folds_by_person(np.unique(training.person, return_inverse=True)[1], training.y, 6, training.seed) == 0
    )
    sizes, shift = np.bincount(training.y[kept_back], minlength=training.classes), np.zeros(training.classes)
    if sizes.min() == 0 or (sizes == np.bincount(training.y)).any():
        kept_back[:] = False
    network = _train(training, ~kept_back, (256, 128), 0.2)
    if kept_back.any():
        logits, weight = network.logits(training.x[kept_back]), 1 / sizes[training.y[kept_back]]
        for _ in range(50):
            shift -= np.log(weight @ softmax(logits + shift, axis=1) + 1e-9)
    return lambda x: np.asarray((network.logits(x) + shift).argmax(1))


def _paper_mlp(training: TrainingFaces) -> Guesser:
    network = _train(training, np.ones(len(training.y), bool), (512, 512, 256), 0.5)
    return lambda x: np.asarray(network.logits(x).argmax(1))


def _kernel(name: str, training: TrainingFaces) -> Guesser:
    return kernel_ridge(name, training.means, training.clusters[1], training.seed)


ATTACKERS: dict[str, Callable[[TrainingFaces], Guesser]] = {
    "linear": _linear,
    "mlp": _mlp,
    "knn": _neighbours,
    PAPER: _paper_mlp,
    **{name: partial(_kernel, name) for name in KERNELS},
}
_NETWORKS = ("mlp", PAPER)


def runnable(attackers: Iterable[str]) -> list[str]:
    return [name for name in attackers if name not in _NETWORKS or has_jax()]


def missing_attackers() -> tuple[Finding, ...]:
    message = (
        "JAX is not installed, so the neural network attackers were left out: the leak may be "
        "understated, and a mitigation may seem to hide more than it does."
    )
    return () if has_jax() else (Finding("attackers-left-out", "warning", message),)
