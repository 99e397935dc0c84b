"""The demo's first screen: who is failed, what helps them, and what leaks."""

from evenface.auditing.report.frequencies import both_in_short
from evenface.auditing.report.gaps import contrasts
from evenface.auditing.report.view import setting
from evenface.auditing.result import Audit
from evenface.comparison.report.methods import named_method
from evenface.comparison.report.verdict import gain
from evenface.comparison.result import Comparison
from evenface.core import words
from evenface.leakage.report.verdict import chance, from_to
from evenface.leakage.result import Probe


def who_is_failed(audit: Audit) -> str:
    """Gives each gap between groups that the audit shows."""
    (system,) = audit.systems
    gaps = [f"{each.kind.label}: {both_in_short(each)}." for each in contrasts(audit, system)]
    if not gaps:
        return "Who is failed (audit): this test is too small to tell whether the groups differ."
    where = setting(system.operating_points[audit.headline])
    return f"Who is failed (audit): the groups differ by more than chance, {where}. {' '.join(gaps)}"


def what_helps(comparison: Comparison) -> str:
    """Names the method that the comparison recommends, with what it does to both errors."""
    opening, method = "What helps them (compare):", named_method(comparison)
    if comparison.recommendation.verdict == "none":
        return f"{opening} none of the mitigations tried is shown to make errors more even."
    before, after = (each.operating_points[comparison.headline] for each in (comparison.methods[0], method))
    outright = comparison.recommendation.verdict == "recommended"
    cost = "" if outright else ", but its cost is not shown to be small"
    return (
        f"{opening} the mitigation “{method.label}” makes errors more even{cost}. It was tested on fewer "
        f"photos, with {words.exact_percent(before.target_fmr)} of impostors let through overall. "
        f"{words.capitalised(gain(before, after))} Refusals of the right person go "
        f"{from_to(before.overall.fnmr, after.overall.fnmr)}."
    )


def what_leaks(probe: Probe) -> str:
    """Says how often the best attacker reads a person's group from their embedding."""
    (leak,) = (exposure.leak for exposure in probe.attributes.values())
    return (
        "What leaks (probe): from a stored embedding alone, an attacker names a person's ethnicity and "
        f"gender at least {words.value(leak.accuracy)} of the time. Guessing gets {chance(leak)}."
    )
