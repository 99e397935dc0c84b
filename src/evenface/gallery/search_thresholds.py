"""Chooses the threshold of a search: one that an audit, or the gallery itself, has shown for its size."""

import math
from collections.abc import Iterable

import numpy as np

from evenface.core.errors import InputError
from evenface.core.words import exact_percent, plural
from evenface.findings import gallery as found
from evenface.gallery.settings import ChosenThreshold, Thresholds
from evenface.gallery.strangers import Strangers, lowest_fpir, search_as_strangers
from evenface.gallery.templates import Templates

DEFAULT_FPIR = 0.01
_LOOSEST_ADVISED = 0.1  # an error never suggests naming more strangers than this


def choose_threshold(thresholds: Thresholds | None, templates: Templates, target: float) -> ChosenThreshold:
    """Takes the audit's lowest threshold whose FPIR is bounded within the target, or measures the gallery's.

    An audit fits each threshold to its own target, so its bound meets only a looser one. The gallery's own
    also replaces an audit's that its people, being more alike, show to be too low.
    """
    people = len(templates.people)
    bounds = {
        each: each.fpir_high
        for each in (thresholds.search if thresholds else ())
        if each.gallery_size >= people and each.fpir_high is not None
    }
    shown = (each for each, bound in bounds.items() if bound <= target)
    audited = min(shown, key=lambda each: each.threshold, default=None)
    strangers = search_as_strangers(templates, target) if lowest_fpir(people) <= target else None
    if thresholds and audited and not (strangers and strangers.exceeds(target, audited.threshold)):
        return ChosenThreshold(audited.threshold, target, audited.fpir_high, thresholds.caveats)
    if strangers is None:
        raise _none_shown(people, target, bounds.values(), bool(thresholds and thresholds.policy))

    threshold, bound = strangers.threshold(target)
    findings = [found.threshold_measured_on_gallery(searches=len(strangers.scores), fpir_high=bound)]
    if audited:
        findings.append(found.audited_threshold_too_low(threshold=audited.threshold, target_fpir=target))
    if _set_by_one_persons_faces(strangers, threshold):
        findings.append(found.person_enrolled_twice(score=float(strangers.scores[0])))
    return ChosenThreshold(threshold, target, bound, tuple(findings))


def _set_by_one_persons_faces(strangers: Strangers, threshold: float) -> bool:
    """Whether the threshold is nearer to 1 than to a typical stranger's best score, as few lookalikes are."""
    return threshold > (1 + float(np.median(strangers.scores))) / 2


def _none_shown(people: int, target: float, audited_bounds: Iterable[float], policy: bool) -> InputError:
    """Makes the error for a search that has no threshold, with the targets that would have one."""
    rounded_up = {math.ceil(bound * 1000) / 1000 for bound in (lowest_fpir(people), *audited_bounds)}
    targets = sorted(each for each in rounded_up if each <= _LOOSEST_ADVISED)
    looser = f" Or accept more strangers, with --fpir {targets[0]:g}." if targets else ""
    remedy = (
        "Enrol more people, since an audit with --enrolled or --tries does not measure searches."
        if policy
        else "Run `evenface audit --identification` on more people, and record it with `evenface enroll "
        "GALLERY --audit FILE`."
    )
    return InputError(
        "no threshold is known to keep the share of strangers who are wrongly named (FPIR) within "
        f"{exact_percent(target)}. No recorded audit shows one for a gallery of "
        f"{plural(people, 'person', 'people')}, and the gallery is too small to measure its own",
        f"{remedy}{looser} Or give identify a --threshold that you know to be safe for search.",
        code="no-search-threshold",
        people=people,
        target_fpir=target,
        targets=targets,
    )
