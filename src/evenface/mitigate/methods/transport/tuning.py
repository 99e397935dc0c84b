"""The transport map's two settings, read from fitting people whom a trial map has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evenface.core.arrays import Bools, Floats
from evenface.core.parallel import thread_map
from evenface.core.vectors import unit
from evenface.mitigate.method import Tensors, Training
from evenface.mitigate.methods.classifier import locate
from evenface.mitigate.methods.pairs import genuine_pairs
from evenface.mitigate.methods.transport.groups import GroupModel, fit_groups
from evenface.mitigate.methods.transport.mapping import build_map, move
from evenface.mitigate.methods.validation import FOLDS, held_out_folds, impostor_scores, smooth_fnmr

_DROPS = (0.0, 0.08, 0.16)  # where the cost is measured
_MOST_DROP = 0.12  # a few hundred genuine pairs can make dropping look cheaper than it is
_BUDGET = (0.004, 0.01)  # of smooth_fnmr: from 2,500 people up, and up to 400
_GAIN_SPENT = 0.004  # what the map gains depends on the mix of groups, so little of it is counted on
_LEAST_GENUINE = 30
_TAIL = 0.05


@dataclass(frozen=True, eq=False)
class ValidationFold:
    """The groups as four fifths of the people show them, and the faces of the other fifth."""

    model: GroupModel
    seen: Training
    unseen: Training
    held: Bools

    def mapped(self, tensors: Tensors) -> Training:
        return replace(self.unseen, vectors=unit(move(tensors, self.unseen.vectors)))

    def map_with(self, drop: float) -> Tensors:
        return build_map(self.model, self.seen, drop)

    def dropping(self, drop: float) -> Training:
        return self.mapped(self.map_with(drop))


def validation_folds(training: Training) -> list[ValidationFold]:
    """Five folds by person; on few faces, several deals of them, since only pairs inside a fold count."""
    most = 8 if training.budget is None else 3  # a budget tries more settings on each

    def fold(held: Bools) -> ValidationFold:
        seen = training.take(~held)
        return ValidationFold(fit_groups(seen), seen, training.take(held), held)

    return thread_map(fold, held_out_folds(training, int(np.clip(10_000 // len(training.person), 1, most))))


def affordable_drop(unmitigated: Training, tried: Sequence[ValidationFold]) -> float:
    """The share of the dimensions that can be dropped for a small rise in FNMR over no mitigation.

    Few people teach the map little, which leaves more to be hidden by dropping: they get a larger budget.
    With too few genuine pairs to measure the cost, nothing is dropped.
    """
    if len(genuine_pairs(unmitigated).score) < _LEAST_GENUINE:
        return 0.0
    tried = tried[: 3 * FOLDS]
    before = smooth_fnmr([unmitigated.take(trial.held) for trial in tried])
    after = [smooth_fnmr(thread_map(partial(ValidationFold.dropping, drop=drop), tried)) for drop in _DROPS]
    budget = np.clip(0.2 / np.sqrt(unmitigated.person.max() + 1), *_BUDGET)
    limit = min(before, after[0] + _GAIN_SPENT) + budget
    rising = np.maximum.accumulate(after) + 1e-9 * np.arange(len(after))
    return min(round(float(np.interp(limit, rising, _DROPS)), 3), _MOST_DROP)


def even_lifts(training: Training, tried: Sequence[ValidationFold], maps: Sequence[Tensors]) -> Floats:
    """How much to add to each group's impostor scores, so that their upper tails agree.

    They should agree for the groups and for each value of each attribute, so this is a ridge regression:
    each such set of faces gives one equation, weighed by how well its tail is known.
    """
    sets = [level == value for level in training.levels.T for value in np.unique(level)]
    members = np.unique(np.concatenate([sets, np.eye(training.groups, dtype=bool)]), axis=0)
    scores: list[list[Floats]] = [[] for _ in members]
    shares = np.zeros(members.shape)
    for trial, tensors in zip(tried, maps, strict=True):
        after, chance = trial.mapped(tensors), locate(tensors, trial.unseen.vectors)[0]
        for index, member in enumerate(members):
            rows = np.flatnonzero(member[after.group])
            scores[index].append(impostor_scores(after, rows))
            shares[index] += chance[rows].sum(axis=0)

    pooled = [np.sort(np.concatenate(parts)) for parts in scores]
    known = np.array([len(part) * _TAIL >= 5 for part in pooled])
    if known.sum() < 2:
        return np.zeros(training.groups)
    pooled = [part for part, enough in zip(pooled, known, strict=True) if enough]
    tail = np.array([part[-int(len(part) * _TAIL) :].mean() for part in pooled])
    people = np.array([len(np.unique(training.person[member[training.group]])) for member in members[known]])
    pairs = np.array([len(part) for part in pooled])
    precision = 1 / (6 / pairs + 0.2 / people + 0.02**2)  # in units of the impostors' variance
    design = np.c_[shares[known] / shares[known].sum(axis=1, keepdims=True), np.ones(len(tail))]
    ridge = np.diag([1 / 0.2**2] * training.groups + [0])
    lift: Floats = np.linalg.solve((design.T * precision) @ design + ridge, (design.T * precision) @ -tail)
    return lift[:-1]
