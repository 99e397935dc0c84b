"""Findings about what an audit measured: thin data, thresholds, rules, strata and searches."""

from collections.abc import Sequence
from typing import Literal

from evenface.core.terms import terms_for
from evenface.core.words import exact_percent, listing, percent, points
from evenface.findings.wording import Text, finding

# Why no threshold is certified, by cause. The last six stop a gate's rules from passing too.
REASONS = {
    "no-impostor-pairs": "no impostor was scored",
    "untested-group": "in one group, no impostor was scored",
    "too-little-data": "there is too little data, even at a threshold that accepts no impostor",
    "set-aside": (
        "the limit may not hold if the pairs in doubt are counted at their worst: see which pairs were "
        "counted"
    ),
    "across-groups": (
        "impostors across groups are accepted more often than those inside groups: see the FMR between groups"
    ),
    "strangers-had-one-try": (
        "impostors had only one try and genuine users had more: give impostors as many tries"
    ),
    "near-chance": "the system can hardly tell genuine pairs from impostor pairs: see the findings",
    "failure-code": "a score may stand for a failed comparison: see the findings, and say so with --no-score",
    "label-is-decision": (
        "the label may be the system's own decision: name the column of true labels with --map label=COLUMN"
    ),
    "scores-are-labels": "the scores may be a copy of the labels: pick them with --score",
    "fitted-people": "the mitigation was fitted on some of these people: judge it on others",
}
_MOST_CELLS = 4  # of groups in strata, to name in a message


def _other_ways(*, all_pairs: bool, transactions: bool) -> str:
    """Says how to get a larger test without finding more people."""
    if transactions:  # which a plan does not size
        return "More transactions of the same people may be enough."
    if all_pairs:
        return "More faces of the same people may be enough: see `evenface plan`."
    return "More pairs of the same people may be enough, often at no cost: see `evenface plan`."


def _test_size(impostor_pairs: int, people: int | None, transactions: bool) -> str:
    source = f", from about {people:,} people paired as in this test" if people else ""
    return f"about {impostor_pairs:,} impostor {terms_for(transactions).pairs}{source}"


@finding("too-few-errors", "warning")
def unsupported_target(
    *,
    target_fmr: float,
    groups: Sequence[str],
    grouped: bool,
    impostor_pairs_needed: int,
    people_needed: int | None,
    all_pairs: bool,
    transactions: bool = False,
) -> Text:
    """Says that a target is too strict for the data: in these `groups`, or overall if there are none."""
    where = f"in {listing(groups)}" if groups else "overall"
    terms = terms_for(transactions)
    more = _other_ways(all_pairs=all_pairs, transactions=transactions)
    return Text(
        f"There is too little data to measure {terms.fmr} {exact_percent(target_fmr)} {where}: too few "
        f"{terms.false_matches} are expected, or they come from too few people.",
        f"To measure it{' in each group' if grouped else ''} would take "
        f"{_test_size(impostor_pairs_needed, people_needed, transactions)}. {more}",
    )


@finding("too-few-errors", "warning")
def unsupported_fnmr(*, target_fnmr: float, genuine_pairs_needed: int, transactions: bool = False) -> Text:
    terms = terms_for(transactions)
    return Text(
        f"There is too little data to measure {terms.fnmr} {exact_percent(target_fnmr)}: too few "
        f"{terms.false_non_matches} are expected, or they come from too few people. Other people may be "
        "refused far more often at this threshold.",
        f"To measure it would take about {genuine_pairs_needed:,} genuine {terms.pairs}, from people paired "
        "as in this test.",
    )


@finding("fnmr-not-reached", "warning")
def fnmr_not_reached(
    *, system: str, target_fnmr: float, unscored: int, pairs: int, transactions: bool = False
) -> Text:
    terms = terms_for(transactions)
    return Text(
        f"No threshold of {system} reaches {terms.fnmr} {exact_percent(target_fnmr)}: {unscored:,} of its "
        f"{pairs:,} genuine {terms.pairs} ({percent(unscored / pairs)}) have no score, and count as refused.",
        "Give a target above that share.",
    )


