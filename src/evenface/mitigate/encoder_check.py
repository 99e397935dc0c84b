"""Tells whether vectors are from another encoder than the one that a mitigation was fitted for.

Every encoder spreads its vectors more in some directions than in others, and a method's tensors keep a trace
of those directions. Another encoder's are unrelated to them. But the directions depend on the photos too, so
other people's vectors may follow a faint trace hardly better than chance does. Those are only doubted.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from evenface.core.arrays import Bools, Floats
from evenface.core.cached import cached_property
from evenface.core.vectors import unit, unit_rows

Verdict = Literal["accepted", "doubted", "foreign"]

# The constants were chosen on BFW, LFW and FairFace, with SFace and FaceNet.
_SAMPLE = 1500  # rows that are looked at
_REPEAT = 0.4  # a cosine, about the sample's mean, from which a face adds nothing to an earlier one
# The faces, less repeats, that show an encoder's directions: few where it is as narrow as FaceNet, and many
# where it is as even as SFace. Fewer can look like any encoder's.
_LEAST_FACES_NARROW, _LEAST_FACES_EVEN = 40, 250
# With fewer faces than this, or fewer people fitted on, less resemblance is asked of an even encoder.
_AMPLE_FACES, _AMPLE_PEOPLE = 800, 400
_LEAST_PEOPLE = 100  # fitted on: the directions of fewer are mostly their own
_LEAST_DIMENSIONS = 64  # in fewer, no agreement stands out from chance
_ALIKE = 3.0  # a resemblance that one unrelated encoder in 700 reaches
_PLAIN = 7.0  # the agreement of two halves of a sample that has directions of its own
_OFF_CENTRE = 4  # times the squared length that chance gives the mean of so many people
# A trace without the groups' own spreads is faint, and this share of the resemblance is asked of it. If its
# mean has a squared length over `_ONE_KIND`, it is of faces mostly of one kind, and tells nothing for sure of
# vectors that fill more than one in `_VERY_EVEN` of their dimensions.
_FAINT, _ONE_KIND, _VERY_EVEN = 2 / 3, 0.07, 1.6
_DISTINCT = 0.02  # the share of a unit matrix that others must leave unexplained, for it to add evidence
_MOST_SPREADS = 12  # each takes a matrix of the dimension squared
_NARROW = 2  # vectors are narrow if they fill under one in so many of their dimensions
_ERASED = 0.25  # the upper quartile of readings whose deviation was 1, where that quartile is over 1
_LEAST_READINGS = 30  # for that quartile
_LEAST_IN_SPAN = 2  # times the share of a vector that chance puts in a narrow span


@dataclass(frozen=True, eq=False)
class EncoderTrace:
    """What a method's tensors show of the unit vectors that it was fitted on.

    The rows of each matrix in `spreads` are directions in which they spread more than in others, the longer
    the more. The rows of `span`, if it is known, are orthonormal, and the vectors hardly leave them.
    `group_spreads` are those of each group, where the method models them.
    A map that keeps the encoder's coordinates has columns `erased`, along which they had a variance near 1.
    """

    mean: Floats
    spreads: tuple[Floats, ...]
    span: Floats | None = None
    erased: Floats | None = None
    group_spreads: tuple[Floats, ...] = ()

    @cached_property
    def patterns(self) -> Floats:
        """Orthonormal rows that span the spreads' uneven parts, so that each is evidence of its own."""
        parts = np.stack([_uneven_part(rows) for rows in (self.spreads + self.group_spreads)[:_MOST_SPREADS]])
        variance, axes = np.linalg.eigh(parts @ parts.T)
        distinct = variance > _DISTINCT
        return np.asarray((axes[:, distinct] / np.sqrt(variance[distinct])).T @ parts)


def trace_of_sample(vectors: Floats) -> EncoderTrace:
    """Gives the trace of some of the fitted faces, or of their clusters' centres."""
    return EncoderTrace(vectors.mean(axis=0), (vectors[:_SAMPLE],))


def sample_of(vectors: Floats) -> Floats:
    """Gives evenly spaced rows of those that have a face, normalised."""
    found = np.flatnonzero(~np.isnan(vectors[:, 0]))
    return unit_rows(vectors[found[np.linspace(0, len(found) - 1, min(len(found), _SAMPLE), dtype=int)]])


