"""A probe's plots and tables for a paper, by name."""

from evenface.leakage.report import charts
from evenface.leakage.result import Probe
from evenface.render.exhibits import Exhibits, pick


def exhibits(probe: Probe, *, attribute: str | None = None) -> Exhibits:
    """Of the last attribute, which is the crossing of several, unless another is chosen."""
    name = list(probe.attributes)[-1] if attribute is None else attribute
    exposure = pick("attribute", name, probe.attributes)
    *before, confusion = charts.confusion_plots(name, exposure)
    plots = {
        "attacks": charts.attacks_plot(name, exposure),
        "confusion": confusion,
        "confusion-before": before[0] if before else None,
        "learning-curve": charts.curve_plot(name, exposure),
    }
    tables = {
        "attacks": charts.attacks_table(exposure),
        "groups": charts.precision_and_recall(exposure),
        "confusion": charts.confusion_table(exposure),
        "learning-curve": charts.curve_table(exposure),
    }
    return Exhibits(plots, tables, probe.provenance.simulated)