@finding("fnmr-not-reached", "warning")
def fnmr_leaves_out_unscored(
    *, system: str, target_fnmr: float, unscored: int, rejection: float, transactions: bool = False
) -> Text:
    terms = terms_for(transactions)
    return Text(
        f"The threshold of {system} for {terms.fnmr} {exact_percent(target_fnmr)} is set on the scored "
        f"{terms.pairs} alone. If the {unscored:,} genuine {terms.pairs} with no score count as refused, "
        f"{percent(rejection)} are refused at that threshold.",
        "To count those as refused when the threshold is set, give --unscored non-match.",
    )


@finding("fmr-not-limited", "warning")
def fmr_not_limited(
    *, system: str, target_fnmr: float, fmr: float | None, transactions: bool = False
) -> Text:
    terms = terms_for(transactions)
    accepts = "an unknown share" if fmr is None else percent(fmr)
    return Text(
        f"The threshold of {system} for {terms.fnmr} {exact_percent(target_fnmr)} accepts {accepts} of "
        "impostors. No rule limits that share, so no rule can pass at that threshold.",
        "Give a higher --fnmr, or add a limit on the impostors accepted, as in --gate 'fmr<=0.01'.",
    )


@finding("too-few-errors", "info")
def few_errors_seen(
    *,
    system: str,
    target_fmr: float | None,
    threshold: float | None,
    rate: Literal["fmr", "fnmr"],
    fewer_than: int,
    groups: Sequence[str],
    target_fnmr: float | None = None,
    transactions: bool = False,
) -> Text:
    """Says that a rate rests on few errors, at a target or else at a threshold."""
    terms = terms_for(transactions)
    at = f"threshold {threshold:g}" if target_fmr is None else f"{terms.fmr} {exact_percent(target_fmr)}"
    if target_fnmr is not None:
        at = f"{terms.fnmr} {exact_percent(target_fnmr)}"
    errors = terms.false_matches if rate == "fmr" else terms.false_non_matches
    return Text(
        f"At {at}, {system} makes fewer than {fewer_than} {errors} in {listing(groups) or 'the data'}: rely "
        "on the upper limit of the interval there, not on the rate itself."
    )


@finding("attack-failure-code", "warning")
def attack_score_may_be_a_failure(*, system: str, scores: Sequence[float], attacks: int) -> Text:
    return Text(
        f"For {system}, {attacks:,} attacks have a score that stands out, and may mean a failed comparison: "
        f"{listing([f'{score:g}' for score in scores])}. They count in the share of attacks accepted "
        "(IAPAR), and a rule must also hold without them.",
        "If it does mean that, give --no-score; if those attacks were turned away, add --unscored non-match.",
    )


@finding("attacks-had-one-try", "warning")
def attacks_had_one_try() -> Text:
    return Text(
        "Genuine users had several tries, but no attack had more than one, so the share of attacks accepted "
        "(IAPAR) may be understated.",
        "Give attacks as many tries. Until then, no limit on the IAPAR can pass.",
    )


@finding("attacks-on-others", "warning")
def attacks_on_other_references(*, attacks: int, total: int) -> Text:
    return Text(
        f"{attacks:,} of the {total:,} attacks name two different people, while the others name one. An "
        "imitation of one person hardly ever matches another, so those attacks may lower the share accepted "
        "(IAPAR). A rule must also hold without them.",
        "Keep only the attacks that were compared with the person whom they imitate.",
    )


@finding("dominant-group", "warning")
def group_sets_the_threshold(*, group: str, share: float, transactions: bool = False) -> Text:
    return Text(
        f"{group} has {share:.0%} of the impostor {terms_for(transactions).pairs}, so the threshold and the "
        "overall rates depend almost entirely on that group.",
        "The report also gives the rates with equal weight for every group.",
    )


