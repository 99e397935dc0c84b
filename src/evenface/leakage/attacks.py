"""Trains attackers on some people, and records their guesses about others."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.cached import cached_property
from evenface.core.data import MISSING, Labels
from evenface.core.parallel import fitting, thread_map
from evenface.core.vectors import unit
from evenface.leakage.attackers import ATTACKERS, NETWORKS, PAPER, TrainingFaces, runnable
from evenface.leakage.result import Attack, TrainedOn
from evenface.mitigate.kernels import KERNELS, whitening
from evenface.read.codes import look_up

_MOST_JOBS_AT_ONCE = 8  # each holds several copies of its faces in memory


@dataclass(frozen=True, eq=False)
class Split:
    """Marks faces to learn from and faces to guess, of different people. Some attackers may sit it out."""

    train: Bools
    test: Bools
    trained_on: TrainedOn
    leaves_out: frozenset[str] = frozenset()


def cross_validation(fold: Ints, among: Bools) -> list[Split]:
    """Makes a split for each fold, in which attackers learn from the other folds."""
    return [Split(among & (fold != k), among & (fold == k), "new") for k in np.unique(fold[among])]


def with_fitted(splits: Sequence[Split], fitted: Bools) -> list[Split]:
    """Adds the same tests for attackers who have the people that a mitigation was fitted on.

    Every attacker learns from those people alone, but for the paper's network, which costs more than all the
    others together. Only the kernel attackers, which are cheap, also learn from both kinds of people.
    """
    if not fitted.any():
        return list(splits)
    tested = np.logical_or.reduce([split.test for split in splits])
    costly = frozenset(ATTACKERS.keys() - KERNELS)
    both = [Split(split.train | fitted, split.test, "both", costly) for split in splits]
    return [*splits, Split(fitted, tested, "fitted", frozenset([PAPER])), *both]


class SplitFaces:
    """Holds the faces of one split as attackers see them. Attributes that label the same faces share it."""

    def __init__(self, vectors: Floats, train: Bools, test: Bools) -> None:
        centred = vectors[train]
        centre = centred.mean(0)
        centred -= centre
        self.scale = max(float(np.linalg.norm(centred)) / centred.size**0.5, 1e-9)
        centred /= self.scale
        self.plain = centred, (vectors[test] - centre) / self.scale

    @cached_property
    def whitened(self) -> tuple[Floats, Floats]:
        """Gives the faces to learn from and those to guess, for the kernel attackers."""
        train_x, test_x = self.plain
        whiten = whitening(train_x)
        return unit(train_x @ whiten), unit(test_x @ whiten)


@dataclass(frozen=True, eq=False)
class Guesses:
    """Holds each attack's guess at `target` for each face, or MISSING where it has made none."""

    target: Labels
    person: Ints
    made: dict[Attack, Ints] = field(default_factory=dict)

    def labelled(self, split: Split) -> Split:
        """Narrows a split to the faces whose group is known."""
        known = self.target.codes != MISSING
        return replace(split, train=split.train & known, test=split.test & known)

    def of_split(
        self, faces: SplitFaces, split: Split, attackers: Iterable[str], seed: int
    ) -> dict[Attack, Ints]:
        """Trains each attacker on one split's faces, and gives its guesses at the others."""
        guesses: dict[Attack, Ints] = {}
        y, classes = self.target.codes[split.train], len(self.target.names)
        test_person = np.unique(self.person[split.test], return_inverse=True)[1]
        names = runnable(name for name in attackers if name not in split.leaves_out)
        training = TrainingFaces(faces.plain[0], y, self.person[split.train], classes, seed, faces.scale)
        for_others = for_kernels = training, faces.plain[1]
        if any(name in KERNELS for name in names):
            for_kernels = replace(training, x=faces.whitened[0]), faces.whitened[1]
        for name in names:
            seen, stolen = for_kernels if name in KERNELS else for_others
            single, averaged = ATTACKERS[name](seen)(stolen, test_person)
            guesses[Attack(name, split.trained_on, averaged=False)] = single
            guesses[Attack(name, split.trained_on, averaged=True)] = averaged
        return guesses

    def add(self, split: Split, guesses: Mapping[Attack, Ints]) -> None:
        """Records the guesses that `of_split` gave."""
        for attack, guess in guesses.items():
            row = self.made.setdefault(attack, np.full(len(self.person), MISSING, np.int32))
            row[split.test] = guess

    def follows_from(self, finer: "Guesses") -> bool:
        """Says whether the same faces are labelled in both, and each `finer` group lies in one of ours."""
        return bool((look_up(self._group_of(finer), finer.target.codes) == self.target.codes).all())

    def add_networks_of(self, finer: "Guesses") -> None:
        """Records what the networks' guesses at a `finer` attribute say of this one."""
        group_of = self._group_of(finer)
        for attack, row in finer.made.items():
            if attack.attacker in NETWORKS:
                self.made[attack] = look_up(group_of, row)

    def _group_of(self, finer: "Guesses") -> Ints:
        """Gives our group for each `finer` one."""
        known = finer.target.codes != MISSING
        group_of = np.full(len(finer.target.names), MISSING, np.int32)
        group_of[finer.target.codes[known]] = self.target.codes[known]
        return group_of

    def tested(self) -> Bools:
        """Marks the faces that some attack has guessed."""
        return np.asarray(np.any([row != MISSING for row in self.made.values()], axis=0))

    def complete(self) -> Sequence[Attack]:
        """Lists the attacks that guessed every tested face. Others lacked training people in some split."""
        tested = self.tested()
        return [attack for attack, row in self.made.items() if (row[tested] != MISSING).all()]


@fitting()
def attack_all(
    jobs: Sequence[tuple[Guesses, Floats, Split]],
    attackers: Iterable[str],
    seed: int,
    advance: Callable[[float], None] = lambda _amount: None,
) -> None:
    """Runs the jobs side by side. Each attacks one split of its vectors, and adds to its guesses."""

    by_faces: dict[Hashable, list[tuple[Guesses, Floats, Split]]] = {}
    for guesses, vectors, whole in jobs:
        split = guesses.labelled(whole)
        if len(np.unique(guesses.target.codes[split.train])) < 2 or not split.test.any():
            advance(1)
            continue
        key = id(vectors), split.train.tobytes(), split.test.tobytes(), split.leaves_out
        by_faces.setdefault(key, []).append((guesses, vectors, split))

    def run(alike: list[tuple[Guesses, Floats, Split]]) -> list[tuple[Guesses, Split, dict[Attack, Ints]]]:
        _, vectors, first = alike[0]
        faces = SplitFaces(vectors, first.train, first.test)
        found = [(each, split, each.of_split(faces, split, attackers, seed)) for each, _, split in alike]
        advance(len(alike))
        return found

    for guesses, split, found in chain(*thread_map(run, by_faces.values(), _MOST_JOBS_AT_ONCE)):
        guesses.add(split, found)
