"""Draws a probe's evidence: every attacker, the learning curve, and which group is taken for which."""

from dataclasses import replace

from evenface.core import words
from evenface.core.estimates import Estimate
from evenface.leakage.report.verdict import attack_name
from evenface.leakage.result import Confusion, Exposure, Leak, Probe
from evenface.render.charts import Panel, Row, interval_chart
from evenface.render.document import Block, Cell, Figure, Rows, Table, estimate_cell
from evenface.render.exhibits import Exhibits, pick
from evenface.render.heatmap import heatmap
from evenface.render.plot import Plot

GUESSES = "correct guesses, with groups weighted equally"
_MOST_COLUMNS = 12  # in the table under a matrix
_MOST_IN_MATRIX = 24  # groups whose names can be read on a page


def exhibits(probe: Probe, *, attribute: str | None = None) -> Exhibits:
    """Names the plots and tables of one attribute: by default the last, which is the crossing of several."""
    name = list(probe.attributes)[-1] if attribute is None else attribute
    exposure = pick("attribute", name, probe.attributes)
    *before, confusion = _confusion_plots(name, exposure)
    plots = {
        "attacks": _attacks_plot(name, exposure),
        "confusion": confusion,
        "confusion-before": before[0] if before else None,
        "learning-curve": _curve_plot(name, exposure),
    }
    tables = {
        "attacks": _attacks_table(exposure),
        "groups": _precision_and_recall(exposure),
        "confusion": _confusion_table(exposure),
        "learning-curve": _curve_table(exposure),
    }
    return Exhibits(plots, tables, probe.provenance.simulated)


def evidence(attribute: str, exposure: Exposure) -> list[Block]:
    """Gives what the page shows of one attribute."""
    return [
        _attacks_figure(attribute, exposure),
        _curve_table(exposure),
        _confusion_block(attribute, exposure),
        _precision_and_recall(exposure),
    ]


def _accuracies(leak: Leak | None) -> dict[str, Estimate]:
    return {attack_name(attack): attack.accuracy for attack in leak.attacks} if leak else {}


def _guesses_plot(title: str, rows: list[Row], leak: Leak) -> Plot:
    stages = ("before the mitigation", "after it")
    panel = Panel(title, rows, GUESSES, reference=("chance", leak.chance), include=(0, 1), stages=stages)
    return interval_chart(title, panel)


def _attacks_plot(attribute: str, exposure: Exposure) -> Plot:
    """Plots each attack's accuracy, beside its accuracy before any mitigation."""
    before = _accuracies(exposure.before)
    rows = [Row(name, after, before=before.get(name)) for name, after in _accuracies(exposure.leak).items()]
    return _guesses_plot(f"Leak of {attribute}, by attacker", rows, exposure.leak)


def _attacks_table(exposure: Exposure) -> Table:
    """Tabulates each attack's accuracy, before and after any mitigation."""
    before, after = _accuracies(exposure.before), _accuracies(exposure.leak)
    stages = {"Before": before, "After": after} if before else {"Accuracy": after}
    rows: Rows = [[name, *(found[name] for found in stages.values())] for name in after]
    return Table("Accuracy by attacker", ["Attacker", *stages], rows)


def _attacks_figure(attribute: str, exposure: Exposure) -> Figure:
    """Puts the plot of the attacks with its table, and says how to read them."""
    caption = (
        "The further right, the larger the leak. Each row is one kind of model: an MLP is a neural "
        "network, and k-NN guesses from the most similar faces. An “averaged” attacker is given all of a "
        "person's embeddings instead of one."
    )
    if any(attack.trained_on == "fitted" for attack in exposure.leak.attacks):
        caption += (
            " “Fitted people” means that the attacker learned from the people whom the mitigation was "
            "fitted on,"
        )
        caption += " and “all people” that it learned from others too."
    if any(attack.trained_on == "everyone" for attack in exposure.leak.attacks):
        caption += " “Outside people” are those given with --also, who stand for a thief's public data."
    return Figure("Every attacker.", caption, [_attacks_plot(attribute, exposure)], _attacks_table(exposure))


