"""A comparison's plots and tables for a paper, by name."""

from evenface.comparison.report import methods
from evenface.comparison.result import Comparison
from evenface.render.exhibits import Exhibits


def exhibits(comparison: Comparison) -> Exhibits:
    return Exhibits(tables={"methods": methods.overview(comparison, comparison.headline)})
