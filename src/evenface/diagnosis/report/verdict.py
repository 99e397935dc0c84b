"""A diagnosis in sentences: who is refused, what goes with it, and what would help."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from evenface.core import words
from evenface.core.estimates import Estimate
from evenface.core.policy import Policy
from evenface.diagnosis.result import Diagnosis, Discard, Factor, JudgedRefusals, PolicyRates

NO_CAUSE = "None of these is shown to be a cause."
DRAWN_TRIES = "Each try here is a separate photo. Real retries are taken moments apart, so they help less."
ONLY_SCORES = (
    "This input has only scores. With embeddings, diagnose can also find labels that may be wrong, and try "
    "policies with more enrolled photos and more tries."
)
_WIDEST = 0.5  # a group whose refusals have a wider interval has too little data to rank policies by
_FACTORS = {
    "suspects": "suspect labels",
    "all-photos": "all of those together",
    "people": "the most refused people",
}
_WORSE = {"higher": "low", "lower": "high", "nearer-zero": "large"}


def summary(diagnosis: Diagnosis) -> list[str]:
    """Gives the whole answer, a paragraph at a time."""
    return [*opening(diagnosis), *details(diagnosis), *cautions(diagnosis)]


def opening(diagnosis: Diagnosis) -> list[str]:
    """Says who is refused most, and what would help."""
    refused = _who_is_refused(diagnosis) + _unmeasured(diagnosis.policies[0])
    return [refused, *filter(None, [_what_helps(diagnosis)])]


def details(diagnosis: Diagnosis) -> list[str]:
    """Says what goes with the refusals, what there is to review, and what a floor would cost."""
    return list(filter(None, [_what_goes_with(diagnosis), _to_review(diagnosis), _best_floor(diagnosis)]))


def cautions(diagnosis: Diagnosis) -> list[str]:
    """Gives what no answer may go without."""
    if diagnosis.source == "scores":
        return [ONLY_SCORES]
    found = [DRAWN_TRIES] if any(policy.tries > 1 for policy in diagnosis.policies) else []
    if any(each.code == "too-few-photos" for each in diagnosis.findings):
        found.append("Each policy's rates leave out the people who have too few photos for it.")
    return found


def policy_words(policy: PolicyRates) -> str:
    return Policy(policy.enrolled, policy.tries).in_words()


def policy_label(policy: PolicyRates) -> str:
    """Names a policy in a table or a chart, as in "3 photos, 2 tries"."""
    tries = words.plural(policy.tries, "try", "tries")
    return tries if policy.enrolled is None else f"{words.plural(policy.enrolled, 'photo')}, {tries}"


def factor_words(factor: Factor) -> str:
    """Names what a factor leaves out, to follow "without"."""
    return _FACTORS[factor.kind] if factor.better is None else f"{_WORSE[factor.better]} {factor.column}"


def percentage_points(difference: float) -> str:
    return words.number(100 * difference)


def highest(policy: PolicyRates, rate: str) -> tuple[str | None, Estimate]:
    """Finds the group with the highest `fnmr` or `fmr`, and that rate; without groups, the overall one."""
    rates = {name: getattr(own, rate) for name, own in policy.groups.items()}
    measured = {name: each for name, each in rates.items() if each.value is not None}
    if not measured:
        return None, getattr(policy.overall, rate)
    return max(measured.items(), key=lambda item: item[1].value)


def at_worst(policy: PolicyRates) -> JudgedRefusals:
    """Finds the group that is farthest from passing a gate, which is the one with the highest upper bound."""
    return max(_judged(policy), key=_bound)


def _judged(policy: PolicyRates) -> tuple[JudgedRefusals, ...]:
    return policy.judged or (JudgedRefusals(*highest(policy, "fnmr"), None, None),)


def _bound(judged: JudgedRefusals) -> float:
    """Gives the upper bound, rounded so that one a hair under 1 prints as 100%."""
    return 1 if judged.fnmr.high is None else round(judged.fnmr.high, 6)


def bound_words(policy: PolicyRates) -> str:
    return words.percent(_bound(at_worst(policy)))


def _most_refused(judged: Iterable[JudgedRefusals]) -> JudgedRefusals:
    return max(judged, key=lambda each: each.fnmr.value or 0)


def _deciding(diagnosis: Diagnosis, policy: PolicyRates) -> Sequence[JudgedRefusals]:
    """Gives a policy's refusals for the groups with enough data to rank policies by, or else for all."""
    known = {
        name
        for name, own in diagnosis.policies[0].groups.items()
        if own.fnmr.low is not None and own.fnmr.high is not None and own.fnmr.high - own.fnmr.low < _WIDEST
    }
    return [each for each in _judged(policy) if each.group in known] or _judged(policy)