def _curve_points(exposure: Exposure) -> dict[str, Estimate]:
    points = exposure.learning_curve.points if exposure.learning_curve else ()
    return {words.plural(point.people, "person", "people"): point.accuracy for point in points}


def _curve_plot(attribute: str, exposure: Exposure) -> Plot | None:
    """Plots the learning curve, if there is one."""
    rows = [Row(name, accuracy) for name, accuracy in _curve_points(exposure).items()]
    title = f"Leak of {attribute}, by the number of people to learn from"
    return _guesses_plot(title, rows, exposure.leak) if rows else None


def _curve_table(exposure: Exposure) -> Table | None:
    """Tabulates the learning curve, if there is one."""
    if (curve := exposure.learning_curve) is None:
        return None
    if curve.still_rising:
        trend = "Its accuracy is still rising, so an attacker with more people would do better."
    else:
        trend = "No rise is seen at the end, but many more people might still help it."
    note = f"The best attacker tried ({attack_name(curve.attack)}) was trained again on fewer people. {trend}"
    rows = list(_curve_points(exposure).items())
    return Table("Accuracy by the number of people to learn from", ["Learned from", "Accuracy"], rows, note)


def _stages(exposure: Exposure) -> dict[str, Confusion]:
    """Gives each confusion matrix, by the words that follow its title."""
    if exposure.confusion_before is None:
        return {"": exposure.confusion}
    return {" before": exposure.confusion_before, " after": exposure.confusion}


def _confusion_plots(attribute: str, exposure: Exposure) -> list[Plot]:
    """Plots the confusion matrix before the mitigation, if there is one, and after."""
    return [
        heatmap(
            f"Guesses at {attribute}{stage}",
            list(confusion.shares),
            [list(row.values()) for row in confusion.shares.values()],
            "Rows: the true group. Columns: the guess.",
        )
        for stage, confusion in _stages(exposure).items()
    ]


def _confusion_table(exposure: Exposure) -> Table:
    """Tabulates the confusion matrix, before and after any mitigation."""
    shares = [
        [name + stage, *map(words.percent, row.values())]
        for stage, confusion in _stages(exposure).items()
        for name, row in confusion.shares.items()
    ]
    return Table("Share of guesses", ["True group", *exposure.confusion.shares], shares)


def _confusion_block(attribute: str, exposure: Exposure) -> Block:
    """Shows the confusion matrix. Two groups need no plot, and very many have no room for one."""
    groups, table = len(exposure.confusion.shares), _confusion_table(exposure)
    linear = exposure.confusion.attacker == "linear"
    attacker = "The linear attacker" if linear else "The attacker of Robinson et al. (2023)"
    caption = (
        f"{attacker} made these guesses, each from one face. All the figures are in probe-confusion.csv."
    )
    if groups <= 2:
        return replace(table, note=caption)
    if groups > _MOST_IN_MATRIX:
        return caption
    return Figure(
        "Which group is taken for which.",
        f"{caption} A dark diagonal means that the attacker tells the groups apart.",
        _confusion_plots(attribute, exposure),
        table if groups <= _MOST_COLUMNS else None,
    )


def _precision_and_recall(exposure: Exposure) -> Table:
    """Makes the paper's Table IV."""
    leak, stages = exposure.leak, _stages(exposure)
    measures = {"Precision": "precision", "Recall": "recall", "F1": "f1"}
    names = [Cell(name, (words.plural(size, "person", "people"),)) for name, size in leak.people.items()]
    columns = [
        [estimate_cell(getattr(row, field), "{:.3f}".format) for row in (*item.groups.values(), item.mean)]
        for field in measures.values()
        for item in stages.values()
    ]
    return Table(
        "Precision, recall and F1 of the guesses (Table IV in Robinson et al., 2023)",
        ["Group", *(measure + stage for measure in measures for stage in stages)],
        list(zip([*names, Cell("Mean")], *columns, strict=True)),
        "Precision is how often a guess of the group is right, recall is the share of the group that is "
        "guessed correctly, and F1 combines the two. These figures are for one attacker, and others may do "
        f"better. Guessing at random gets {leak.chance:.3f}. Groups are weighted as if they were equally "
        "large.",
    )
