"""Says what a method does to refusals: overall, for the worst-served group, and to the gap between groups."""

from evenface.comparison.result import Miss, Outcome, Performance, Refusals
from evenface.core import words
from evenface.core.estimates import Estimate
from evenface.core.terms import Terms
from evenface.leakage.accuracy import surely_rises
from evenface.leakage.report.verdict import from_to


def worst_and_gap(before: Performance, after: Performance) -> str:
    """Gives the change in the worst-served group's refusals, and in the groups' gap, both ways."""
    was, now, change = before.refusals, after.refusals, after.change
    if was is None or now is None or change is None:
        return "this test does not have two groups whose refusals can be measured."
    highest = [words.percent(each.highest) for each in (was, now)]
    if not (was.span or now.span):
        return f"in every group, refusals go from {highest[0]} to {highest[1]}, so no gap is seen."
    if was.worst == now.worst and was.span and now.span:
        worst = f"the most refused group, {now.worst}, goes from {highest[0]} to {highest[1]}"
    else:
        first, second = (each.worst if each.span else "every group" for each in (was, now))
        worst = f"the highest rate goes from {highest[0]} for {first} to {highest[1]} for {second}"
    spans = " to ".join(words.number(100 * each.span) for each in (was, now))
    if was.ratio is None or now.ratio is None:
        ratios = ". There is no ratio, because one group is never refused"
    else:
        ratios = f", and the ratio from {words.times(was.ratio)} to {words.times(now.ratio)}"
    overall = from_to(before.overall.fnmr, after.overall.fnmr)
    return (
        f"{worst}{_limits(change.worst_fnmr)}. The gap to the least refused group goes "
        f"from {spans} points{_limits(change.fnmr_span)}{ratios}."
    ) + (f" Overall, refusals go {overall}." if overall else "")


def _limits(change: Estimate | None) -> str:
    interval = "" if change is None else words.interval(change, words.points)
    return f" (95% interval of the change: {interval} points)" if interval else ""


def widens_gap(before: Performance, after: Performance) -> bool:
    """Says whether, as measured, the groups' refusals are further apart."""
    was, now = before.refusals, after.refusals
    return was is not None and now is not None and now.wider_than(was)


def _widening(after: Performance) -> str:
    """Says that the gap widens, only as surely as the interval of its change in points shows."""
    change = after.change.fnmr_span if after.change else None
    if change is not None and surely_rises(change):
        return "it widens the gap in refusals"
    return "as measured, it widens the gap in refusals, but that could be chance"


def cost(method: Outcome, before: Performance, after: Performance) -> str:
    """Says whether a method widens the gap, and the most that it raises the overall FNMR."""
    most = method.evidence.most_cost if method.evidence else None
    if most is None:
        overall = "this test cannot measure how many more genuine attempts it refuses overall"
    elif most <= 0:
        overall = "overall it refuses fewer genuine attempts"
    else:
        rise = words.number(100 * most)
        overall = f"the overall share of genuine attempts refused rises by at most {rise} percentage points"
    if widens_gap(before, after):
        return f"{_widening(after)}. {words.sentence(overall)}"
    return f"{overall}."


def who_pays(before: Performance, after: Performance) -> str:
    """Names the group whose FNMR rose most. It was picked for that, so its interval leans high."""
    changes = after.change.group_fnmr if after.change else {}
    rises = {name: rise.value for name, rise in changes.items() if rise.value is not None}
    if not rises:
        return "The change in refusals could not be measured for any group."
    group = max(rises, key=rises.__getitem__)
    if rises[group] == 0:
        lead = f"No group's refusals rise. They stay the same for {group}"
    else:
        lead = f"Every measured group's refusals fall. They fall least for {group}"
    text = f"Refusals rise most for {group}" if rises[group] > 0 else lead
    if refusals := from_to(before.groups[group].fnmr, after.groups[group].fnmr):
        text += f", {refusals}" if rises[group] else f", at {words.value(after.groups[group].fnmr)}"
    size = f"{words.points(rises[group])} points"
    if interval := words.interval(changes[group], words.points):
        size += f", 95% interval {interval}"
    doubt = ", which could be chance" if rises[group] > 0 and not surely_rises(changes[group]) else ""
    return f"{text} ({size}){doubt}."


def side_effects(method: Outcome) -> str:
    """Names the groups that a method is shown to harm."""
    harmed = method.evidence.harmed_groups if method.evidence else ()
    worst = method.evidence is not None and method.evidence.harms_worst_served
    parts = [
        "The most refused group is shown to be worse off, so the method is not recommended outright."
        if worst
        else "",
        f"It refuses more genuine attempts than before for {words.listing(harmed)}." if harmed else "",
    ]
    return " ".join(filter(None, parts))


def over_all_impostors(method: Outcome, before: Performance, after: Performance, terms: Terms) -> str:
    """Says how FNMR changes where the threshold is set on any two people."""
    anyone = from_to(before.all_impostors.fnmr, after.all_impostors.fnmr)
    if not anyone:
        return ""
    return (
        f"If the threshold is set on impostors from any group, {method.label} takes the overall "
        f"{terms.fnmr} {anyone}."
    )


def near_miss(method: Outcome, before: Performance, after: Performance, terms: Terms) -> str:
    """Says why a method that refuses no more people overall only just failed a test."""
    missed = method.evidence.just_missed if method.evidence else ()
    why: dict[Miss, str] = {
        "evenness": f"the narrower gap in {terms.false_matches} could be chance",
        "cost": "a small rise in refusals is not ruled out",
        "gap": "the gap in refusals widens a little, which could be chance",
    }
    # A gap that widens by more than a little would keep it from being recommended on any number of people.
    wider = (
        f" {words.sentence(_widening(after))}" if widens_gap(before, after) and "gap" not in missed else ""
    )
    return (
        f"{method.label} only just missed being recommended. As measured, it refuses no more genuine "
        f"attempts overall, but {words.listing([why[test] for test in missed])}. A test with more people "
        f"could settle that.{wider}"
    )


def worst_served(point: Performance) -> str:
    """Writes the highest FNMR of any group with that group's name, or else the overall FNMR."""
    ends = point.refusals
    if ends is None:
        return words.value(point.overall.fnmr)
    return f"{words.percent(ends.highest)} ({ends.worst if ends.span else 'every group'})"


def gap_cell(ends: Refusals | None) -> str:
    """Writes the gap in points, and as a ratio if it has one."""
    if ends is None:
        return words.NOT_MEASURED
    points = f"{words.number(100 * ends.span)} points"
    return points if ends.ratio is None else f"{points}, {words.times(ends.ratio)}"