def fewest_refusals(diagnosis: Diagnosis) -> PolicyRates:
    """Picks the policy whose most refused group fares best, as a gate counts it.

    Upper bounds only break a near tie for a goal: by themselves they favour the policy with the most data.
    """

    def refusals(policy: PolicyRates) -> tuple[float, ...]:
        most, overall = _most_refused(_deciding(diagnosis, policy)), policy.overall.fnmr.value or 0
        rate = most.fnmr.value or 0
        return (rate, overall) if diagnosis.goal is None else (round(rate, 3), _bound(most), overall)

    return min(diagnosis.policies, key=refusals)


def _who_is_refused(diagnosis: Diagnosis) -> str:
    first = diagnosis.policies[0]
    start = f"At threshold {words.score(first.threshold)}"
    if first.overall.fmr.value is not None:
        start += f", which accepts {words.value(first.overall.fmr)} of impostors"
    if (gap := first.gap) is None:
        return f"{start}, {words.with_interval(first.overall.fnmr)} of genuine attempts are refused."
    worst, best = (f"{words.value(first.groups[name].fnmr)} for {name}" for name in (gap.worst, gap.best))
    chance = (
        "That gap is larger than chance would explain."
        if gap.beyond_chance
        else "This test does not show that the groups differ."
    )
    return f"{start}, refusals run from {best} to {worst}. {chance}"


def _what_helps(diagnosis: Diagnosis) -> str | None:
    """Answers the user's goal, or without one gives the policy with the fewest refusals."""
    goal, best = diagnosis.goal, fewest_refusals(diagnosis)
    most = _most_refused(_deciding(diagnosis, best))
    if goal is None:
        if best is diagnosis.policies[0]:
            return None
        fewest = f"Of the policies tried, the one that refuses fewest is {policy_words(best)}. {_under(best)}"
        return f"{fewest} {_as_counted(most)}" if most.cause else fewest
    whom = " in every group" if best.groups else ""
    aim = f"the goal of refusing at most {words.exact_percent(goal.fnmr)} of genuine attempts{whom}"
    if goal.policy == 0:
        return f"Without any change, the system is shown to meet {aim}."
    if goal.policy is not None:
        chosen = diagnosis.policies[goal.policy]
        return f"The cheapest policy shown to meet {aim} is {policy_words(chosen)}. {_under(chosen)}"
    if len(diagnosis.policies) == 1:
        verdict = f"The system {'misses' if best.meets_goal == 'fail' else 'is not shown to meet'} {aim}."
    else:
        verdict = (
            f"No policy that was tried is shown to meet {aim}. The one that comes nearest is "
            f"{policy_words(best)}."
        )
    judged = at_worst(best)
    parts = [verdict]
    if most.group != judged.group or (_bound(judged) == 1 and not judged.cause):
        parts.append(_as_counted(most))
    if best.doubt:  # it says how they were counted, or what is graver
        judged = replace(judged, counting=judged.counting and "in the worst case for what was set aside")
    return " ".join(filter(None, [*parts, _as_judged(judged), best.doubt and words.sentence(best.doubt)]))


def _as_counted(judged: JudgedRefusals) -> str:
    """Gives a group's refusals, and how a gate counts them if the rates do otherwise."""
    whom = f" for {judged.group}" if judged.group else ""
    if judged.fnmr.value is None:
        return f"Refusals could not be measured{whom}."
    counting = f", {judged.counting}" if judged.counting else ""
    return f"It refuses {words.value(judged.fnmr)} of genuine attempts{whom}{counting}."


