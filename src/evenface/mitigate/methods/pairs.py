"""The pairs that the score methods learn from, and the adjustment that two of them share."""

from dataclasses import dataclass

import numpy as np

from evenface.core.arrays import Floats, Ints
from evenface.core.vectors import shuffled_rank
from evenface.mitigate.method import Training
from evenface.scoring.pairs import PairSampler
from evenface.scoring.similarity import Scorer
from evenface.stats.thresholds import SortedScores, threshold_for

_FACES_A_PERSON = 10
_IMPOSTOR_PAIRS = 8_000_000


@dataclass(frozen=True, eq=False)
class Scored:
    """Cosines, and the rows of their two faces."""

    score: Floats
    first: Ints
    second: Ints

    def touching(self, label: Ints, labels: int) -> list[Floats]:
        """For each label, the scores of the pairs in which either face has it."""
        first, second = (label.astype(np.int16).take(rows) for rows in (self.first, self.second))
        across = first != second  # sorting small integers takes linear time
        which, scores = np.append(first, second[across]), np.append(self.score, self.score[across])
        ends = np.cumsum(np.bincount(which, minlength=labels))
        return np.split(scores.take(np.argsort(which, kind="stable")), ends[:-1])


def widely_spread(person: Ints, rng: np.random.Generator) -> Ints:
    """Rows in a random order that has a face of every person before anyone's second, and so on."""
    return np.lexsort((rng.permutation(len(person)), shuffled_rank(person, rng)))


def impostors_among(training: Training, rows: Ints) -> Scored:
    """All of them, from one matrix product."""
    x, person = training.vectors[rows], training.person[rows]
    first, second = np.nonzero(person[:, None] < person)
    return Scored((x @ x.T)[first, second], *(rows.astype(np.int32)[side] for side in (first, second)))


def impostor_pairs(training: Training) -> Scored:
    """Same-group pairs of different people. A large group is sampled, from as many people as it has."""
    order = widely_spread(training.person, np.random.default_rng(training.seed))
    order = order[: np.minimum(np.bincount(training.person), _FACES_A_PERSON).sum()]
    most = int(np.sqrt(2 * _IMPOSTOR_PAIRS / training.groups))
    members = (order[training.group[order] == group][:most] for group in range(training.groups))
    parts = (vars(impostors_among(training, rows)).values() for rows in members)
    return Scored(*map(np.concatenate, zip(*parts, strict=True)))


def genuine_pairs(training: Training) -> Scored:
    """Every pair among at most ten faces of each person, so that no one person dominates."""
    kept = shuffled_rank(training.person, np.random.default_rng(training.seed)) < _FACES_A_PERSON
    rows = PairSampler(np.flatnonzero(kept), same=training.person).every()
    return Scored(Scorer.of(training.vectors).pairs(rows), rows[:, 0], rows[:, 1])


def threshold_offsets(pairs: Scored, label: Ints, labels: int, fmr: float) -> tuple[float, Floats, Ints]:
    """The global threshold; how far above it each label's own is; and each label's count of pairs.

    A label with too few pairs to see the target is set at the lowest FMR that it can see, against the
    global threshold at that same FMR. One with next to none keeps the global threshold.
    """
    everyone = SortedScores.of(pairs.score)
    offset, count = np.zeros(labels), np.zeros(labels, np.int64)
    for value, scores in enumerate(pairs.touching(label, labels)):
        count[value] = len(scores)
        if len(scores) >= 10:
            seen = max(fmr, 1 / len(scores))
            offset[value] = threshold_for(seen, SortedScores.of(scores)) - threshold_for(seen, everyone)
    return threshold_for(fmr, everyone), offset, count


@dataclass(frozen=True, eq=False)
class MeanOffset:
    """s − (offset of one face + offset of the other) / 2."""

    offset: Floats

    def __call__(self, scores: Floats, first: Ints, second: Ints) -> Floats:
        return scores - (self.offset[first] + self.offset[second]) / 2
