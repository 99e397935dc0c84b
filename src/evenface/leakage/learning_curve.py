"""How the strongest attack does with fewer people to learn from, and so whether more would help it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evenface.core.arrays import Floats
from evenface.core.data import MISSING
from evenface.core.vectors import shuffled_rank
from evenface.leakage.accuracy import gain_of, leak_of
from evenface.leakage.attacks import Guesses, Split, attack_all
from evenface.leakage.kernels import KERNELS, MOST_PEOPLE
from evenface.leakage.result import Attack, CurvePoint, Leak, LearningCurve

_SHARES = (1 / 8, 1 / 4, 1 / 2)
_FEWEST = 2  # people of a group


def learning_curve(
    vectors: Floats, full: Guesses, leak: Leak, splits: Sequence[Split], seed: int
) -> LearningCurve:
    """Every point is tested on the same people. Each training set holds the smaller ones."""
    best = leak.attacks[0]
    attack = Attack(best.attacker, best.trained_on, best.averaged)
    splits = [split for split in splits if split.trained_on == attack.trained_on]
    most = MOST_PEOPLE if attack.attacker in KERNELS else len(full.person)
    stages: list[Guesses] = []
    points: list[CurvePoint] = []
    for share in (*_SHARES, 1.0):
        fewer, people = zip(*(_thinned(split, full, share, most, seed) for split in splits), strict=True)
        if points and round(np.mean(people)) == points[-1].people:
            del stages[-1], points[-1]
        guesses = replace(full, made={attack: full.made[attack]} if share == 1 else {})
        if share < 1:
            attack_all([(guesses, vectors, split) for split in fewer], [attack.attacker], seed)
        stages.append(replace(guesses, made={attack: guesses.made[attack]}))
        points.append(CurvePoint(round(np.mean(people)), leak_of(stages[-1]).accuracy))
    gain, error = gain_of(stages[-1], stages[max(len(stages) - 3, 0)])
    return LearningCurve(attack, tuple(points), still_rising=gain > error)


def _thinned(split: Split, guesses: Guesses, share: float, most: int, seed: int) -> tuple[Split, int]:
    """That share of each group's people, out of the `most` that the attacker can take; and their number."""
    rows = np.flatnonzero(split.train & (guesses.target.codes != MISSING))
    people, first = np.unique(guesses.person[rows], return_index=True)
    group = guesses.target.codes[rows[first]]
    wanted = np.maximum(np.bincount(group) * share * min(most / max(len(people), 1), 1), _FEWEST)
    kept = people[shuffled_rank(group, np.random.default_rng(seed)) < wanted[group]]
    return replace(split, train=split.train & np.isin(guesses.person, kept)), min(len(kept), most)
