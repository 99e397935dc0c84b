"""Computes the paper's confusion matrix, and its Table IV of precision, recall and F1."""

import numpy as np

from evenface.core.arrays import Floats
from evenface.core.estimates import Estimate
from evenface.leakage.accuracy import DEPENDENCE, TAIL, clusters_of
from evenface.leakage.attackers import PAPER, means_by
from evenface.leakage.attacks import Guesses
from evenface.leakage.result import Attack, Confusion, Recognition

_DRAWS = 1000  # of the whole matrix, which leaves 25 in each tail


def confusion_of(guesses: Guesses, seed: int) -> Confusion:
    """Measures how often each group is taken for each other, by the paper's attacker if it was trained.

    Limits come from Dirichlet draws of each row, in which a person is at most one observation.
    """
    clusters, names = clusters_of(guesses), guesses.target.names
    attacker = PAPER if Attack(PAPER, "new", averaged=False) in guesses.made else "linear"
    guessed = guesses.made[Attack(attacker, "new", averaged=False)][clusters.tested]
    identity = np.eye(len(names))
    shares = means_by(means_by(identity[guessed], clusters.of_face), clusters.group)

    # Jeffreys' prior on being right: half a right guess, and half a wrong one shared among the other groups.
    prior = (identity + (1 - identity) / (len(names) - 1)) / 2
    counts = shares * clusters.sizes[:, None] / DEPENDENCE + prior
    rng = np.random.default_rng(seed)
    drawn = np.stack([_figures(np.stack([rng.dirichlet(row) for row in counts])) for _ in range(_DRAWS)])
    values = _figures(shares)
    lows, highs = np.quantile(drawn, [TAIL, 1 - TAIL], axis=0)

    def recognition(row: int, has_precision: bool) -> Recognition:
        precision, recall, f1 = (
            Estimate(float(value), float(min(value, low)), float(max(value, high)))
            for value, low, high in zip(values[row], lows[row], highs[row], strict=True)
        )
        if not has_precision:
            precision = Estimate(None, None, None, "the attacker never guessed some group")
        return Recognition(precision, recall, f1)

    ever_guessed = shares.sum(0) > 0
    return Confusion(
        shares={a: dict(zip(names, row, strict=True)) for a, row in zip(names, shares.tolist(), strict=True)},
        groups={name: recognition(row, ever_guessed[row]) for row, name in enumerate(names)},
        mean=recognition(len(names), bool(ever_guessed.all())),
        attacker=attacker,
    )


def _figures(shares: Floats) -> Floats:
    """Gives a row of precision, recall and F1 for each group, and a last row of their means."""
    recall, claimed = np.diag(shares), shares.sum(0)
    precision = recall / np.maximum(claimed, 1e-300)
    f1 = 2 * recall / (1 + claimed)  # since each row of `shares` sums to 1
    rows = np.stack([precision, recall, f1], axis=1)
    return np.vstack([rows, rows.mean(0)])
