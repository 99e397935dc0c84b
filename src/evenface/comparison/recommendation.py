"""Chooses the method to recommend, from what the paired intervals show."""

from collections.abc import Sequence

from evenface.comparison.result import Change, Evidence, Miss, Outcome, Performance, Verdict
from evenface.leakage.accuracy import surely_falls, surely_rises

# The largest rise in FNMR at which a method is simply recommended. It is our choice, and RULE states it.
MOST_COST = 0.01
# A limit only just misses zero if it is past it by at most this share of the measured fall.
_NEAR = 0.25
_LITTLE_RATIO = 0.1  # a rise in the highest FNMR over the lowest that readers would round away

RULE = (
    "A method is recommended only if all of these hold. (1) Without it, the groups' false match rates differ "
    "by more than chance. (2) It is shown to make them more even: their Gini coefficient falls. (3) It is "
    f"shown to raise refusals (FNMR) by at most {100 * MOST_COST:g} percentage point, whether impostors come "
    "from the same group or from any. (4) It is not shown to raise refusals for the most refused group. "
    "(5) As measured, it does not widen the gap between the groups' refusals, in points or as a ratio. "
    "“Shown” means by a paired interval, widened for the number of methods (Bonferroni). A method whose "
    "file holds real faces is not chosen if one that holds none does as well. Of those that remain, we "
    "prefer one that needs no group labels, then one that holds no faces, then one that hides more "
    "attributes, and then the one with the most even false match rates."
)


def choose(methods: Sequence[Outcome], headline: int) -> tuple[Verdict, list[Outcome]]:
    """Applies RULE, and gives the verdict and the methods that earn it, the preferred one first.

    `methods` starts with the baseline.
    """
    baseline, *others = methods
    if not baseline.operating_points[headline].gaps["fmr"].beyond_chance:
        return "none", []
    fairer = [each for each in others if _evidence(each).evens_fmr and not stand_in(each, others, headline)]
    if not fairer:
        return "none", []

    def preference(method: Outcome) -> tuple[bool, bool, int, float | None]:
        gini = method.operating_points[headline].disparity["fmr_gini"].value
        return method.needs_groups, bool(method.holds_faces), -len(_evidence(method).hides), gini

    def drawbacks(method: Outcome) -> tuple[bool, bool, float]:
        return method.needs_groups, _evidence(method).harms_worst_served, _cost(_evidence(method))

    fairer.sort(key=preference)
    if cheap := [each for each in fairer if _is_cheap(_evidence(each))]:
        return "recommended", cheap
    return "trade-off", sorted(fairer, key=drawbacks)


def stand_in(method: Outcome, others: Sequence[Outcome], headline: int) -> Outcome | None:
    """Finds a method that holds nobody's face and does as well as this one, if this one holds faces."""
    if not method.holds_faces or not _evidence(method).evens_fmr:
        return None
    point = method.operating_points[headline]
    rivals = (each for each in others if each.holds_faces is False and not each.needs_groups)
    as_good = [
        each
        for each in rivals
        if _evidence(each).evens_fmr and _as_well(each.operating_points[headline], point)
    ]
    return min(as_good, key=lambda each: _cost(_evidence(each)), default=None)


def _as_well(ours: Performance, theirs: Performance) -> bool:
    """Says whether our FMRs are as even within their interval, and no FNMR is over MOST_COST higher."""

    def fnmrs(point: Performance) -> list[float | None]:
        worst = point.refusals and point.refusals.highest
        return [point.overall.fnmr.value, point.all_impostors.fnmr.value, worst]

    gini, most = ours.disparity["fmr_gini"].value, theirs.disparity["fmr_gini"].high
    if gini is None or most is None or gini > most:
        return False
    both = zip(fnmrs(ours), fnmrs(theirs), strict=True)
    return all(mine is None or yours is None or mine <= yours + MOST_COST for mine, yours in both)


def narrow_misses(evidence: Evidence, change: Change) -> tuple[Miss, ...]:
    """Names the tests that a method failed narrowly, if as measured it refuses no more people overall.

    `change` has the plain 95% intervals. A gap that surely widens is no narrow miss, and is not named.
    """
    rises = (change.fnmr.value, change.fnmr_all.value)
    if evidence.harms_worst_served or any(rise is None or rise > 0 for rise in rises):
        return ()
    gini = change.fmr_gini
    nearly_even = surely_falls(gini) or (
        gini.value is not None and gini.high is not None and gini.high < -_NEAR * gini.value
    )
    if not (evidence.evens_fmr or nearly_even) or _cost(evidence) > 2 * MOST_COST:
        return ()
    failed: dict[Miss, bool] = {
        "evenness": not evidence.evens_fmr,
        "cost": _cost(evidence) > MOST_COST,
        "gap": evidence.widens_fnmr_gap and _widens_little(change),
    }
    return tuple(test for test, missed in failed.items() if missed)


def _widens_little(change: Change) -> bool:
    """Says whether the gap between the groups' FNMRs widens by at most MOST_COST, and could be as it was."""
    span = change.fnmr_span
    if span is None or span.value is None or change.fnmr_max_min.value is None:
        return False
    return span.value <= MOST_COST and change.fnmr_max_min.value <= _LITTLE_RATIO and not surely_rises(span)


def _is_cheap(evidence: Evidence) -> bool:
    return _cost(evidence) <= MOST_COST and not (evidence.harms_worst_served or evidence.widens_fnmr_gap)


def _evidence(method: Outcome) -> Evidence:
    assert method.evidence is not None  # only the baseline has none
    return method.evidence


def _cost(evidence: Evidence) -> float:
    """Gives the most that FNMR may rise. An unknown cost counts as the highest possible."""
    return 1 if evidence.most_cost is None else evidence.most_cost
