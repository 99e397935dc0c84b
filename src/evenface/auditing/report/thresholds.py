"""One threshold for everyone beside one for each group, and accuracy over folds."""

from dataclasses import replace

from evenface.auditing.report.rates import impostor_share
from evenface.auditing.report.view import KINDS, SystemView, kinds_at, name_of
from evenface.core import words
from evenface.metrics.results import AccuracyTable, OperatingPoint
from evenface.render.charts import Panel, Row, interval_chart
from evenface.render.document import Block, Record, Rows, Table, estimate_cell, table_of
from evenface.render.plot import Plot

_MOST_FOLDS = 20  # whose accuracies are listed


def policies_table(view: SystemView, point: OperatingPoint) -> Table | None:
    """Tabulates held-out rates under one threshold for all, and under each group's own."""
    one, own = point.policies.get("global"), point.policies.get("per_group")
    if one is None or own is None or not own.groups:
        return None
    shared, separate = view.with_overall(one.overall, one.groups), view.with_overall(own.overall, own.groups)
    rows: Rows = [
        [
            name,
            *(kind.of(rates[name]) for kind in KINDS for rates in (shared, separate)),
            "" if name == view.overall else words.score(separate[name].threshold),
        ]
        for name in shared
        if name in separate
    ]
    ratios = (one.fmr_max_min, own.fmr_max_min, one.fnmr_max_min, own.fnmr_max_min)
    rows.append(["Highest / lowest", *(estimate_cell(ratio, words.times) for ratio in ratios), ""])
    headers = [
        f"{kind.short}, {rule}" for kind in kinds_at(point) for rule in ("one threshold", "own threshold")
    ]
    note = (
        "The data is split into parts, called folds, and each fold is judged at thresholds that were set on "
        "the other folds. So these rates differ from those at the operating point itself. The thresholds "
        "shown are averages over the folds."
    )
    if one.overall.threshold is not None:
        note = f"The threshold for everyone is {words.score(one.overall.threshold)}. {note}"
    title = f"One threshold or each group's own, at {name_of(point)}"
    return Table(title, ["Group", *headers, "Own threshold"], rows, note)


def policies_plot(view: SystemView, point: OperatingPoint) -> Plot | None:
    """Plots held-out rates under one threshold for all, and under each group's own."""
    one, own = point.policies.get("global"), point.policies.get("per_group")
    if one is None or own is None or not own.groups:
        return None
    panels = (
        Panel(
            kind.name,
            [
                Row(name, kind.of(rates), view.style(name), before=kind.of(one.groups[name]))
                for name, rates in view.some(own.groups).items()
            ],
            f"{kind.attempt} attempts that {kind.verb}",
            stages=("one threshold for all", "the group's own threshold"),
            reference=("target", point.target_fmr) if kind.key == "fmr" and point.target_fmr else None,
        )
        for kind in kinds_at(point)
    )
    return interval_chart(f"One threshold or each group's own, at {name_of(point)}", *panels)


def explained_policies_table(view: SystemView, point: OperatingPoint) -> Table | None:
    """Gives the table of both policies, with a note on what a threshold for each group is for."""
    table = policies_table(view, point)
    purpose = (
        f"Giving each group its own threshold aims to bring every group's {view.terms.fmr} to the target. "
        f"It also changes each group's {view.terms.fnmr}. It needs each person's group to be known when "
        "they are checked."
    )
    return table and replace(table, note=f"{purpose} {table.note}")


def accuracy_table(view: SystemView) -> Table | None:
    """Tabulates accuracy by group, as the paper's Table III does."""
    table = view.system.accuracy_table
    if table is None:
        return None
    rows: list[Record] = [
        {
            "Group": name,
            f"Genuine {view.terms.pairs}": words.count(group.genuine_pairs),
            f"Impostor {view.terms.pairs}": words.count(group.impostor_pairs),
            "Accuracy, one threshold": group.at_global,
            "Own threshold": words.score(group.own_threshold),
            "Accuracy, own threshold": group.at_own,
        }
        for name, group in view.some(table.groups).items()
    ]
    return table_of("Accuracy by group, at the most accurate thresholds", rows, _rfw(table))


def accuracy_blocks(view: SystemView) -> list[Block]:
    """States the system's accuracy and the folds behind it, and tabulates each group's."""
    accuracy, table = view.system.accuracy, view.system.accuracy_table
    if table is None or accuracy.value is None:
        why = f" {words.sentence(accuracy.reason)}" if accuracy.reason else ""
        return [f"Accuracy over folds was not measured.{why}"]
    text = (
        "Accuracy, the share of pairs judged correctly, is "
        f"{words.with_interval(accuracy)}{impostor_share(view.system)}; another mix would give another "
        "figure. "
    )
    if table.threshold is not None:
        text += f"The mean threshold is {words.score(table.threshold)}. "
    folds = [f"{fold}: {words.percent(value)}" for fold, value in table.folds.items()]
    text += f"{words.sentence(table.protocol)} By fold, {'; '.join(folds[:_MOST_FOLDS])}"
    text += "; …" if len(folds) > _MOST_FOLDS else "."
    return [text, accuracy_table(view)]


def _rfw(table: AccuracyTable) -> str:
    """States the two figures that results on RFW are given with, where they are known."""
    if table.rfw_ser is None or table.rfw_std is None or table.rfw_std.value is None:
        return ""
    std = words.with_interval(table.rfw_std)
    text = (
        "Results on the RFW benchmark use two figures from the last column. The standard deviation of the "
        f"accuracies (STD) is {std}"
    )
    if table.rfw_ser.value is not None:
        ser = words.with_interval(table.rfw_ser, words.times)
        text += f", and the highest error rate divided by the lowest (SER) is {ser}"
    return f"{text}."
