"""The refusals without each factor, and error against discard."""

from collections.abc import Iterator

from evenface.core import words
from evenface.core.estimates import Estimate
from evenface.diagnosis.factors import WORST_PEOPLE, WORST_PHOTOS
from evenface.diagnosis.report.policies import OVERALL, bare_cell
from evenface.diagnosis.report.verdict import factor_words, floor_sentence, percentage_points, share_left
from evenface.diagnosis.result import Diagnosis, Discard, Remainder, Retakes
from evenface.render.document import (
    Block,
    Cell,
    Content,
    Figure,
    Record,
    Section,
    Table,
    table_of,
)
from evenface.render.planes import Line, line_chart
from evenface.render.plot import Plot
from evenface.render.scales import linear_scale
from evenface.render.styles import Style, group_styles

_NAMED_LINES = 8  # with more groups, only the two of the gap are named
_WORSE = {"higher": "under {}", "lower": "over {}", "nearer-zero": "over {} either way"}
_FOUND = " Whether higher or lower values are better was worked out from these same scores."


def factor_blocks(diagnosis: Diagnosis) -> list[Block]:
    """Gives the section on what goes with refusals."""
    if not diagnosis.factors:
        return ["The input names no people and has no column of quality or pose, so nothing can be left out."]
    unit = "photos" if diagnosis.source == "embeddings" else "genuine pairs"
    method = "Each figure is at the same threshold, with some genuine pairs left out."
    if diagnosis.discards:
        worst = f"the worst {words.exact_percent(WORST_PHOTOS)} of all {unit}"
        method += f" “Low”, “high” or “large” means {worst}, or as near to that share as equal values allow."
    if any(factor.kind == "people" for factor in diagnosis.factors):
        method += (
            f" “The most refused people” are the {words.exact_percent(WORST_PEOPLE)} of each group who are "
            "refused most."
        )
    by_group = Section(
        "Each group's refusals when a factor is left out", list(_by_group(diagnosis)), folded=True
    )
    return [method, factor_table(diagnosis), by_group if diagnosis.policies[0].groups else None]


def factor_table(diagnosis: Diagnosis) -> Table:
    """Tabulates the refusals of the gap's two groups without each factor, and what remains of the gap."""
    first, gap = diagnosis.policies[0], diagnosis.policies[0].gap
    if gap is None:
        overall: list[Record] = [{"Left out": "nothing", "Refused": bare_cell(first.overall.fnmr)}]
        overall += [
            {"Left out": factor_words(each), "Refused": _left(each.overall)} for each in diagnosis.factors
        ]
        return table_of("Refusals when each factor is left out", overall)
    two, established = (gap.worst, gap.best), gap.beyond_chance
    rows: list[list[Content]] = [
        [
            "nothing",
            *(bare_cell(first.groups[name].fnmr) for name in two),
            _gap(gap.difference, gap.ratio.value),
            "100%",
        ]
    ]
    rows += [
        [
            factor_words(each),
            *(_left(each.groups[name]) for name in two),
            _gap(each.gap, each.ratio),
            share_left(each),
        ]
        for each in diagnosis.factors
    ]
    headers = ["Left out", *two, "Gap, points", "Gap that remains"]
    columns = len(headers) if established else len(headers) - 1  # a share of no sure gap would mean nothing
    note = (
        "The last column is the gap in points, as a share of the gap with nothing left out. Over 100% means "
        "that the gap has widened."
        if established
        else ""
    )
    return Table(
        "Refusals when each factor is left out", headers[:columns], [row[:columns] for row in rows], note
    )


def _gap(difference: Estimate | None, ratio: float | None) -> Cell:
    """Makes a cell of a gap in points, with its interval and the gap as a ratio."""
    if difference is None or difference.value is None:
        return Cell(words.NOT_MEASURED)
    as_ratio = () if ratio is None else (f"ratio {words.times(ratio)}",)
    return Cell(
        percentage_points(difference.value), (words.interval(difference, percentage_points), *as_ratio)
    )


