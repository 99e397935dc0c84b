"""The probe's evidence: every attacker, the learning curve, and which group is taken for which."""

from evenface.leakage.report.verdict import attack_name
from evenface.leakage.result import Confusion, Exposure, Leak
from evenface.render import words
from evenface.render.charts import Row, interval_chart
from evenface.render.document import (
    Block,
    Cell,
    Figure,
    Rows,
    Table,
    estimate_cell,
)
from evenface.render.heatmap import heatmap

_AXIS = "Right guesses, groups weighted equally"
_MOST_COLUMNS = 12


def attacks_figure(attribute: str, exposure: Exposure) -> Figure:
    leaks = {"Accuracy": exposure.leak}
    if exposure.before is not None:
        leaks = {"Before": exposure.before, "After": exposure.leak}
    order = [attack_name(attack) for attack in exposure.leak.attacks]
    found = {
        stage: {attack_name(attack): attack.accuracy for attack in leak.attacks}
        for stage, leak in leaks.items()
    }
    plots = [
        interval_chart(
            f"{stage}: {attribute}",
            [Row(name, accuracy[name], hollow=stage == "Before") for name in order],
            _AXIS,
            references={"chance": exposure.leak.chance},
            include=(0, 1),
        )
        for stage, accuracy in found.items()
    ]
    rows: Rows = [[name, *(accuracy[name] for accuracy in found.values())] for name in order]
    caption = (
        "Further right is a larger leak. An “averaged” attacker is given the mean of a person's embeddings "
        "instead of one."
    )
    if any(attack.trained_on == "fitted" for attack in exposure.leak.attacks):
        caption += " “Fitted people” means that it learned from the people the mitigation was fitted on"
        caption += ", and “all people” from them and others."
    return Figure("Every attacker", caption, plots, Table("Accuracy by attacker", ["Attacker", *found], rows))


def curve_figure(attribute: str, exposure: Exposure) -> Figure | None:
    if (curve := exposure.learning_curve) is None:
        return None
    points = {words.plural(point.people, "person", "people"): point.accuracy for point in curve.points}
    plot = interval_chart(
        f"Leak of {attribute}, by the attacker's people",
        [Row(name, accuracy) for name, accuracy in points.items()],
        _AXIS,
        references={"chance": exposure.leak.chance},
        include=(0, 1),
    )
    caption = f"The strongest attacker ({attack_name(curve.attack)}), given fewer people to learn from. " + (
        "The leak is still rising, so an attacker with more people would read more."
        if curve.still_rising
        else "No rise is seen at the end, which does not show that many more people would not help."
    )
    table = Table("Accuracy by the attacker's people", ["Learnt from", "Accuracy"], list(points.items()))
    return Figure("With fewer people", caption, [plot], table)


def confusion_blocks(attribute: str, exposure: Exposure) -> list[Block]:
    stages = {"": exposure.confusion}
    if exposure.confusion_before is not None:
        stages = {" before": exposure.confusion_before, " after": exposure.confusion}
    names = list(exposure.confusion.shares)
    plots = [
        heatmap(
            f"Guesses at {attribute}{stage}",
            names,
            names,
            [list(row.values()) for row in confusion.shares.values()],
            "Rows: the true group. Columns: the guess.",
        )
        for stage, confusion in stages.items()
    ]
    linear = exposure.confusion.attacker == "linear"
    attacker = "The linear attacker" if linear else "The attacker of Robinson et al. (2023)"
    caption = (
        f"{attacker}, given one face. A dark diagonal means that it tells the "
        "groups apart. probe-confusion.csv has every cell."
    )
    shares = [
        [name + stage, *map(words.percent, row.values())]
        for stage, confusion in stages.items()
        for name, row in confusion.shares.items()
    ]
    table = Table("Share of guesses", ["True group", *names], shares) if len(names) <= _MOST_COLUMNS else None
    return [
        Figure("Which group is taken for which", caption, plots, table),
        _precision_and_recall(exposure.leak, stages),
    ]


def _precision_and_recall(leak: Leak, stages: dict[str, Confusion]) -> Table:
    measures = {"Precision": "precision", "Recall": "recall", "F1": "f1"}
    names = [Cell(name, (words.plural(size, "person", "people"),)) for name, size in leak.people.items()]
    columns = [
        [estimate_cell(getattr(row, field), "{:.3f}".format) for row in (*item.groups.values(), item.mean)]
        for field in measures.values()
        for item in stages.values()
    ]
    return Table(
        "Precision, recall and F1 of that attacker (the paper's Table IV)",
        ["Group", *(measure + stage for measure in measures for stage in stages)],
        list(zip([*names, Cell("Mean")], *columns, strict=True)),
        f"Lower is more private; guessing gets {leak.chance:.3f}. Groups are weighted as if equally large.",
    )
