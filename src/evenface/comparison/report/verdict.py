"""Puts a comparison's recommendation and its limits into plain sentences."""

from collections.abc import Sequence

from evenface.auditing.report.frequencies import format_for
from evenface.checks.scores import at_chance
from evenface.comparison.recommendation import choose, stand_in
from evenface.comparison.report import refusals
from evenface.comparison.result import Comparison, Outcome, Performance, Verdict
from evenface.core import words
from evenface.core.estimates import Finding, Rate
from evenface.core.terms import Terms
from evenface.leakage.report.verdict import NO_PROOF, chance, from_to, without_outside_data
from evenface.render.document import SIMULATED, Tone
from evenface.render.terminal import one_line

OPENING_PARAGRAPHS = 4  # of a verdict: the method, the refusals, its gain and its cost
_HOLDS_FACES = (
    "Its file holds real people's embeddings. No built-in method here that needs neither faces nor group "
    "labels is shown to do as well."
)


def summary(comparison: Comparison) -> list[str]:
    """Gives the paragraphs of `CompareResult.summary`."""
    label = [SIMULATED] if comparison.provenance.simulated else []
    return [*label, *verdict(comparison)]


def verdict(comparison: Comparison) -> list[str]:
    """Words the recommendation's reason afresh, since its groups may have been renamed."""
    if doubt := doubt_about(comparison.findings):
        return [doubt]
    methods, headline = comparison.methods, comparison.headline
    paragraphs = reason(*choose(methods, headline), methods, headline, comparison.terms).split("\n")
    if not comparison.policy.is_plain:
        paragraphs[0] += f" All rates are with {comparison.policy.in_words()}."
    return paragraphs


def tone(comparison: Comparison) -> Tone:
    """Marks the verdict as good news only if a method is recommended outright."""
    return "good" if comparison.recommendation.verdict == "recommended" else "unsure"


def doubt_about(findings: Sequence[Finding]) -> str | None:
    """Says why no method can be recommended whatever its figures, if these findings give such a reason."""
    if at_chance(findings):
        return (
            "No method is recommended: the embeddings hardly tell people apart, either overall or in one "
            "group, so these figures say nothing about the methods. Check that their rows are in the order "
            "of the faces table."
        )
    if any(each.code == "fitted-people" and each.severity == "warning" for each in findings):
        return (
            "No method is recommended, because the methods may have been fitted on the people they were "
            "tested on."
        )
    return None


def reason(
    verdict: Verdict, best: Sequence[Outcome], methods: Sequence[Outcome], headline: int, terms: Terms
) -> str:
    """Explains a verdict in a line for each paragraph, the weightiest first. `choose` gives `best`."""
    baseline, *others = methods
    before = baseline.operating_points[headline]
    at = f"at a {terms.false_match} rate of {words.exact_percent(before.target_fmr)}"
    by_budget = [_what_a_budget_buys(method, baseline, headline, terms) for method in best_hiders(methods)]
    # With no gap to close, no method was near being recommended.
    contenders = others if before.gaps["fmr"].beyond_chance else []
    near = [each for each in contenders if each.evidence and each.evidence.just_missed]
    misses = [refusals.near_miss(each, before, each.operating_points[headline], terms) for each in near]
    if not best:
        closest = _most_even(near or others, headline, before)
        opening = _why_none(before, at, terms)
        return _as_lines([opening, *misses[:1], closest, *misses[1:], _leak_reducers(methods), *by_budget])

    method, after = best[0], best[0].operating_points[headline]
    if verdict == "recommended":
        opening = f"Use {method.label}"
    else:
        opening = (
            f"No method is shown both to help and to cost every group little. The nearest is {method.label}"
        )
    privacy = _privacy(method, baseline)
    if not (method.evidence and method.evidence.hides):
        privacy += f" {_leak_reducers(methods)}"
    paragraphs = [
        f"{opening}: {at}, it makes {terms.false_matches} more even between groups. {_kind(method)} "
        f"{_HOLDS_FACES if method.holds_faces else ''}",
        f"Refusals of the right person: {refusals.worst_and_gap(before, after)}",
        f"Gain: {gain(before, after)}",
        f"Cost: {refusals.cost(method, before, after)} {refusals.who_pays(before, after)} "
        f"{refusals.side_effects(method)}",
        *misses,
        privacy,
        "" if method.holds_faces else _passed_over(contenders, headline),
        *by_budget,
        refusals.over_all_impostors(method, before, after, terms),
    ]
    if also := words.listing([other.label for other in best[1:]]):
        same = f"The same checks are passed by {also}"
        if verdict != "recommended":
            same = f"{words.capitalised(terms.false_matches)} are also shown to be more even with {also}"
        paragraphs.append(f"{same}. This test does not show which method is best.")
    return _as_lines(paragraphs)