def _left(own: Remainder) -> Cell:
    """Makes a cell of the refusals that are left, and of how many pairs went."""
    gone = "" if own.left_out is None else f"{words.percent(own.left_out)} of pairs left out"
    return Cell(words.value(own.fnmr), tuple(filter(None, [words.interval(own.fnmr), gone])))


def _by_group(diagnosis: Diagnosis) -> Iterator[Table]:
    """Tabulates every group's refusals, a few factors at a time so that a table fits the page."""
    first, abreast = diagnosis.policies[0], 4
    for start in range(0, len(diagnosis.factors), abreast):
        factors = diagnosis.factors[start : start + abreast]
        rows: list[list[Content]] = [
            [OVERALL, bare_cell(first.overall.fnmr), *(_left(f.overall) for f in factors)]
        ]
        rows += [
            [name, bare_cell(own.fnmr), *(_left(each.groups[name]) for each in factors)]
            for name, own in first.groups.items()
        ]
        yield Table(
            "Refusals when the factor in the heading is left out",
            ["Group", "nothing", *map(factor_words, factors)],
            rows,
        )


def discard_blocks(diagnosis: Diagnosis) -> list[Block]:
    """Gives the section on floors of quality and pose."""
    if not diagnosis.discards:
        return ["There is no measure of quality or pose. Name a column with --quality or --pose."]
    return [
        "A floor is the lowest quality that is accepted: a person whose photo is worse is asked for a "
        "retake. Refusals are counted at the same threshold, among the pairs that pass the floor. A retake "
        "is a cost in itself, and the next photo may be no better.",
        *(
            Figure(
                f"Refusals and retakes as more are discarded for their {discard.column}.",
                floor_sentence(discard) + (_FOUND if discard.direction == "found" else ""),
                [discard_plot(diagnosis, discard, "fnmr"), discard_plot(diagnosis, discard, "retake")],
                retake_table(discard),
            )
            for discard in diagnosis.discards
        ),
    ]


def discard_plot(diagnosis: Diagnosis, discard: Discard, rate: str) -> Plot:
    """Charts each group's `fnmr` or `retake` against the share that is discarded overall."""
    groups, gap = list(discard.floors[0].groups), diagnosis.policies[0].gap
    named = groups if len(groups) <= _NAMED_LINES else [gap.worst, gap.best] if gap else []
    styles = group_styles(groups)
    overall = [floor.overall for floor in discard.floors]
    series: list[tuple[str, Style | None, list[Retakes]]] = [(OVERALL, Style(), overall)]
    series += [
        (name, styles[name] if name in named else None, [floor.groups[name] for floor in discard.floors])
        for name in groups
    ]
    discarded = [floor.overall.retake.value or 0 for floor in discard.floors]
    lines = []
    for name, style, by_floor in series:
        points = [(x, getattr(own, rate).value) for x, own in zip(discarded, by_floor, strict=True)]
        usual = points[discard.usual]
        known = [point for point in points if point[1] is not None]
        lines.append(Line(name, style, known, usual if usual in known else None))
    what = "refused" if rate == "fnmr" else "asked for a retake"
    x = linear_scale(f"{discard.unit} discarded, in all groups together", discarded, words.percent)
    y = linear_scale(what, [0, *(up for line in lines for _, up in line.points)], words.percent)
    return line_chart(f"{what.capitalize()}, by {discard.column}", lines, x, y, "floor in the table")


def retake_table(discard: Discard) -> Table:
    """Tabulates who is asked for a retake under the usual floor, and their refusals with and without it."""
    before, floor = discard.floors[0], discard.floors[discard.usual]
    rows: list[list[Content]] = [[OVERALL, floor.overall.retake, before.overall.fnmr, floor.overall.fnmr]]
    rows += [[name, own.retake, before.groups[name].fnmr, own.fnmr] for name, own in floor.groups.items()]
    title = f"A retake where {discard.column} is {_WORSE[discard.better].format(words.score(floor.limit))}"
    headers = ["Group", "Asked for a retake", "Refused, of all attempts", "Refused, of those kept"]
    return Table(title, headers, rows)
