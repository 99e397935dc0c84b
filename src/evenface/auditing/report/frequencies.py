"""Rates as a sentence tells them: “1 in 35”, in percent where any is high, or as counts where any are few.

All the rates in one sentence have the same format, so that they can be compared.
"""

from collections.abc import Sequence

from evenface.auditing.report.gaps import Contrast
from evenface.auditing.report.view import ErrorWording
from evenface.core import words
from evenface.core.estimates import Rate

_FEW_ERRORS = 10  # below which a rate is told as its counts, since “1 in 1,800” would sound surer
_NEARLY_ALL = 0.995  # from which the counts say more than a share
_ONE_IN_TEN = 0.1  # above which “1 in N” rounds too coarsely


def format_for(rates: Sequence[Rate]) -> words.Format:
    """Chooses one format for rates that stand side by side."""
    return words.one_in if all(0 < (rate.value or 0) <= _ONE_IN_TEN for rate in rates) else words.percent


def how_often(rate: Rate, kind: ErrorWording, beside: Rate, *, in_percent: bool = False) -> str:
    """Tells a rate as a clause, in a format that suits the one `beside` it too.

    For example: “about 1 in 35 impostor attempts succeeds”. `in_percent` is for a paragraph that has other
    percentages to compare it with.
    """
    if rate.value is None:
        return f"no {kind.attempt} attempts were measured"
    both = [rate] if beside.value is None else [rate, beside]
    if any(map(_is_told_as_counts, both)):
        return _counts_clause(rate, kind)
    if format_for(both) is words.one_in and not in_percent:
        return f"about {words.one_in(rate.value)} {kind.attempt} attempts {kind.verb}s"
    return f"about {words.percent(rate.value)} of {kind.attempt} attempts {kind.verb}"


def both_in_short(contrast: Contrast) -> str:
    """Tells two groups' rates in one format: “1 in 35 for A, 1 in 420 for B”."""
    higher, lower = contrast.rates[contrast.higher], contrast.rates[contrast.lower]
    if _is_told_as_counts(higher) or _is_told_as_counts(lower):
        first, second = _counts(higher, contrast.kind), _counts(lower, contrast.kind)
    else:
        show = format_for([higher, lower])
        first, second = show(higher.value or 0), show(lower.value or 0)
    return f"{first} for {contrast.higher}, {second} for {contrast.lower}"


def both_in_full(contrast: Contrast) -> str:
    """Tells two groups' rates in one format, as clauses that say what the rates are of."""
    higher, lower = contrast.rates[contrast.higher], contrast.rates[contrast.lower]
    first = f"{how_often(higher, contrast.kind, lower)} for {contrast.higher}"
    if _is_told_as_counts(higher) or _is_told_as_counts(lower):
        if not _is_told_as_counts(higher):
            first += f" (about {format_for([higher])(higher.value or 0)})"
        return f"{first}, and {_counts(lower, contrast.kind)} for {contrast.lower}"
    return f"{first}, and about {format_for([higher, lower])(lower.value or 0)} for {contrast.lower}"


def _is_told_as_counts(rate: Rate) -> bool:
    return not rate.value or rate.value >= _NEARLY_ALL or rate.errors < _FEW_ERRORS


def _counts(rate: Rate, kind: ErrorWording) -> str:
    return (words.out_of(rate) if rate.errors else f"none of {rate.trials:,}") + _limit(rate, kind)


def _limit(rate: Rate, kind: ErrorWording) -> str:
    if kind.with_limit and rate.high is not None and rate.errors < _FEW_ERRORS:
        return f" (the rate could be up to {words.percent(rate.high)})"
    return ""


def _counts_clause(rate: Rate, kind: ErrorWording) -> str:
    errors = f"{rate.errors:,}" if rate.errors else "none"
    attempts = words.plural(rate.trials, f"{kind.attempt} attempt")
    return f"{errors} of {attempts} {kind.verb}ed{_limit(rate, kind)}"
