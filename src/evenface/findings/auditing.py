"""Findings about what an audit measured: thin data, thresholds, rules, strata and searches."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from evenface.core.terms import terms_for
from evenface.core.words import listing
from evenface.findings.wording import Text, finding

# Why no threshold is certified, by cause. The last six stop a gate's rules from passing too.
REASONS = {
    "no-impostor-pairs": "no impostor was scored",
    "untested-group": "in one group, no impostor was scored",
    "too-little-data": "there is too little data, even at a threshold that accepts no impostor",
    "set-aside": "it is not shown once the pairs that were set aside count in the worst way: see the account",
    "strangers-had-one-try": "strangers had one try and owners more: give strangers as many",
    "near-chance": "the system hardly tells genuine from impostor pairs: see the findings",
    "failure-code": "a score may stand for a failed comparison: see the findings, and say so with --no-score",
    "label-is-decision": "the label may be the system's own decision: name the truth with --map label=COLUMN",
    "scores-are-labels": "the scores may be a copy of the labels: pick them with --score",
    "fitted-people": "the mitigation was fitted on some of these people: judge it on others",
}
_MOST_CELLS = 4  # of groups in strata, to name in a message


def _other_ways(*, all_pairs: bool, transactions: bool) -> str:
    """Says how to get a larger test without finding more people."""
    if transactions:  # which a plan does not size
        return "More transactions of the same people may do."
    if all_pairs:
        return "More faces of the same people may do: ask `evenface plan`."
    return "More pairs of the same people may do, often for free: ask `evenface plan`."


def _test_size(impostor_pairs: int, people: int | None, transactions: bool) -> str:
    source = f", from about {people:,} people paired as these are" if people else ""
    return f"about {impostor_pairs:,} impostor {terms_for(transactions).pairs}{source}"


def _rough_percent(share: float) -> str:
    """Writes a share to two significant figures, with no exponent."""
    return f"{np.format_float_positional(100 * share, 2, fractional=False, trim='-')}%"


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
        f"The data cannot support {terms.fmr} {target_fmr:g} {where}: too few {terms.false_matches} are "
        "expected, or from too few people.",
        f"To measure it{' in each group' if grouped else ''} would take "
        f"{_test_size(impostor_pairs_needed, people_needed, transactions)}. {more}",
    )


@finding("too-few-errors", "warning")
def unsupported_fnmr(*, target_fnmr: float, genuine_pairs_needed: int, transactions: bool = False) -> Text:
    terms = terms_for(transactions)
    return Text(
        f"The data cannot support {terms.fnmr} {target_fnmr:g}: too few {terms.false_non_matches} are "
        "expected, or from too few people, so other people may be refused far more often at this threshold.",
        f"To measure it would take about {genuine_pairs_needed:,} genuine {terms.pairs}, from people "
        "paired as these are.",
    )


@finding("fnmr-not-reached", "warning")
def fnmr_not_reached(
    *, system: str, target_fnmr: float, unscored: int, pairs: int, transactions: bool = False
) -> Text:
    terms = terms_for(transactions)
    return Text(
        f"No threshold of {system} reaches {terms.fnmr} {target_fnmr:g}: {unscored:,} of its {pairs:,} "
        f"genuine {terms.pairs} ({_rough_percent(unscored / pairs)}) have no score, and count as refused.",
        "Give a target above that share.",
    )


@finding("fnmr-not-reached", "warning")
def fnmr_leaves_out_unscored(
    *, system: str, target_fnmr: float, unscored: int, rejection: float, transactions: bool = False
) -> Text:
    terms = terms_for(transactions)
    return Text(
        f"The threshold of {system} for {terms.fnmr} {target_fnmr:g} is set on the scored {terms.pairs} "
        f"alone. With the {unscored:,} genuine {terms.pairs} that have no score, "
        f"{_rough_percent(rejection)} are refused there.",
        "To count those as refused when the threshold is set, give --unscored non-match.",
    )


@finding("fmr-not-limited", "warning")
def fmr_not_limited(
    *, system: str, target_fnmr: float, fmr: float | None, transactions: bool = False
) -> Text:
    terms = terms_for(transactions)
    accepts = "an unknown share" if fmr is None else _rough_percent(fmr)
    return Text(
        f"The threshold of {system} for {terms.fnmr} {target_fnmr:g} accepts {accepts} of impostors, and no "
        "rule limits that, so no rule can pass there.",
        "Give a higher --fnmr, or say how many you accept, as in --gate 'fmr<=0.01'.",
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
    at = f"threshold {threshold:g}" if target_fmr is None else f"{terms.fmr} {target_fmr:g}"
    if target_fnmr is not None:
        at = f"{terms.fnmr} {target_fnmr:g}"
    errors = terms.false_matches if rate == "fmr" else terms.false_non_matches
    return Text(
        f"At {at}, {system} makes fewer than {fewer_than} {errors} in {listing(groups) or 'the data'}: "
        "rely on the upper limit there, not on the rate."
    )


@finding("attack-failure-code", "warning")
def attack_score_may_be_a_failure(*, system: str, scores: Sequence[float], attacks: int) -> Text:
    return Text(
        f"For {system}, {attacks:,} attacks have a score that stands out, and may mean a failed comparison: "
        f"{listing([f'{score:g}' for score in scores])}. They count in the IAPAR, and a rule must hold "
        "without them too.",
        "If it does mean that, give --no-score; if those attacks were turned away, add --unscored non-match.",
    )


@finding("attacks-had-one-try", "warning")
def attacks_had_one_try() -> Text:
    return Text(
        "Owners had several tries, but no attack had more than one, so the IAPAR may be understated.",
        "Give attacks as many tries. Until then, no limit on the IAPAR can pass.",
    )


@finding("attacks-on-others", "warning")
def attacks_on_other_references(*, attacks: int, total: int) -> Text:
    return Text(
        f"{attacks:,} of the {total:,} attacks name two people, and the others one. An imitation of someone "
        "else hardly ever matches, so they may lower the IAPAR, and a rule must hold without them too.",
        "Keep only the attacks that were compared with the person whom they imitate.",
    )


@finding("dominant-group", "warning")
def group_sets_the_threshold(*, group: str, share: float, transactions: bool = False) -> Text:
    return Text(
        f"{group} has {share:.0%} of the impostor {terms_for(transactions).pairs}, so it sets the threshold "
        "and the overall rates nearly alone.",
        "The mean over groups weighs all groups equally.",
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
    target = f"{terms_for(transactions).fmr} {100 * target_fmr:g}%"
    return Text(
        f"For {system}, a threshold set for {target} on all impostors, across groups too, "
        f"gives {_rough_percent(same_group_fmr)} on impostors of the same group, and "
        f"{_rough_percent(worst_fmr)} for {worst_group}{caveat}."
    )


@finding("threshold-beyond-scores", "warning")
def threshold_beyond_scores(
    *, system: str, threshold: float, accepts: Literal["every", "no"], transactions: bool = False
) -> Text:
    return Text(
        f"For {system} at {threshold:g}, the threshold is beyond the scores: it accepts {accepts} "
        f"{terms_for(transactions).pair}, or nearly.",
        "Check its units.",
    )


@finding("threshold-under-floor", "warning")
def threshold_under_floor(*, system: str, threshold: float, transactions: bool = False) -> Text:
    return Text(
        f"For {system}, the threshold {threshold:g} is beyond the least alike score that was given. Pairs "
        f"with no score may match there, so {terms_for(transactions).fmr} may be far higher than reported.",
        "Test at a threshold that the scores reach.",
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
    fact = f"No threshold of {system} is shown to keep {terms.fmr} within {fmr:g}: {REASONS[cause]}{where}."
    if not impostor_pairs_needed:
        return Text(fact)
    size = _test_size(impostor_pairs_needed, people_needed, transactions)
    ask = "" if transactions else ": ask `evenface plan`"
    return Text(fact, f"To show it would take {size}. More {terms.pairs} of the same people may do{ask}.")


def advice_on_rule(*, comparison: str, best: float, limit: str | None) -> str:
    """Suggests the rule that was probably meant: a `comparison` such as "fnmr<=", and a limit if any."""
    if limit is None:
        return f"Its best value is {best:g}: write '{comparison}' and the worst that you would accept."
    is_ratio = best == 1 and comparison.endswith("<=")
    return f"{'It is a ratio of 1 or more. ' if is_ratio else ''}Did you mean '{comparison}{limit}'?"


@finding("doubtful-rule", "warning")
def rule_that_nothing_passes(*, rule: str, comparison: str, best: float, limit: str | None) -> Text:
    return Text(
        f"Nothing could pass {rule!r}.", advice_on_rule(comparison=comparison, best=best, limit=limit)
    )


@finding("doubtful-rule", "warning")
def rule_that_points_the_wrong_way(*, rule: str, comparison: str, best: float, limit: str | None) -> Text:
    return Text(
        f"{rule!r} is passed by the worse systems, not the better.",
        advice_on_rule(comparison=comparison, best=best, limit=limit),
    )


@finding("baseline-independent", "info")
def baseline_is_not_paired(*, baseline: str, saved: bool) -> Text:
    why = "holds no pairs" if saved else "was scored on other people"
    return Text(
        f"The baseline, {baseline}, {why}, so it is taken as independent, and the changes' intervals are "
        "wider than paired ones.",
        "For those, audit both systems' scores of the same pairs together.",
    )


@finding("baseline-rows", "warning")
def baseline_has_other_rows(*, baseline: str, options: Sequence[str]) -> Text:
    return Text(
        f"The baseline, {baseline}, selected its rows otherwise, with another {listing(options)}.",
        "A change may then be one of the test and not of the system. Select the same rows, or give "
        "--different-rows if they differ on purpose.",
    )


@finding("absent-from-stratum", "warning")
def groups_absent_from_strata(*, groups: Sequence[str], strata: Sequence[str]) -> Text:
    """Names each of `groups` with the one of `strata`, in the same place, that it is absent from."""
    cells = [f"{group} in {stratum}" for group, stratum in zip(groups, strata, strict=True)]
    return Text(
        f"A group that is absent from a stratum has no adjusted rate: {listing(cells, _MOST_CELLS)}.",
        "Merge the strata, or keep those that all groups are in with --where.",
    )


@finding("no-stratum", "warning")
def pairs_without_a_stratum(
    *, system: str, covariate: str, blank: int, pairs: int, transactions: bool = False
) -> Text:
    return Text(
        f"{covariate} is blank in {blank:,} of the groups' {pairs:,} {terms_for(transactions).pairs}.",
        f"They count in {system}'s plain rates, and not in the adjusted ones.",
    )


@finding("identification-unmeasured", "warning")
def too_few_people_to_search(*, people_needed: int) -> Text:
    return Text(f"Identification was not measured: it takes at least {people_needed} people.")


@finding("identification-size", "info")
def largest_gallery_searched(*, size: int) -> Text:
    return Text(
        f"Search was measured on galleries of up to {size:,} people.",
        "At one threshold, a larger gallery returns strangers more often.",
    )


@finding("identification-unsupported", "info")
def unsupported_fpir(*, target_fpir: float, people_needed: int) -> Text:
    return Text(
        f"FPIR {target_fpir:g} was not measured: setting this threshold takes {people_needed:,} people."
    )


@finding("identification-unscored", "info")
def faces_left_out_of_searches(*, faces: int) -> Text:
    return Text(f"{faces:,} faces with no embedding took no part in searches: FNIR omits them.")