def _as_judged(judged: JudgedRefusals) -> str:
    """Gives a group's refusals, and the bound on which the goal is judged."""
    if judged.fnmr.value is None:
        return _as_counted(judged)
    whom = f" for {judged.group}" if judged.group else ""
    if _bound(judged) == 1:
        counted = f"{_as_counted(judged)} " if judged.cause else ""
        return f"{counted}There is too little data to put an upper bound on its refusals{whom}."
    return (
        f"{_as_counted(judged)} The true rate{whom} could be as high as {words.percent(_bound(judged))} "
        "(one-sided 95% bound), and the goal is judged on that."
    )


def _under(policy: PolicyRates) -> str:
    """Gives both errors under a policy, each for the group that has most."""
    (refused, fnmr), (accepted, fmr) = highest(policy, "fnmr"), highest(policy, "fmr")
    if refused is None or accepted is None:
        return f"It refuses {words.with_interval(policy.overall.fnmr)}."
    return (
        f"Its refusals are highest for {refused}, at {words.with_interval(fnmr)}. Its false accepts are "
        f"highest for {accepted}, at {words.value(fmr)}.{_unmeasured(policy)}"
    )


def _unmeasured(policy: PolicyRates) -> str:
    """Names any groups that have no refusal rate, in a sentence to append."""
    names = [name for name, own in policy.groups.items() if own.fnmr.value is None]
    return f" Refusals could not be measured for {words.listing(names, 3)}." if names else ""


def _what_goes_with(diagnosis: Diagnosis) -> str | None:
    """Says how much of an established gap is left without each factor, or else how many refusals."""
    if not diagnosis.factors:
        return None
    if all(factor.gap_remaining is None for factor in diagnosis.factors):
        figures, what = (
            [words.value(each.overall.fnmr) for each in diagnosis.factors],
            "of attempts are refused",
        )
    else:
        figures, what = [share_left(each) for each in diagnosis.factors], "of the gap remains"
    first, *others = map(factor_words, diagnosis.factors)
    rest = [f"{name}, {figure}" for name, figure in zip(others, figures[1:], strict=True)]
    then = f" Leaving out something else instead gives: {'; '.join(rest)}." if rest else ""
    return f"If you leave out {first}, {figures[0]} {what}.{then} {NO_CAUSE}"


def share_left(factor: Factor) -> str:
    """Writes how much of the gap remains. It is under 0 where the two groups have changed places."""
    if factor.gap_remaining is None:
        return words.NOT_MEASURED
    return "none" if factor.gap_remaining <= 0 else f"{factor.gap_remaining:.0%}"


def _to_review(diagnosis: Diagnosis) -> str | None:
    if diagnosis.labels is None:
        return None
    if not diagnosis.suspects:
        return f"None of the {diagnosis.labels.overall.trials:,} labels that were checked is suspect."
    return f"{words.out_of(diagnosis.labels.overall)} labels are suspect and need review. None was dropped."


def _best_floor(diagnosis: Diagnosis) -> str | None:
    """Gives the cost of the usual floor, on the measure for which it leaves the fewest refusals."""
    if not diagnosis.discards:
        return None
    discard = min(diagnosis.discards, key=lambda each: each.floors[each.usual].overall.fnmr.value or 0)
    return floor_sentence(discard)


def floor_sentence(discard: Discard) -> str:
    """Says what the usual floor gains, and who is asked for a retake most and least."""
    floor = discard.floors[discard.usual]
    text = (
        f"Discarding the {words.value(floor.overall.retake)} of {discard.unit} with "
        f"{_WORSE[discard.better]} {discard.column} leaves a refusal rate of "
        f"{words.value(floor.overall.fnmr)}."
    )
    asked = {name: own.retake.value for name, own in floor.groups.items() if own.retake.value is not None}
    if len(set(asked.values())) < 2:
        return text
    ordered = sorted(asked, key=asked.__getitem__)
    least, *_, most = (f"{words.percent(asked[name])} for {name}" for name in ordered)
    return f"{text} The share asked for a new photo runs from {least} to {most}."
