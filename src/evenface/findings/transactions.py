"""Findings about transactions: who could not make one, and what was drawn."""

from collections.abc import Sequence
from typing import Literal

from evenface.core.words import listing, plural
from evenface.findings.checks import HOW_UNSCORED_COUNT
from evenface.findings.wording import Text, finding


@finding("too-few-photos", "warning")
def people_with_too_few_photos(
    *, people: int, total: int, groups: Sequence[str], short: Sequence[int], sizes: Sequence[int]
) -> Text:
    """Counts the people with no genuine transaction: `short` of the `sizes` people in each of `groups`."""
    by_group = [
        f"{few:,} of {size:,} in {name}" for name, few, size in zip(groups, short, sizes, strict=True)
    ]
    return Text(
        f"{people:,} of {total:,} people have too few separate photos for this policy, and are not in the "
        f"false reject rates{f': {listing(by_group)}' if by_group else ''}.",
        "A gate counts them as always refused. Add photos of them, or declare with --enough-photos-only "
        "that the test covers only the other people.",
    )


@finding("copies-not-tried", "info")
def copies_left_out_of_transactions(*, faces: int) -> Text:
    """Counts the faces that are copies of another of the same person."""
    return Text(
        f"Left out of the transactions: {plural(faces, 'face')} so like another of the same person as to be "
        "the same photo.",
        "A copy does not count as a second try, and adds nothing to a template.",
    )


@finding("transactions-sampled", "warning")
def impostor_transactions_sampled(*, drawn: int, possible: int) -> Text:
    """Says that the data could measure a lower false accept rate than these draws do."""
    return Text(
        f"{drawn:,} of {possible:,} possible impostor transactions were drawn, and too few were accepted to "
        "measure every rate.",
        "Draw more with --draws before you look for more people.",
    )


@finding("too-few-errors", "warning")
def few_independent_errors(
    *, system: str, threshold: float, rate: Literal["fmr", "fnmr"], fewer_than: int, groups: Sequence[str]
) -> Text:
    """Says that many errors among drawn transactions come from few people: in `groups`, or else overall."""
    errors = "false accepts" if rate == "fmr" else "false rejects"
    where = f"in {listing(groups)}" if groups else "overall"
    return Text(
        f"At threshold {threshold:.4g}, the {errors} of {system} {where} come from so few people and photos "
        f"that they give less evidence than {fewer_than} independent errors would.",
        "Rely on the intervals, not on the counts.",
    )


@finding("transactions", "info")
def rows_merged_into_transactions(*, rows: int, transactions: int, tries: int) -> Text:
    """Says how a log was read. `tries` is the most rows in a transaction."""
    return Text(
        f"The log's {plural(rows, 'row')} make {plural(transactions, 'transaction')}, the longest of "
        f"{plural(tries, 'row')}. Each has the best score of its rows."
    )


@finding("strangers-had-one-try", "warning")
def strangers_had_one_try(*, tries: int) -> Text:
    return Text(
        f"Genuine users had up to {tries} tries, but no impostor had more than one, so the false accept "
        f"rate may be up to {tries} times what is shown.",
        "Give impostors as many tries. Until then, no limit on false accepts can pass.",
    )


@finding("mixed-groups", "warning")
def transactions_span_groups(*, transactions: int, total: int) -> Text:
    return Text(
        f"In {transactions:,} of {plural(total, 'transaction')} the tries belong to different groups, so "
        "those transactions have no group.",
        "A gate counts their errors against each group in turn.",
    )


@finding("unscored", "warning")
def tries_without_a_score(
    *,
    system: str,
    failed: int,
    unit: Literal["face", "row"],
    transactions: int,
    total: int,
    counted_as: str | None = None,
) -> Text:
    """Counts the `failed` faces, or rows of a log, and the `transactions` that they leave with no score."""
    enrolling = ", or one photo fewer to enrol" if unit == "face" else ""
    return Text(
        f"{system} has no score for {plural(failed, unit)}. Each counts as a failed try{enrolling}. That "
        f"leaves {transactions:,} of {plural(total, 'transaction')} with no score at all.",
        HOW_UNSCORED_COUNT[counted_as] if transactions else "",
    )