def judge_encoder(vectors: Floats, trace: EncoderTrace, people: int) -> Verdict:
    """Says whether the vectors are of the encoder that left this trace of so many `people`.

    Where there is too little to tell by, they are accepted.
    """
    sample = sample_of(vectors)
    if not len(sample):
        return "accepted"
    x = _without_repeats(sample)
    if _are_erased(x, trace):
        return "foreign"
    if people < _LEAST_PEOPLE or x.shape[1] < _LEAST_DIMENSIONS:
        return "accepted"
    if _leaves_span(sample, trace.span, people):
        return "foreign"
    least = _least_resemblance(x, trace, people)
    if least is None or (resemblance := _resemblance(x, trace)) >= _ALIKE:
        return "accepted"
    # An encoder that favours no direction resembles nothing, not even itself.
    if people * float(trace.mean @ trace.mean) <= _OFF_CENTRE:
        first, second = np.array_split(x, 2)
        if _agreements(first, _uneven_part(second)[None])[0] <= _PLAIN:
            return "accepted"
    return "foreign" if resemblance < least else "doubted"


def _least_resemblance(x: Floats, trace: EncoderTrace, people: int) -> float | None:
    """Gives the resemblance that any so many rows of the encoder's own would reach, or None for too few."""
    faces, dimension = x.shape
    if faces < _LEAST_FACES_NARROW:
        return None
    # Vectors that fill k dimensions have a mean squared cosine of 1/k about their mean.
    centred = unit(x - x.mean(axis=0))
    squared_cosine = (((centred @ centred.T) ** 2).sum() - faces) / (faces * (faces - 1))
    if squared_cosine > _NARROW / dimension:
        return _ALIKE
    # Even vectors that crowd together are one person's, who may be unlike anyone.
    if faces < _LEAST_FACES_EVEN or (x.mean(axis=0) ** 2).sum() > _REPEAT:
        return None
    least = _ALIKE * min(1, faces / _AMPLE_FACES) * min(1, people / _AMPLE_PEOPLE)
    if trace.group_spreads:
        return least
    if trace.mean @ trace.mean > _ONE_KIND and squared_cosine < _VERY_EVEN / dimension:
        return -np.inf
    return _FAINT * least


def _resemblance(x: Floats, trace: EncoderTrace) -> float:
    """Measures how far the rows' mean and spread are from being unrelated to a trace, as a normal deviate.

    Agreement of either sign counts: one group's faces avoid the directions that another's favour.
    """
    from scipy.special import chdtrc, ndtri

    # The root of the rows' scatter keeps a few crowded directions from drowning the rest.
    variance, axes = np.linalg.eigh(x.T @ x)
    root = (axes * np.maximum(variance, 0) ** 0.25).T
    of_spreads = _agreements(root, trace.patterns)
    of_mean = np.prod(unit(np.stack([x.mean(axis=0), trace.mean])), axis=0).sum() * np.sqrt(x.shape[1])
    return -float(ndtri(chdtrc(len(of_spreads) + 1, of_spreads @ of_spreads + of_mean**2)))


def _are_erased(x: Floats, trace: EncoderTrace) -> bool:
    """Whether the rows hardly vary where the method erases, as its own output does."""
    if trace.erased is None or len(x) * trace.erased.shape[1] < _LEAST_READINGS:
        return False
    return bool(np.quantile(np.abs((x - trace.mean) @ trace.erased), 0.75) < _ERASED)


def _leaves_span(x: Floats, span: Floats | None, people: int) -> bool:
    """Whether most rows lie outside a span that is very narrow, and is so not merely for want of people."""
    if span is None or len(span) > min(x.shape[1], people) / (2 * _NARROW):
        return False
    return bool(np.median(((x @ span.T) ** 2).sum(axis=1)) < _LEAST_IN_SPAN * len(span) / x.shape[1])


def _without_repeats(x: Floats) -> Floats:
    """Drops each row that is much like an earlier one that is kept, as one person's faces are."""
    centred = unit(x - x.mean(axis=0))
    return np.asarray(x[first_of_each(centred @ centred.T > _REPEAT) & centred.any(axis=1)])


def first_of_each(alike: Bools) -> Bools:
    """Marks each row that is not `alike` an earlier one that is marked."""
    kept = np.ones(len(alike), bool)
    for row in range(len(alike)):
        if kept[row]:
            kept[row + 1 :] &= ~alike[row, row + 1 :]
    return kept


def _agreements(rows: Floats, patterns: Floats) -> Floats:
    """Correlates the uneven part of the rows' scatter with each pattern.

    Each is in units of the standard deviation that it would have if the rows were rotated at random.
    """
    size = rows.shape[1]
    return np.asarray(patterns @ _uneven_part(rows) * np.sqrt(size * (size + 1) / 2), np.float64)


def _uneven_part(rows: Floats) -> Floats:
    """Gives the rows' scatter less its mean eigenvalue, flattened and scaled to length 1."""
    scatter, size = (rows.T @ rows).astype(np.float64), rows.shape[1]
    scatter[np.diag_indices(size)] -= np.trace(scatter) / size
    return unit(scatter.reshape(1, -1)).ravel().astype(np.float32)
