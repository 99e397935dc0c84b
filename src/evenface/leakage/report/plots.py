"""A probe's plots and tables for a paper, by name."""

from evenface.leakage.report.charts import attacks_figure
from evenface.leakage.result import Probe
from evenface.render.exhibits import Exhibits


def exhibits(probe: Probe) -> Exhibits:
    return Exhibits(tables={"attacks": attacks_figure(*next(iter(probe.attributes.items()))).table})
