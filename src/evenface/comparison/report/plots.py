"""Names a comparison's plots and tables, for `plot` and `to_latex`."""

from dataclasses import replace

from evenface.comparison.report import curves, frontier, groups, methods
from evenface.comparison.result import Comparison
from evenface.options.declare import checked
from evenface.options.types import Fraction
from evenface.render.exhibits import Exhibits, pick


def exhibits(
    comparison: Comparison,
    *,
    method: str | None = None,
    attribute: str | None = None,
    fmr: float | str | None = None,
) -> Exhibits:
    """Makes those of the verdict's method, the first attribute and the leading target, by default."""
    if fmr is not None:
        targets = {target.target_fmr: index for index, target in enumerate(comparison.targets)}
        comparison = replace(comparison, headline=pick("target FMR", checked("fmr", fmr, Fraction), targets))
    index, attributes = comparison.headline, {name: name for name in comparison.methods[0].leaks}
    leaked = next(iter(attributes), None) if attribute is None else pick("attribute", attribute, attributes)
    outcomes = {each.label: each for each in comparison.methods}
    outcome = methods.named_method(comparison) if method is None else pick("method", method, outcomes)
    plots = {
        "frontier": None if leaked is None else frontier.frontier_plot(comparison, leaked),
        "trade-off": methods.trade_off_plot(comparison),
        "leaks": None if leaked is None else frontier.leak_plot(comparison, leaked),
        "percent-error": groups.percent_error_plot(comparison, outcome),
        "fnmr": groups.fnmr_plot(comparison, outcome),
        "tpr": groups.tpr_plot(comparison),
        "det": curves.methods_det_plot(comparison, None if method is None else outcome),
        "group-det": curves.groups_det_plot(comparison, outcome),
    }
    tables = {
        "methods": methods.overview(comparison, index),
        "changes": methods.changes(comparison, index),
        "refusals": methods.refusal_changes(comparison, index),
        "fnmr": frontier.fnmr_table(comparison),
        "leaks": frontier.leak_table(comparison),
        "percent-error": groups.percent_error_table(comparison, index),
        "tpr": groups.tpr_table(comparison, index),
        "flips": groups.flips_table(comparison),
    }
    return Exhibits(plots, tables, comparison.provenance.simulated)
