"""A plan in words and as tables."""

from dataclasses import asdict, fields

import polars as pl

from evenface.auditing.planning.result import PeopleRange, Plan, Size
from evenface.core import words
from evenface.render.document import Block, Record, Table, table_of
from evenface.render.frames import estimate_columns
from evenface.render.terminal import one_line

LIST_FILE = "plan-pairs.csv"
_STARTS = {"pilot": "The pilot", "faces": "These faces", "list": "This list", "half": "Half the people"}
_RATES = {"fmr": "FMR", "fnmr": "FNMR", "rejection": "Rejection"}
_CHANGES = {"more-people": "More people", "more-faces": "More faces", "more-pairs": "More pairs"}


def plan_summary(plan: Plan) -> str:
    """Says what to test, how likely that is to pass, and what the answer rests on."""
    each = f" in each of {plan.groups} groups" if plan.groups > 1 else ""
    test = f"{plan.people_per_group:,} people{each}, with {plan.faces_per_person:,} faces a person"
    if sent := plan.pairs_to_send:
        lines = [
            f"If you score this list of {sent.calls:,} pairs, the chance that the gate passes is "
            f"{_chance(sent.power)}.",
            f"If you tested {test}, and scored all their pairs, it would be {_chance(plan.power)}.",
        ]
    else:
        lines = [
            f"Test {test}, and score all their pairs. The chance that the gate passes (the power) is then "
            f"{_chance(plan.power)}."
        ]
    lines.append(_caveat(plan.people_range))
    if len(plan.rule_power) > 1:
        rule, power = min(plan.rule_power.items(), key=lambda item: item[1])
        lines.append(f"The hardest rule is {rule!r}, whose own chance of passing is {_chance(power)}.")
    return "\n".join(map(one_line, lines))


def _caveat(people: PeopleRange | None) -> str:
    """Says what the plan assumes, and how many people it would take otherwise."""
    if people is None:
        return "That holds if the rates are as you expect."
    if people.over == "dependence":
        return (
            "That holds if the rates are as you expect, and if errors cluster in some people as much as "
            f"they do in the BFW data set. With no clustering the test needs {people.low:,} people; with "
            f"twice as much, the number is {words.count(people.high)}."
        )
    if people.high is None:
        return (
            "That holds if the true rates are the pilot's. Within the pilot's intervals, the test could "
            f"need as few as {people.low:,} people, or the rates could be such that no test would pass."
        )
    return (
        "That holds if the true rates are the pilot's. Within the pilot's intervals, the test could need "
        f"from {people.low:,} to {people.high:,} people."
    )


def summary_paragraph(plan: Plan) -> str:
    return " ".join(plan_summary(plan).split("\n"))


def sizes_table(plan: Plan) -> Table:
    """Sets the planned test beside a smaller one, and beside each other way to make that one enough."""
    start, planned = _STARTS[plan.start_from], _planned_size(plan)
    rows = [_size_row("Planned", planned), _size_row(start, plan.start)]
    notes = [] if plan.alternatives else [f"{start} would be large enough."]
    is_made_up = plan.start_from == "half"
    if is_made_up and plan.alternatives:
        notes.append(f"“{start}” shows what happens if you can recruit only half as many as planned.")
    for each in plan.alternatives:
        # Half of the plan has all its pairs already, and with more people it is the plan again.
        if each.size == planned or (is_made_up and each.change != "more-faces"):
            continue
        rows.append(_size_row(f"  with {_CHANGES[each.change].lower()}", each.size))
        if each.reason:
            notes.append(f"{_CHANGES[each.change]} alone would not be enough: {each.reason}.")
    notes.append("“People” is the number in each group, and “Faces” the number for each person.")
    title = (
        "The planned test, and ways to make a smaller one large enough" if plan.alternatives else "Test sizes"
    )
    return table_of(title, rows, " ".join(notes))


def detail_tables(plan: Plan) -> list[Block]:
    """Shows each rule's own power, the rates that were assumed, and how the calls are spent."""
    rules: list[Record] = [{"Rule": rule, "Power": _chance(power)} for rule, power in plan.rule_power.items()]
    rates: list[Record] = [
        {"Group": group, **{_RATES[name]: by_group[group] for name, by_group in plan.rates.items()}}
        for group in _groups(plan)
    ]
    calls: list[Record] = [
        {
            "Group": name,
            "Genuine pairs": f"{own.genuine_pairs:,}",
            "Impostor pairs": f"{own.impostor_pairs:,}",
        }
        for name, own in (plan.pairs_to_send.groups if plan.pairs_to_send else {}).items()
    ]
    return [
        table_of("Each rule's own chance of passing", rules),
        table_of("Rates assumed", rates),
        table_of("The list", calls),
    ]


def plan_frames(plan: Plan) -> dict[str, pl.DataFrame]:
    """Gives the tables "sizes" and "rates", as they are saved."""
    blank = dict.fromkeys(field.name for field in fields(Size))
    tests: list[tuple[str, Size | None, str | None]] = [
        ("planned", _planned_size(plan), None),
        (plan.start_from, plan.start, None),
        *((each.change, each.size, each.reason) for each in plan.alternatives),
    ]
    sizes = [{"test": name, **(asdict(size) if size else blank), "reason": why} for name, size, why in tests]
    rates = [
        {"group": group, **estimate_columns(**{name: rate[group] for name, rate in plan.rates.items()})}
        for group in _groups(plan)
    ]
    return {
        "sizes": pl.DataFrame(sizes, schema_overrides={"faces_per_person": pl.Float64, "reason": pl.String}),
        "rates": pl.DataFrame(rates, infer_schema_length=None),
    }


def _groups(plan: Plan) -> list[str]:
    """Lists the groups' names, which are the keys of each rate."""
    return list(next(iter(plan.rates.values())))


def _planned_size(plan: Plan) -> Size:
    return Size(
        plan.people_per_group, plan.faces_per_person, plan.genuine_pairs, plan.impostor_pairs, plan.power
    )


def _size_row(name: str, size: Size | None) -> Record:
    headers = ("People", "Faces", "Genuine pairs", "Impostor pairs", "Power")
    cells = ["", "", "", "", "never"]
    if size:
        pairs = map(words.count, (size.genuine_pairs, size.impostor_pairs))
        cells = [f"{size.people_per_group:,}", f"{size.faces_per_person:g}", *pairs, _chance(size.power)]
    return {"Test": name, **dict(zip(headers, cells, strict=True))}


def _chance(power: float) -> str:
    """Writes a power. Simulation cannot show that something always happens, or never."""
    if power > 0.99:
        return "over 99%"
    if power < 0.01:
        return "under 1%"
    return f"{power:.0%}"
