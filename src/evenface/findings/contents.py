"""Findings that `check` makes from the counts of pairs alone."""

from collections.abc import Sequence

from evenface.core.words import exact_percent, listing, plural
from evenface.findings.wording import Text, finding


@finding("too-few-errors", "warning")
def too_few_pairs_for_targets(
    *,
    fewest_errors: int,
    strictest_fmr: float,
    groups: Sequence[str],
    smallest_group: str | None,
    impostor_pairs: int,
    unsupported_fmr: float,
    impostor_pairs_needed: int,
    all_pairs: bool,
) -> Text:
    """`groups` is empty, and `smallest_group` None, where the input names no groups."""
    more = (
        "faces of the same people may be enough"
        if all_pairs
        else "pairs of the same people may be enough, often at no cost"
    )
    return Text(
        f"Fewer than {fewest_errors} false matches are expected at FMR {exact_percent(strictest_fmr)} in "
        f"{listing(groups) or 'the input'}. With {plural(impostor_pairs, 'impostor pair')} in "
        f"{smallest_group or 'the input'}, an FMR of {exact_percent(unsupported_fmr)} or below cannot be "
        f"measured; that takes {impostor_pairs_needed:,} or more.",
        f"More {more}: see `evenface plan`.",
    )