@finding("same-group-fmr", "info")
def threshold_set_across_groups(
    *,
    system: str,
    target_fmr: float,
    same_group_fmr: float,
    worst_group: str,
    worst_fmr: float,
    sampled: bool,
    transactions: bool = False,
) -> Text:
    caveat = " (estimated from a sample of the pairs)" if sampled else ""
    target = f"{terms_for(transactions).fmr} {exact_percent(target_fmr)}"
    return Text(
        f"For {system}, a threshold set for {target} on all impostors, whatever their group, accepts "
        f"{percent(same_group_fmr)} of those who pose as someone of their own group, and "
        f"{percent(worst_fmr)} for {worst_group}{caveat}."
    )


@finding("threshold-beyond-scores", "warning")
def threshold_beyond_scores(
    *, system: str, threshold: float, accepts: Literal["every", "no"], transactions: bool = False
) -> Text:
    return Text(
        f"For {system}, the threshold {threshold:g} is at or beyond one end of the scores: it accepts "
        f"{accepts} {terms_for(transactions).pair}, or almost {accepts} {terms_for(transactions).pair}.",
        "Check that the threshold is in the same units as the scores.",
    )


@finding("threshold-under-floor", "warning")
def threshold_under_floor(*, system: str, threshold: float, transactions: bool = False) -> Text:
    return Text(
        f"For {system}, the threshold {threshold:g} is looser than every score in the input. Pairs with no "
        f"score may match at that threshold, so {terms_for(transactions).fmr} may be far higher than "
        "reported.",
        "Test at a threshold inside the range of the scores.",
    )


@finding("not-certified", "warning")
def no_certified_threshold(
    *,
    system: str,
    fmr: float,
    cause: str,
    binding_group: str | None,
    impostor_pairs_needed: int | None,
    people_needed: int | None,
    transactions: bool = False,
) -> Text:
    """Says why no threshold is certified. `cause` is a key of `REASONS`."""
    where = f" ({binding_group})" if binding_group else ""
    terms = terms_for(transactions)
    fact = (
        f"No threshold of {system} is shown to keep {terms.fmr} within {exact_percent(fmr)}: "
        f"{REASONS[cause]}{where}."
    )
    if not impostor_pairs_needed:
        return Text(fact)
    size = _test_size(impostor_pairs_needed, people_needed, transactions)
    ask = "" if transactions else ": see `evenface plan`"
    return Text(
        fact, f"To show it would take {size}. More {terms.pairs} of the same people may be enough{ask}."
    )


def advice_on_rule(*, comparison: str, best: float, limit: str | None) -> str:
    """Suggests the rule that was probably meant: a `comparison` such as "fnmr<=", and a limit if any."""
    if limit is None:
        return (
            f"Its best value is {best:g}: write '{comparison}' followed by the worst value that you would "
            "accept."
        )
    is_ratio = best == 1 and comparison.endswith("<=")
    return f"{'It is a ratio of 1 or more. ' if is_ratio else ''}Did you mean '{comparison}{limit}'?"


@finding("doubtful-rule", "warning")
def rule_that_nothing_passes(*, rule: str, comparison: str, best: float, limit: str | None) -> Text:
    return Text(
        f"No system could pass {rule!r}.", advice_on_rule(comparison=comparison, best=best, limit=limit)
    )


@finding("doubtful-rule", "warning")
def rule_that_points_the_wrong_way(*, rule: str, comparison: str, best: float, limit: str | None) -> Text:
    return Text(
        f"{rule!r} points the wrong way: worse systems pass it, and better ones fail.",
        advice_on_rule(comparison=comparison, best=best, limit=limit),
    )


