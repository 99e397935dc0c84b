"""Findings about fitting a mitigation, and about using one on other faces.

A fit counts pairs of single photos, but its findings also stand beside a policy's FAR and FRR. So they say
what is counted, and use neither set of abbreviations.
"""

from collections.abc import Mapping, Sequence

from evenface.core.words import exact_percent, listing, number, percent, plural
from evenface.findings.wording import Text, finding


def budget_in_words(budget: float) -> str:
    """Writes a budget in the unit of the rises that it limits: 0.05 is "the budget of 5 points"."""
    return f"the budget of {100 * budget:g} {'point' if budget == 0.01 else 'points'}"


# The faces that a fit learns from.


@finding("faces-not-fitted", "info")
def faces_left_out_of_fit(
    *, method: str, faces: int, not_found: int, blank: int, methods_that_infer: Sequence[str]
) -> Text:
    """`blank` counts the faces that were found, and left out for their blank attribute."""
    why = "have no embedding or no group" if blank else "have no embedding"
    fact = f"{not_found + blank:,} of {faces:,} faces {why}, and were left out of the fit."
    if not blank:
        return Text(fact)
    unused = f"the {plural(blank, 'face')} with a blank attribute"
    if method in methods_that_infer:
        return Text(
            fact, f"Add --budget to learn from {unused}. That hides more, but refuses more genuine pairs."
        )
    others = listing(methods_that_infer)
    return Text(fact, f"{method} cannot learn from {unused}; with --budget, {others} can.")


@finding("groups-inferred", "info")
def groups_inferred_for_fit(*, blank: int, faces: int) -> Text:
    return Text(
        f"{blank:,} of {faces:,} faces have a blank attribute. Their groups were guessed from their "
        "embeddings, both for the fit and for any error rate that it reports."
    )


@finding("few-people-to-fit", "warning")
def few_people_to_fit_on(*, groups: Mapping[str, int], enough: int, others_inferred: bool) -> Text:
    """`groups` has the number of labelled people in each group that is short of them."""
    whom = "labelled people" if others_inferred else "people"
    sizes = ", ".join(f"{name} ({people})" for name, people in groups.items())
    return Text(
        f"These groups have fewer than {enough} {whom} to fit on: {sizes}.",
        "Expect the mitigation to do less for them.",
    )


@finding("small-groups-pooled", "warning")
def small_groups_pooled(*, groups: int, least_people: int) -> Text:
    return Text(
        f"{plural(groups, 'group')} of fewer than {least_people} people got no correction of their own, "
        "because the average of so few people is close to their actual faces.",
        "Fit on more people, or give fewer attributes with --group.",
    )


@finding("few-pairs-to-fit", "warning")
def few_pairs_for_group_thresholds(*, short: int, total: int, false_matches: int, fmr: float) -> Text:
    return Text(
        f"{short} of {total} groups have too few impostor pairs for a precise threshold. When "
        f"{exact_percent(fmr)} of the pairs are accepted, fewer than {false_matches} errors are expected in "
        "each."
    )


# The second set of faces, from --also.


@finding("also-not-found", "info")
def also_faces_not_found(*, left_out: int, faces: int) -> Text:
    return Text(f"{left_out:,} of {faces:,} faces in --also have no embedding, and were left out.")


@finding("also-shares-people", "info")
def also_shares_people(*, left_out: int, faces: int) -> Text:
    return Text(
        f"{left_out:,} of {faces:,} faces in --also were left out, because the person's name or photo is "
        "also in the main input."
    )


@finding("also-held-out", "info")
def also_people_held_out(*, left_out: int, faces: int) -> Text:
    return Text(
        f"{left_out:,} of {faces:,} faces in --also were kept out of the fit.",
        "Give the same set to `evenface probe --also`, and its attackers will learn from those faces.",
    )


@finding("also-lacks-columns", "info")
def also_lacks_columns(*, file: str, columns: Sequence[str]) -> Text:
    return Text(
        f"{file} has no column for {listing(columns)}. Missing attributes are guessed from the embeddings. "
        "Without a `person` column, every face is taken to be of a different person."
    )


@finding("also-unknown-values", "warning")
def also_has_unknown_values(*, column: str, unknown: Sequence[str], known: Sequence[str]) -> Text:
    return Text(
        f"In --also-faces, {column!r} has values that the main input lacks: {listing(unknown)}.",
        f"They count as blank; rename any that mean one of: {listing(known)}.",
    )


@finding("also-not-used", "warning")
def method_cannot_use_also(*, method: str, methods_that_can: Sequence[str]) -> Text:
    return Text(f"{method} cannot learn from --also, which was not used; {listing(methods_that_can)} can.")


# Where a budget may not hold, and for whom.


