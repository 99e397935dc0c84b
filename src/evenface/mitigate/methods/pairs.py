"""The pairs that the score methods learn from, and the adjustment that two of them share."""

from dataclasses import dataclass

import numpy as np

from evenface.core.arrays import Floats, Ints
from evenface.core.vectors import shuffled_rank
from evenface.mitigate.method import Training
from evenface.scoring.pairs import PairSampler
from evenface.scoring.similarity import Scorer
from evenface.stats.thresholds import SortedScores, threshold_for

MOST_FACES_A_PERSON = 10  # so that no one person supplies most of the pairs
_IMPOSTOR_PAIRS = 8_000_000  # at most, in all groups together, which bounds the time and memory
_LEAST_PAIRS = 10  # for a group or cluster to get a threshold of its own


@dataclass(frozen=True, eq=False)
class Scored:
    """Cosines, and the rows of their two faces."""

    score: Floats
    first: Ints
    second: Ints

    def by_label(self, label: Ints) -> tuple[Ints, Floats]:
        """Lists each pair under the labels of its faces, once if they agree. Gives labels and scores."""
        small = label.astype(np.int16)  # NumPy sorts small integers in linear time
        first, second = small.take(self.first), small.take(self.second)
        across = first != second
        return np.append(first, second[across]), np.append(self.score, self.score[across])

    def touching(self, label: Ints, labels: int) -> list[Floats]:
        """Gives, for each label, the scores of the pairs in which either face has it."""
        which, scores = self.by_label(label)
        ends = np.cumsum(np.bincount(which, minlength=labels))
        return np.split(scores.take(np.argsort(which, kind="stable")), ends[:-1])


def few_faces_each(training: Training) -> Ints:
    """Draws the rows of a few faces of each person."""
    place = shuffled_rank(training.person, np.random.default_rng(training.seed))
    return np.flatnonzero(place < MOST_FACES_A_PERSON)


def widely_spread(person: Ints, rng: np.random.Generator) -> Ints:
    """Shuffles the rows so that a face of every person comes before anyone's second, and so on."""
    return np.lexsort((rng.permutation(len(person)), shuffled_rank(person, rng)))


def _impostors_among(training: Training, rows: Ints) -> Scored:
    """Scores every impostor pair among these rows, by one matrix product."""
    x, person = training.vectors[rows], training.person[rows]
    is_pair = person[:, None] < person
    second = np.broadcast_to(rows.astype(np.int32), is_pair.shape)
    return Scored((x @ x.T)[is_pair], second.T[is_pair], second[is_pair])


def impostor_pairs(training: Training) -> list[Scored]:
    """Scores each group's impostor pairs. A large group is sampled, from as many people as it has."""
    order = widely_spread(training.person, np.random.default_rng(training.seed))
    order = order[: np.minimum(np.bincount(training.person), MOST_FACES_A_PERSON).sum()]
    most = int(np.sqrt(2 * _IMPOSTOR_PAIRS / training.groups))  # n faces make about n² / 2 pairs
    members = (order[training.group[order] == group][:most] for group in range(training.groups))
    return [_impostors_among(training, rows) for rows in members]


def genuine_pairs(training: Training) -> Scored:
    """Scores every genuine pair among a few faces of each person."""
    rows = PairSampler(few_faces_each(training), same=training.person).every()
    return Scored(Scorer.of(training.vectors).pairs(rows), rows[:, 0], rows[:, 1])


def threshold_offsets(
    parts: list[Scored], label: Ints, labels: int, fmr: float
) -> tuple[float, Floats, Ints]:
    """Gives the global threshold, how far above it each label's own is, and each label's count of pairs.

    A label with too few pairs to see the target is set at the lowest FMR that it can see, against the
    global threshold at that same FMR. One with next to none keeps the global threshold.
    """
    everyone = SortedScores.of(np.concatenate([part.score for part in parts]))
    offset, count = np.zeros(labels), np.zeros(labels, np.int64)
    by_part = [part.touching(label, labels) for part in parts]
    for value in range(labels):
        scores = np.concatenate([by_label[value] for by_label in by_part])
        count[value] = len(scores)
        if len(scores) >= _LEAST_PAIRS:
            visible = max(fmr, 1 / len(scores))
            offset[value] = threshold_for(visible, SortedScores.of(scores)) - threshold_for(visible, everyone)
    return threshold_for(fmr, everyone), offset, count


@dataclass(frozen=True, eq=False)
class MeanOffset:
    """Adjusts a score s to s − (offset of one face + offset of the other) / 2."""

    offset: Floats

    def __call__(self, scores: Floats, first: Ints, second: Ints) -> Floats:
        return scores - (self.offset[first] + self.offset[second]) / 2
