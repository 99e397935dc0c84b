"""Findings about what a diagnosis could not look at."""

from collections.abc import Sequence

from evenface.core.policy import Policy
from evenface.core.words import plural
from evenface.findings.wording import Text, finding


@finding("labels-not-checked", "info")
def labels_not_checked(*, faces: int, total: int, fewest: int) -> Text:
    """Counts the photos whose person has under `fewest`, or that have too few strangers to be set against."""
    return Text(
        f"The labels of {faces:,} of {total:,} photos were not checked.",
        f"Checking a label takes {fewest} photos of the person, and a few dozen of other people.",
    )


@finding("quality-not-used", "info")
def column_is_not_numbers(*, column: str) -> Text:
    return Text(
        f"The column {column!r} does not hold numbers, so it was not used as a measure of quality or pose.",
        "To see the refusals for each of its values, give it to --attempt.",
    )


@finding("quality-not-used", "warning")
def column_does_not_vary(*, column: str) -> Text:
    return Text(f"The column {column!r} does not vary, so it cannot be used to discard poor photos.")


@finding("quality-missing", "info")
def column_has_blanks(*, column: str, blanks: int, total: int) -> Text:
    return Text(
        f"The column {column!r} is blank for {blanks:,} of {total:,} rows. Those are never discarded as poor."
    )


@finding("policies-not-tried", "info")
def policies_lack_photos(*, policies: Sequence[Sequence[int]]) -> Text:
    """Lists the policies, as photos enrolled and tries, that hardly anyone has the photos for."""
    listed = "; ".join(Policy(*each).in_words() for each in policies)
    return Text(
        f"Hardly anyone has enough photos to try {plural(len(policies), 'policy', 'policies')}: {listed}."
    )


@finding("policies-not-tried", "warning")
def no_policies_for_lists() -> Text:
    return Text(
        "No other policy was tried, since a list fixes which photos are compared.",
        "Leave out --pairs and --templates to try some.",
    )


@finding("policies-not-tried", "warning")
def no_rate_for_policies() -> Text:
    return Text(
        "No other policy was tried: at this threshold either no impostor was accepted or all were, so there "
        "is no false accept rate at which to compare policies.",
        "Give --fmr in place of --threshold.",
    )


@finding("photos-not-shown", "warning")
def photos_not_found(*, photos: int, total: int) -> Text:
    return Text(
        f"{photos:,} of the {total:,} photos to review could not be read.",
        "Give --photos the folder that the faces' paths are relative to.",
    )
