"""Train attackers on some people, and record their guesses about others."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from evenface.core.arrays import Bools, Floats, Ints
from evenface.core.data import MISSING, Labels
from evenface.core.parallel import fitting, thread_map
from evenface.core.vectors import unit
from evenface.leakage.attackers import ATTACKERS, TrainingFaces, means_by, runnable
from evenface.leakage.kernels import KERNELS, whitening
from evenface.leakage.result import Attack, TrainedOn

_AT_ONCE = 8  # jobs, each with several copies of its faces


@dataclass(frozen=True, eq=False)
class Split:
    """Faces to learn from and faces to guess, of different people."""

    train: Bools
    test: Bools
    trained_on: TrainedOn
    leaves_out: frozenset[str] = frozenset()  # attackers


def cross_validation(fold: Ints, among: Bools) -> list[Split]:
    return [Split(among & (fold != k), among & (fold == k), "new") for k in np.unique(fold[among])]


def with_fitted(splits: Sequence[Split], fitted: Bools) -> list[Split]:
    """The same tests for attackers who have the people that a mitigation was fitted on, alone or as well.

    Only the kernel attackers, which are cheap, learn from both kinds of people.
    """
    if not fitted.any():
        return list(splits)
    tested = np.logical_or.reduce([split.test for split in splits])
    both = (
        Split(split.train | fitted, split.test, "both", frozenset(ATTACKERS.keys() - KERNELS))
        for split in splits
    )
    return [*splits, Split(fitted, tested, "fitted"), *both]


@dataclass(frozen=True, eq=False)
class Guesses:
    """Each attack's guess at `target` for each face; MISSING where it has made none."""

    target: Labels
    person: Ints
    made: dict[Attack, Ints] = field(default_factory=dict)

    def of_split(
        self, vectors: Floats, split: Split, attackers: Iterable[str], seed: int
    ) -> dict[Attack, Ints]:
        """The guesses of attackers who learn from one split of these unit vectors, for its tested faces."""
        guesses: dict[Attack, Ints] = {}
        known = self.target.codes != MISSING
        train, test = split.train & known, split.test & known
        y = self.target.codes[train]
        if len(np.unique(y)) < 2 or not test.any():
            return guesses
        centre = vectors[train].mean(0)
        x = vectors[train] - centre
        scale = max(float(x.std()), 1e-9)
        owner = np.unique(self.person[test], return_inverse=True)[1]

        def version(seen: Floats, single: Floats) -> tuple[TrainingFaces, Floats, Floats]:
            training = TrainingFaces(seen, y, self.person[train], len(self.target.names), seed)
            return training, single, means_by(single, owner)

        plain = x / scale, (vectors[test] - centre) / scale
        versions = {False: version(*plain)}
        for name in runnable(name for name in attackers if name not in split.leaves_out):
            if (whitened := name in KERNELS) not in versions:
                white = whitening(plain[0])
                versions[True] = version(*(unit(each @ white) for each in plain))
            training, single, averaged = versions[whitened]
            guess = ATTACKERS[name](training)
            guesses[Attack(name, split.trained_on, averaged=False)] = guess(single)
            guesses[Attack(name, split.trained_on, averaged=True)] = guess(averaged)[owner]
        return guesses

    def add(self, split: Split, guesses: Mapping[Attack, Ints]) -> None:
        for attack, guess in guesses.items():
            row = self.made.setdefault(attack, np.full(len(self.person), MISSING, np.int32))
            row[split.test & (self.target.codes != MISSING)] = guess

    def tested(self) -> Bools:
        return np.asarray(np.any([row != MISSING for row in self.made.values()], axis=0))

    def complete(self) -> Sequence[Attack]:
        """The attacks that guessed every tested face. Others lacked training people in some split."""
        tested = self.tested()
        return [attack for attack, row in self.made.items() if (row[tested] != MISSING).all()]


@fitting()
def attack_all(
    jobs: Sequence[tuple[Guesses, Floats, Split]],
    attackers: Iterable[str],
    seed: int,
    advance: Callable[[float], None] = lambda _amount: None,
) -> None:
    """Each job adds to its guesses those from one split of its vectors. They run side by side."""

    def run(job: tuple[Guesses, Floats, Split]) -> dict[Attack, Ints]:
        found = job[0].of_split(*job[1:], attackers, seed)
        advance(1)
        return found

    for (guesses, _, split), found in zip(jobs, thread_map(run, jobs, _AT_ONCE), strict=True):
        guesses.add(split, found)
