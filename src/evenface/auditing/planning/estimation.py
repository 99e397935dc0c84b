"""A pilot's dependence between trials. Where it shows little, a group's leans on all groups', and theirs
on BFW's; that at the threshold leans on that at a looser one, where errors are many."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from evenface.auditing.planning.cohorts import Cohort, Kind, face_shares
from evenface.auditing.planning.dependence import (
    BFW,
    LOOSE,
    MOST_LATENT,
    Clustering,
    Likeness,
    latent_of,
    likeness_from,
)
from evenface.core.arrays import Floats
from evenface.metrics.error_kind import ErrorKind
from evenface.metrics.error_rates import ErrorRates, Point
from evenface.stats.intervals import error_correlation, ratio

# The evidence that counts for as much as BFW's figure, and as the other groups' or the looser threshold's.
_AGAINST_BFW, _AGAINST_OWN = 5.0, 20.0
_FEWEST_PAIRS = 200  # of trials that share a face, and that do not, to tell the face from the person


def own_subsets(rates: ErrorRates) -> slice:
    """The groups, or overall where there are none."""
    return slice(1, None) if rates.groups else slice(1)


def faces_giving(genuine_pairs: ArrayLike) -> Floats:
    return np.asarray((1 + np.sqrt(1 + 8 * np.asarray(genuine_pairs))) / 2)


def clustering_of(
    kind: Kind, rates: ErrorRates, point: Point, cohorts: Sequence[Cohort] | None, *, references: bool
) -> tuple[Clustering, bool]:
    """By group; and whether it is mostly BFW's."""
    errors, bfw = rates.impostors if kind == "fmr" else rates.genuine, BFW[kind]
    if cohorts is None or not errors.trials[0]:
        return bfw, True
    own, pairs = own_subsets(rates), errors.pairs
    loose_at = errors.by_group_pair(np.array([errors._reference(each) for each in errors.subset_scores]))
    part = float(bfw.loose.person / (bfw.loose.person + bfw.loose.face))
    if kind == "fmr":
        shares = face_shares(float(np.mean([each.mean_faces for each in cohorts])), references=references)
    else:
        share, measured_part = _faces_part(rates, loose_at, references=references)
        shares, part = (0.0, share), part if measured_part is None else measured_part

    measured = point.fmr if kind == "fmr" else point.fnmr if errors.unscored[0] == 0 else point.rejection
    rate = np.clip(np.nan_to_num(measured.intervals.value[own]), 1e-9, 1 - 1e-9)
    loose_rate = np.full(len(rate), LOOSE[kind])
    seen_loose, seen = (
        np.minimum(np.array(errors.estimator.dependence(pairs.known_errors(at)))[:, own], MOST_LATENT)
        for at in (loose_at, np.full(len(loose_at), point.threshold))
    )
    correlations = bfw.loose.both(LOOSE[kind], shares[0]), bfw.loose.one(LOOSE[kind], shares[1])
    prior = latent_of(LOOSE[kind], correlations)[:, None]
    evidence = _evidence(errors, own, loose_rate, prior)
    loose = _leaning(seen_loose, evidence, prior, _AGAINST_BFW)
    strict = _leaning(seen, _evidence(errors, own, rate, loose), loose, _AGAINST_OWN)
    likenesses = (
        Likeness(
            *np.array([likeness_from(r, each, shares, part) for r, each in zip(at, latents.T, strict=True)]).T
        )
        for at, latents in ((loose_rate, loose), (rate, strict))
    )
    return Clustering(*likenesses), bool(evidence[kind != "fmr" :].sum(axis=1).min() < _AGAINST_BFW)


def _evidence(errors: ErrorKind, own: slice, rate: Floats, latents: Floats) -> Floats:
    """For sharing both people and one, by group: how many people, errors or coinciding errors show it."""
    design, rarer = errors.estimator.design, np.minimum(rate, 1 - rate)
    sharing = np.array([design.sharing_both[own], design.sharing_one[own]]) / 2
    coinciding = sharing * rarer * (rarer + error_correlation(rate, latents) * (1 - rarer))
    people = errors.estimator.people[own]
    return np.asarray(np.minimum(coinciding, np.minimum(people, rarer * design.trials[own] / 2)))


def _leaning(seen: Floats, evidence: Floats, prior: Floats, against: float) -> Floats:
    gap = seen - prior
    shared = (evidence * gap).sum(axis=1, keepdims=True) / (evidence.sum(axis=1, keepdims=True) + against)
    own = (gap - shared) * evidence / (evidence + _AGAINST_OWN)
    return np.asarray(np.clip(prior + shared + own, 0, MOST_LATENT))


def _faces_part(rates: ErrorRates, thresholds: Floats, *, references: bool) -> tuple[float, float | None]:
    """Of two genuine pairs of one person: the chance that they share a face; and, if it can be told, the
    person's part of the correlation that they then have. People weigh as in the gate's own estimate."""
    genuine = rates.trials.genuine
    pairs, group_pair = genuine.indexed.pairs, genuine.indexed.index.group_pair
    assert pairs.person is not None
    counted = rates.genuine.member[0][group_pair] & ~np.isnan(genuine.scores)
    rows, wrong = genuine.indexed.chosen[counted], (genuine.scores < thresholds[group_pair])[counted]
    person = pairs.person.codes[rows, 0]
    trials = np.bincount(person)
    weight = (trials + trials.sum() / np.count_nonzero(trials)) ** -2.0
    sharing = weight @ (trials * (trials - 1.0))
    faces = pairs.face_rows if pairs.face is None else pairs.face.codes
    if references or not sharing:
        return 1.0, None
    if faces is None:
        on_a_face = np.minimum(4 / (faces_giving(trials) + 1), 1)
        return float(weight @ (trials * (trials - 1) * on_a_face) / sharing), None
    step = int(faces.max()) + 2
    keys, face = np.unique(person[:, None].astype(np.int64) * step + faces[rows] + 1, return_inverse=True)

    def products(values: Floats, weight: Floats) -> Floats:
        """Summed over every two pairs of a person: those that share a face, and the rest."""
        squares = weight[person] @ values**2
        on_faces = weight[keys // step] @ np.bincount(face.ravel(), np.repeat(values, 2)) ** 2 - 2 * squares
        return np.array([on_faces, weight @ np.bincount(person, values) ** 2 - squares - on_faces])

    ones, rate = np.ones(len(rows)), float(np.average(wrong, weights=weight[person] * trials[person]))
    share = float(min(products(ones, weight)[0] / sharing, 1))
    if products(ones, np.ones(len(trials))).min() < 2 * _FEWEST_PAIRS or not 0 < rate < 1:
        return share, None
    together, apart = latent_of(
        rate, products(wrong - rate, weight) / products(ones, weight) / (rate * (1 - rate))
    )
    return share, min(float(ratio(apart, together, 1.0)), 1.0)
