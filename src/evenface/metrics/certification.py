"""The loosest threshold at which an FMR is shown, and how much more data would show one.

A threshold fitted to an FMR cannot show it. Each group uses its own one-sided 95% bound, since the claim is
true only if it is for each. Steps run from strict to loose and stop at the first that fails, so trying many
costs no confidence.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from evenface.core.arrays import Floats, Ints
from evenface.core.estimates import Finding
from evenface.metrics.error_kind import ErrorKind
from evenface.metrics.error_rates import ErrorRates
from evenface.metrics.results import Certificate
from evenface.metrics.support import about
from evenface.stats.clustered import assumed_effect
from evenface.stats.intervals import ONE_SIDED, Dependence, Design, clustered_intervals
from evenface.stats.rates import finite
from evenface.stats.thresholds import threshold_for

_STEPS = 20
_LEVEL = np.array([ONE_SIDED])
_MOST_PASSES = 2  # over all pairs, where the thresholds are too loose for their errors to be listed
_AIM = 0.25  # of the limit: the true FMR at which the test that is needed would show it


@dataclass(frozen=True)
class Certified:
    """Where no threshold keeps the bounds within `fmr`, `threshold` is the one fitted to it."""

    fmr: float
    threshold: float
    certificate: Certificate

    def withheld(self, reason: str) -> "Certified":
        """For a reason that more data would not mend."""
        own = self.certificate
        return replace(self, certificate=Certificate(False, reason, None, own.overall, own.groups))

    def findings(self, system: str) -> Iterator[Finding]:
        own = self.certificate
        if own.shown:
            return
        message = f"No threshold of {system} is shown to keep FMR within {self.fmr:g}: {own.reason}"
        message += f" ({own.binding_group})." if own.binding_group else "."
        if own.impostor_pairs_needed:
            people = (
                f", from about {own.people_needed:,} people paired as these are" if own.people_needed else ""
            )
            message += f" To show it would take about {own.impostor_pairs_needed:,} impostor pairs{people}."
            message += " More pairs of the same people may do: ask `evenface plan`."
        yield Finding("not-certified", "warning", message)


def certify(error_rates: ErrorRates, fmr: float, *, in_every_group: bool = True) -> Certified:
    kind, genuine = error_rates.impostors, error_rates.genuine.subset_scores[0]
    groups = error_rates.groups if in_every_group else ()
    subsets = np.arange(bool(groups), len(groups) + 1)
    if groups and (kind.member[0] & ~kind.member[1:].any(axis=0)).any():  # pairs of no group count overall
        subsets = np.append(subsets, 0)
    measured = subsets[kind.trials[subsets] > 0]
    if not len(measured):
        nothing = Certificate(False, "there is no scored impostor pair", None, None, {})
        return Certified(fmr, float(np.nan_to_num(genuine.next_above(-np.inf), posinf=0.0)), nothing)
    steps = [
        max(threshold_for(share * fmr, kind.subset_scores[subset], genuine) for subset in measured)
        for share in np.linspace(0, 1, _STEPS + 1)
    ]
    passed, failed = _walk(kind, measured, fmr, steps)
    for passes in range(1, 64):
        if passed is None or failed is None or (passes >= _MOST_PASSES and failed[0] < kind.floors[0]):
            break
        if not len(between := _between(error_rates, failed[0], passed[0])):
            break
        further, stopped = _walk(kind, measured, fmr, between)
        passed, failed = further or passed, stopped or failed
    (_, bounds), (_, binding) = ([step for step in (passed, failed) if step][end] for end in (0, -1))
    names = (None, *error_rates.groups)
    certificate = Certificate(
        True,
        None,
        names[measured[binding[measured].argmax()]],
        finite(bounds[0]),
        dict(zip(error_rates.groups, map(finite, bounds[1:]), strict=True)),
    )
    if untested := [groups[subset - 1] for subset in np.setdiff1d(subsets, measured)]:
        reason = "a group has no scored impostor pair"
        certificate = replace(certificate, shown=False, reason=reason, binding_group=untested[0])
    elif not passed:
        reason = "there is too little data, even at a threshold that makes no false match"
        certificate = _with_needs(
            error_rates, measured, fmr, replace(certificate, shown=False, reason=reason)
        )
    return Certified(fmr, passed[0] if passed else steps[-1], certificate)


_Step = tuple[float, Floats]  # a threshold, and each subset's bound at it


def _walk(
    kind: ErrorKind, subsets: Ints, fmr: float, steps: list[float]
) -> tuple[_Step | None, _Step | None]:
    """The last step that shows the FMR, and the first that does not."""
    passed, steps = None, list(dict.fromkeys(steps))
    for threshold, errors in zip(steps, kind.pairs.count_errors(steps), strict=True):
        bounds = np.where(kind.trials > 0, kind.measure(errors, _LEVEL).intervals.high[:, 0], np.nan)
        if (bounds[subsets] > fmr).any():
            return passed, (threshold, bounds)
        passed = threshold, bounds
    return passed, None


def _between(error_rates: ErrorRates, loose: float, strict: float) -> list[float]:
    """Thresholds that admit more impostors than `strict` and fewer than `loose`, from strict to loose."""
    impostors, genuine = (kind.subset_scores[0] for kind in (error_rates.impostors, error_rates.genuine))
    kept_out = np.unique(impostors.scores[slice(*impostors.scores.searchsorted([loose, strict]))])[-2::-1]
    chosen = kept_out[np.linspace(0, len(kept_out) - 1, min(len(kept_out), _STEPS)).astype(int)]
    return [min(impostors.next_above(score), genuine.next_above(score)) for score in chosen]


def _with_needs(error_rates: ErrorRates, subsets: Ints, fmr: float, certificate: Certificate) -> Certificate:
    """With all pairs scored, pairs grow as the square of the people."""
    kind, trials = error_rates.impostors, error_rates.trials
    power = 2 if trials.all_pairs else 1
    now = Design(*(part[subsets] for part in kind.estimator.design))
    dependence = Dependence(*(part[subsets] for part in kind.dependence))

    def enough(growth: float) -> bool:
        pairs = now.trials * growth**power
        design = Design(
            pairs,
            now.people * growth,
            now.sharing_both * growth**power,
            now.sharing_one * growth ** (2 * power - 1),
            now.largest / growth,
            assumed_effect(pairs) if trials.cautious else now.assumed_effect,
        )
        limits = clustered_intervals(_AIM * fmr * pairs, design, np.ones(len(pairs)), dependence, _LEVEL)
        return bool((limits.high <= fmr).all())

    low, high = 1.0, 1e12
    while high > 1.02 * low:
        middle = (low * high) ** 0.5
        low, high = (low, middle) if enough(middle) else (middle, high)
    return replace(
        certificate,
        people_needed=None if trials.people is None else about(kind.estimator.people[0] * high),
        impostor_pairs_needed=about(kind.trials[0] * high**power),
    )