@finding("rise-not-limited", "warning")
def rise_not_limited(
    *, system: str, rate: str, groups: Sequence[str], overall_is_limited: bool, transactions: bool = False
) -> Text:
    """`rate` is "fmr" or "fnmr". `groups` is empty where only the overall rate is shown to have risen."""
    terms = terms_for(transactions)
    errors = terms.false_matches if rate == "fmr" else terms.false_non_matches
    whom = f" for {listing(groups, 3)}" if groups else ""
    unlimited = "the rules limit only their overall rate" if overall_is_limited else "no rule limits them"
    return Text(
        f"{system} makes more {errors} than the baseline{whom}, and {unlimited}.",
        f"Add a rule on {'group_' if groups else ''}{rate}_rise.",
    )


@finding("uncounted-rise", "warning")
def rise_in_uncounted_pairs(
    *,
    system: str,
    rate: str,
    groups: Sequence[str],
    value: float,
    low: float,
    high: float,
    transactions: bool = False,
) -> Text:
    """`groups` are those whose refusals rose, with the one that the figures are of first."""
    terms = terms_for(transactions)
    size = f"{points(value)} points (95% interval {points(low)} to {points(high)})"
    if rate == "fmr":
        return Text(
            f"{system} accepts more impostors across groups than the baseline, by as much as {size}.",
            "The rates leave them out: --impostors all counts them.",
        )
    return Text(
        f"If genuine {terms.pairs} with no score count as refused, {system} refuses more than the baseline: "
        f"{size} {f'for {groups[0]}' if groups else 'overall'}.",
        "The rates leave them out: --unscored non-match counts them.",
    )


@finding("baseline-independent", "info")
def baseline_is_not_paired(*, baseline: str, saved: bool) -> Text:
    why = "was saved without its pairs" if saved else "was scored on other people"
    return Text(
        f"The baseline, {baseline}, {why}, so it is treated as an independent test, which widens the "
        "intervals of the changes.",
        "For narrower intervals, score the same pairs with both systems and audit them together.",
    )


@finding("baseline-rows", "warning")
def baseline_has_other_rows(*, baseline: str, options: Sequence[str]) -> Text:
    return Text(
        f"The baseline, {baseline}, selected its rows differently, with another {listing(options)}.",
        "A change in the rates may then come from the test and not from the system. Select the same rows, "
        "or give --different-rows if they differ on purpose.",
    )


@finding("absent-from-stratum", "warning")
def groups_absent_from_strata(*, groups: Sequence[str], strata: Sequence[str]) -> Text:
    """Names each of `groups` with the one of `strata`, in the same place, that it is absent from."""
    cells = [f"{group} in {stratum}" for group, stratum in zip(groups, strata, strict=True)]
    return Text(
        "A group has no adjusted rate if it has no pairs for some value of the --adjust column. These have "
        f"none: {listing(cells, _MOST_CELLS)}.",
        "Merge some values, or use --where to keep only the values that every group has.",
    )


@finding("no-stratum", "warning")
def pairs_without_a_stratum(
    *, system: str, covariate: str, blank: int, pairs: int, transactions: bool = False
) -> Text:
    return Text(
        f"{covariate} is blank in {blank:,} of the groups' {pairs:,} {terms_for(transactions).pairs}.",
        f"They count in {system}'s unadjusted rates, but not in the adjusted ones.",
    )


@finding("identification-unmeasured", "warning")
def too_few_people_to_search(*, people_needed: int) -> Text:
    return Text(f"Identification was not measured: it takes at least {people_needed} people.")


@finding("identification-size", "info")
def largest_gallery_searched(*, size: int) -> Text:
    return Text(
        f"Search was measured on galleries of up to {size:,} people.",
        "At one threshold, a larger gallery wrongly identifies strangers more often.",
    )


@finding("identification-unsupported", "info")
def unsupported_fpir(*, target_fpir: float, people_needed: int) -> Text:
    return Text(
        f"FPIR {exact_percent(target_fpir)} was not measured: setting this threshold takes "
        f"{people_needed:,} people."
    )


@finding("identification-unscored", "info")
def faces_left_out_of_searches(*, faces: int) -> Text:
    return Text(
        f"{faces:,} faces with no embedding took no part in searches, so the rate of enrolled people missed "
        "(FNIR) leaves them out."
    )