@finding("fnmr-estimated", "warning")
def fnmr_rise_estimated(*, people_needed: int, assumed_fnmr: float) -> Text:
    return Text(
        f"The rise in refusals could not be measured, because that needs {people_needed} people with two "
        f"faces each. It was estimated from the number of dimensions kept, assuming that {assumed_fnmr:.0%} "
        "of genuine pairs are refused without the mitigation.",
        "Check it with `evenface audit --mitigation` on people with several faces.",
    )


@finding("worst-group-pays-more", "warning")
def worst_group_exceeds_budget(*, budget: float, groups: Mapping[str, Sequence[float]]) -> Text:
    """`groups` has the FNMR of each such group before and after."""
    rises = (
        f"from {percent(before)} to {percent(after)} for {name}" for name, (before, after) in groups.items()
    )
    return Text(
        f"The share of genuine pairs refused rises {', and '.join(rises)}. That is more than "
        f"{budget_in_words(budget)}, which limits only the mean of the groups."
    )


@finding("budget-uncertain", "warning")
def rise_too_near_budget(*, budget: float, rise: float, standard_error: float, safe_budget: float) -> Text:
    return Text(
        f"The share of genuine pairs refused rises by {number(100 * rise)} points, with a standard error of "
        f"{number(100 * standard_error)}. On other people it may rise by more than "
        f"{budget_in_words(budget)}.",
        f"Fit on more people, or allow for a rise of {number(100 * safe_budget)} points.",
    )


@finding("budget-at-looser-fmr", "warning")
def budget_held_at_looser_fmr(*, target_fmr: float, fmr: float) -> Text:
    return Text(
        f"There are too few impostor pairs to set a threshold that accepts {exact_percent(target_fmr)} of "
        f"them, so the budget was checked at one that accepts {percent(fmr)}. At a stricter threshold, "
        "refusals may rise more."
    )


@finding("groups-not-priced", "warning")
def groups_left_out_of_budget(*, groups: Sequence[str]) -> Text:
    return Text(f"Nobody has two faces in {listing(groups)}, so the budget leaves them out.")


@finding("best-photos-pay-more", "warning")
def best_photos_exceed_budget(*, budget: float, before: float, after: float) -> Text:
    return Text(
        f"On your best photos, the share of genuine pairs refused rises from {percent(before)} to "
        f"{percent(after)}. That is far more than {budget_in_words(budget)}.",
        "If your system will see photos as good as those, fit on such photos, or lower the budget.",
    )


@finding("no-public-people", "warning")
def fitted_without_public_people(*, methods_that_can: Sequence[str]) -> Text:
    return Text(
        "A thief who has this file and a public set of labelled faces can guess people's groups better "
        "than was measured here.",
        f"Give such a set as --also to `fit` ({listing(methods_that_can)} take it), and then to `probe`.",
    )


# Using a fitted mitigation.


@finding("unlike-budget-photos", "warning")
def unlike_budget_photos(*, budget: float, shift: float, allowed: float) -> Text:
    """`shift` is the strangers' median cosine, which is 0 in the fitted photos and `allowed` by chance."""
    return Text(
        "These faces are unlike those that the mitigation was fitted on, so refusals may rise by far more "
        f"than {budget_in_words(budget)}.",
        "Measure it with `evenface audit --mitigation FILE --baseline none`, or fit on photos like these.",
    )


@finding("fitted-people", "warning")
def judged_on_people_fitted_on(*, fitted: int, people: int) -> Text:
    return Text(
        f"{fitted:,} of these {people:,} people have the name of someone the mitigation was fitted on. "
        "If they are the same people, the figures do not predict how it does on others.",
        "Judge it on people it has not seen: `fit --hold-out 0.4`, then `audit --held-out`.",
    )


@finding("held-out", "info")
def fitted_faces_left_out(*, faces: int, people: int, kept: int) -> Text:
    return Text(_held_out(plural(faces, "face"), people, kept))


@finding("held-out", "info")
def fitted_pairs_left_out(*, pairs: int, people: int, kept: int) -> Text:
    return Text(_held_out(plural(pairs, "listed pair"), people, kept))


def _held_out(what: str, people: int, kept: int) -> str:
    return (
        f"--held-out left out {what}, since the mitigation was fitted on {people:,} of the people. The "
        f"figures are for the other {kept:,} people."
    )


@finding("nobody-fitted", "warning")
def nobody_was_fitted_on() -> Text:
    return Text(
        "--held-out left nobody out: none of these people has the name of someone that the mitigation was "
        "fitted on.",
        "If some of them were given to `fit`, use the same names for them here.",
    )


@finding("encoder-in-doubt", "warning")
def encoder_in_doubt() -> Text:
    return Text(
        "These embeddings are not much like those that the mitigation was fitted on. They may come from "
        "another encoder, or from very different photos.",
        "Check that the encoder is the same. If it is, fit on faces more like these.",
    )


@finding("unfitted-groups", "warning")
def faces_in_no_fitted_group(*, faces: int) -> Text:
    return Text(
        f"{faces:,} faces are in none of the groups that the mitigation was fitted on, "
        "and keep the global threshold."
    )