def _most_even(methods: Sequence[Outcome], headline: int, before: Performance) -> str:
    """Gives the refusals under the method whose FMRs were measured as most even, where none is named."""
    points = {each.label: each.operating_points[headline] for each in methods}
    gini = {label: point.disparity["fmr_gini"].value for label, point in points.items() if point.refusals}
    if not gini:
        return ""
    label = min(gini, key=lambda label: 1 if (value := gini[label]) is None else value)
    which = f"{label}, which came nearest to being recommended" if len(methods) > 1 else label
    return f"Refusals of the right person with {which}: {refusals.worst_and_gap(before, points[label])}"


def _passed_over(methods: Sequence[Outcome], headline: int) -> str:
    """Says which methods were not chosen because their files hold real faces."""
    return " ".join(
        f"{each.label} was not chosen, because its file holds real people's embeddings and {rival.label} "
        "does as well without any."
        for each in methods
        if (rival := stand_in(each, methods, headline))
    )


def _as_lines(paragraphs: Sequence[str]) -> str:
    return "\n".join(one_line(text.strip()) for text in paragraphs if text.strip())


def _kind(method: Outcome) -> str:
    """Says whether a method changes embeddings or scores."""
    if not method.adjusts_scores:
        return "It changes the embeddings."
    needs = ", and needs each face's group at the time of matching" if method.needs_groups else ""
    return f"It changes scores, not embeddings{needs}."


def _why_none(before: Performance, at: str, terms: Terms) -> str:
    """Says why no method is recommended."""
    gap = before.gaps["fmr"]
    if gap.p_value is None:
        return "No method is recommended: the faces under test do not have two groups to compare."
    if not gap.beyond_chance:
        return (
            f"No method is recommended: {at}, this test is too small to tell whether the groups differ in "
            f"{terms.false_matches}. A test with more people is needed."
        )
    return (
        f"No method is recommended: {at}, {terms.false_matches} differ between groups, but these "
        f"{terms.pairs} do not show that any method evens them out."
    )


def gain(before: Performance, after: Performance) -> str:
    """Gives the highest and the lowest FMR of any group without a method and with it, all in one format."""
    rates = [*_ends(before).values(), *_ends(after).values()]
    return (
        f"without it, {_extremes(before, rates, 'the share of impostors accepted')}. With it, "
        f"{_extremes(after, rates, 'the share')}. {_remaining(after)}"
    )


def _ends(point: Performance) -> dict[str, Rate]:
    """Gives the highest FMR of any group and then the lowest, by the groups' names."""
    gap = point.gaps["fmr"]
    return {name: point.groups[name].fmr for name in (gap.worst, gap.best) if name is not None}


def _extremes(point: Performance, beside: Sequence[Rate], subject: str) -> str:
    """Tells the highest and the lowest FMR, in a format that suits all the rates `beside` them."""
    ends = _ends(point)
    if len(ends) < 2:
        return "no two groups were seen to differ"
    worst, best = ends
    if all(rate.errors for rate in beside):
        show = format_for(beside)
        most, least = (show(rate.value or 0) for rate in ends.values())
    else:  # a rate of 0% would sound surer than its counts
        most, least = map(words.out_of, ends.values())
    return f"{subject} ranges from {least} for {best} to {most} for {worst}"


def _remaining(after: Performance) -> str:
    """Says whether the groups' FMRs still differ."""
    if after.gaps["fmr"].beyond_chance:
        return "The groups still differ by more than chance."
    return "The remaining gap could be chance, but the groups are not shown to be equal."


def best_hiders(methods: Sequence[Outcome]) -> list[Outcome]:
    """Picks at each budget, from the smallest, the method whose leaks have the lowest sum."""
    best: dict[float, Outcome] = {}
    for method in methods:
        if method.budget is None or not method.leaks:
            continue
        if method.budget not in best or _total_leak(method) <= _total_leak(best[method.budget]):
            best[method.budget] = method
    return [best[budget] for budget in sorted(best)]


def _total_leak(method: Outcome) -> float:
    return sum(leak.accuracy.value or 0 for leak in method.leaks.values())


