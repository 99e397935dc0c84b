"""Findings about what a plan assumes."""

from collections.abc import Sequence

from evenface.core import words
from evenface.findings.wording import Text, finding


@finding("assumed-dependence", "info")
def plan_takes_dependence_from_bfw(*, rates: Sequence[str], has_pilot: bool) -> Text:
    why = "the pilot cannot show it" if has_pilot else "there is no pilot"
    named = words.listing([rate.upper() for rate in rates])
    return Text(
        f"For {named}, the plan assumes that errors cluster in some people as much as they do in the BFW "
        f"data set, since {why}.",
        "To measure that for your system, give a pilot that names its people and has four or more faces of "
        "each.",
    )


@finding("no-errors-in-pilot", "warning")
def pilot_has_no_errors(*, rate: str, groups: Sequence[str]) -> Text:
    """`groups` is empty for a pilot that has none."""
    error = "false match" if rate == "fmr" else "false non-match"
    where = f" in {words.listing(groups)}" if groups else ""
    return Text(
        f"The pilot has no {error}{where}. The plan does not assume a rate of 0. It assumes the "
        f"{rate.upper()} at which half of such pilots would have none."
    )


@finding("no-group", "warning")
def plan_is_for_one_group() -> Text:
    return Text(
        "The plan is for one group.",
        "Every group must pass, so a test of several needs more people in each: give --groups.",
    )


@finding("assumed-rejection", "info")
def plan_assumes_every_pair_is_scored() -> Text:
    return Text(
        "The plan assumes that every pair gets a score.",
        "If some photos will have no face found, add --expect rejection=RATE.",
    )


@finding("fixed-threshold", "info")
def plan_fixes_the_pilots_threshold(*, threshold: float) -> Text:
    return Text(
        f"The plan is for the threshold that --fmr set on the pilot, {words.score(threshold)}.",
        "Give that threshold to the audit. A threshold that is set again on the test has wider bounds, and "
        "passes less often.",
    )


@finding("assumed-pairs", "warning")
def pilots_groups_share_people() -> Text:
    return Text(
        "In the pilot one person is in several groups, but the plan assumes different people in each group. "
        "If the test has the same people in every group, rules on overall rates will pass less often than "
        "planned."
    )


@finding("assumed-pairs", "info")
def plan_keeps_share_across_groups(*, share: float) -> Text:
    return Text(
        f"As in the pilot, {share:.0%} of a group's impostor pairs are assumed to be with other groups. "
        "Another share would give another FMR."
    )


@finding("rows-left-out", "warning")
def plan_leaves_out_ungrouped_faces(*, faces: int) -> Text:
    return Text(f"No pair is planned for the {words.plural(faces, 'face')} with no group.")


@finding("too-few-calls", "warning")
def list_falls_short_of_power(*, power: float, target_power: float) -> Text:
    return Text(
        f"With this list, the chance that the gate passes is {power:.0%}, short of the {target_power:.0%} "
        "aimed for.",
        "Make the list longer before you pay to have it scored.",
    )
