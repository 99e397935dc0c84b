"""An audit's plots and tables for a paper, by name."""

from evenface.auditing.report import rates
from evenface.auditing.report.view import views
from evenface.auditing.result import Audit
from evenface.render.exhibits import Exhibits


def exhibits(audit: Audit) -> Exhibits:
    view = views(audit, 48)[0]
    return Exhibits(tables={"rates": rates.rates_table(view, view.headline)})