def _what_a_budget_buys(method: Outcome, baseline: Outcome, headline: int, terms: Terms) -> str:
    """Says how far a method lowers the leaks at its budget, and at what cost in FNMR to whom."""
    before, after = (each.operating_points[headline] for each in (baseline, method))
    falls = {
        name: from_to(baseline.leaks[name].accuracy, leak.accuracy) for name, leak in method.leaks.items()
    }
    leaks = words.listing([f"{fall} for {name}" for name, fall in falls.items() if fall])
    effect = (
        f"takes the best attacker's accuracy {leaks}" if leaks else "has a leak that could not be measured"
    )
    sentences = [f"With --budget {method.budget:g}, {method.name} {effect}."]
    mean = from_to(before.group_mean_fnmr or before.overall.fnmr, after.group_mean_fnmr or after.overall.fnmr)
    if mean:
        sentences.append(f"The mean {terms.fnmr} of the groups goes {mean}.")
    sentences += [refusals.who_pays(before, after), words.sentence(refusals.worst_and_gap(before, after))]
    return " ".join([*sentences, refusals.over_all_impostors(method, before, after, terms)])


def _privacy(method: Outcome, baseline: Outcome) -> str:
    """Says what a method hides, if anything."""
    if method.adjusts_scores:
        return (
            f"{method.name} hides nothing: stored embeddings reveal as much as before. Deploy it with the "
            "enroll and verify commands, or in Python with Debiaser.score_pairs."
        )
    falls = []
    for name in method.evidence.hides if method.evidence else ():
        if fall := from_to(baseline.leaks[name].accuracy, method.leaks[name].accuracy):
            falls.append(f"{fall} for {name} (guessing gets {chance(method.leaks[name])})")
    if not falls:
        return f"{method.label} is not shown to reduce what the embeddings reveal."
    return (
        f"{method.label} reduces leakage, at least to the attackers tried. The best attacker's accuracy "
        f"falls {words.listing(falls)}."
    )


def _leak_reducers(methods: Sequence[Outcome]) -> str:
    """Names the methods that are shown to reduce some leak."""
    names = [method.label for method in methods if method.evidence and method.evidence.hides]
    return f"Leakage is reduced by {words.listing(names)}, at least to the attackers tried." if names else ""


def protocol(comparison: Comparison) -> str:
    """Describes how the methods were tested."""
    terms, policy = comparison.terms, comparison.policy
    fitted = (
        "To test a fold, each method was fitted on the other folds"
        if comparison.fitted_on is None
        else f"Each method was fitted once, on {comparison.fitted_on}"
    )
    counted = f"The rates count {terms.pairs}, with {policy.in_words()}."
    if comparison.provenance.options.get("roles"):
        counted += " Only references (enrolled photos) were compared with probes (new photos)."
    return (
        f"The {words.plural(comparison.people, 'person', 'people')} were split into {comparison.folds} "
        f"parts, called folds, and each fold was tested in turn. {fitted}, and its threshold was set on the "
        f"other folds. {counted} A {terms.false_match} accepts the wrong person, and its rate is "
        f"{terms.fmr}. A {terms.false_non_match} refuses the right person, and its rate is {terms.fnmr}. "
        f"The true positive rate (TPR) is 100% minus {terms.fnmr}. “Max/min” is the highest group's rate "
        "divided by the lowest group's. The range given for a change is its 95% interval, from the same "
        f"{terms.pairs} with and without the method."
    )


def limits(comparison: Comparison) -> list[str]:
    """Lists what cannot be concluded from this comparison."""
    terms = comparison.terms
    items = [
        "The figures hold for people and photos like these. A method may help less on data unlike what it "
        "was fitted on: test that with --fit-on.",
        "The intervals do not allow for variation in the fitting. A method fitted with another seed, or on "
        "other people, would come out differently.",
        f"Evening out {terms.false_matches} can widen the gap in {terms.false_non_matches}, and a small "
        "group's refusals may rise more than the overall rate does. Read each group's rates too.",
    ]
    if not comparison.policy.is_plain:
        items.append(
            "Methods are fitted on single photos, so a --budget holds for pairs of photos, and not for "
            "this policy. Each try here is a separate photo, drawn at random. Real retries are taken "
            "moments apart, so they help less."
        )
    for target in comparison.targets:
        rate, support = (
            f"{terms.false_match} rate of {words.exact_percent(target.target_fmr)}",
            target.support,
        )
        if not support.supported or support.unsupported_groups:
            where = f" in {words.listing(support.unsupported_groups)}" if support.supported else ""
            items.append(f"There are too few people or {terms.pairs} to measure a {rate}{where}.")
    if comparison.methods[0].leaks:
        items += filter(None, [NO_PROOF, without_outside_data(comparison.methods[0].leaks)])
    return items + [finding.message for finding in comparison.findings if finding.severity == "warning"]
