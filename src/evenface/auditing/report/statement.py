"""statement.html: an audit on two pages, to sign. It names no person and claims no conformance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

from rich.cells import cell_len

from evenface.auditing.about import About
from evenface.auditing.report import gate, limits, rates
from evenface.auditing.report.account import account_in_brief
from evenface.auditing.report.lead import in_order
from evenface.auditing.report.outcome import checks_at, deciding_point, passed
from evenface.auditing.report.policy import policy_in_full
from evenface.auditing.report.verdict import brief
from evenface.auditing.report.view import (
    KINDS,
    SystemView,
    kinds_at,
    rejects_unscored,
    terms_in,
    views,
)
from evenface.auditing.result import Audit
from evenface.auditing.rules import rule_of
from evenface.core import words
from evenface.core.estimates import Estimate, Finding
from evenface.findings.wording import text_of
from evenface.metrics.conventions import COSINE_DISTANCE
from evenface.metrics.results import Counts, Rates
from evenface.render.dates import today
from evenface.render.document import (
    Block,
    Bullets,
    Callout,
    Cell,
    Document,
    Field,
    Fields,
    Figure,
    Rows,
    Section,
    Signatures,
    Table,
)
from evenface.render.page import html

_MOST_GROUPS, _FEWEST_GROUPS = 32, 4
_MOST_INPUTS = 4
_MOST_PARAGRAPHS = 12  # of the verdict, before its caveats: three systems with every decision
_SELECTIONS = ("rows-left-out", "faces-capped", "pairs-left-out")  # notes that say who was not tested

# How many lines two pages hold beside the statement's fixed parts, by the size of the type in points. These
# and the counts below were chosen by printing statements on A4 and on Letter, with some lines to spare.
_LINES_AT = {9.0: 46, 8.0: 63, 7.0: 82}
_LETTERS_A_LINE = 1120  # divided by the size of the type
_NAME_COLUMN = 0.28  # of the page's width, in the table of rates
_RULE_COLUMNS = (0.36, 0.2, 0.44)
_LINES_A_SYSTEM = 3  # its threshold, its outcomes at the gate, and its overall row
_CHART_LINES_A_GROUP = 0.7


@dataclass(frozen=True)
class _Layout:
    """The size of the type, and how many of each thing are shown."""

    points: float
    systems: int
    groups: int
    cautions: int = 8
    rules_in_full: int = 12

    def lines(self, text: str, share_of_width: float = 1) -> int:
        """Counts the lines that a text takes, going by its length alone."""
        return ceil(cell_len(text) * self.points / (_LETTERS_A_LINE * share_of_width))


def statement_html(audit: Audit, json_sha256: str) -> str:
    """Writes the statement. No rule is ever left out, so very many of them run on to a third page."""
    audit = replace(audit, headline=deciding_point(audit))  # there is room for one operating point
    return html(_statement(audit, json_sha256, _layout(audit)))


def _layout(audit: Audit) -> _Layout:
    """Chooses the largest type in which everything fits, or else what to leave out."""
    systems = len(audit.systems)
    groups = min(max(len(system.group_counts) for system in audit.systems), _MOST_GROUPS)
    for points in _LINES_AT:
        whole = _Layout(points, systems, groups)
        if _spare_lines(audit, whole) >= 0:
            return whole

    # In the smallest type, cautions and the rules' details give way first, then groups, and last systems.
    fewest = min(groups, _FEWEST_GROUPS)
    crowded = replace(whole, groups=fewest, cautions=3, rules_in_full=6)
    row = _row_lines(audit, crowded)
    if (spare := _spare_lines(audit, crowded)) >= 0:
        more_groups = int(spare // (systems * row + _CHART_LINES_A_GROUP))
        return replace(crowded, groups=min(groups, fewest + more_groups))
    least = replace(crowded, systems=1, cautions=1, rules_in_full=0)
    more_systems = int(max(_spare_lines(audit, least), 0) // (_LINES_A_SYSTEM + fewest * row))
    return replace(least, systems=min(systems, 1 + more_systems))


def _spare_lines(audit: Audit, layout: _Layout) -> float:
    """Counts the lines that a layout leaves empty on two pages. It is negative if the layout needs more."""
    rules, listed = gate.rules_in_brief(audit, layout.rules_in_full)
    lines: float = sum(
        map(layout.lines, [*_verdict(audit).paragraphs, listed, *_limits(audit, layout.cautions)])
    )
    lines += sum(layout.lines(text) - 1 for text in audit.about.values() if text)  # a blank has a line too
    for cells in rules.cells() if rules else ():
        texts = (" ".join([cell.text, *cell.notes]) for cell in cells)
        lines += max(map(layout.lines, texts, _RULE_COLUMNS))
    lines += len(limits.mitigations(audit))  # its method, and what it does to the threshold
    lines += layout.lines(account_in_brief(audit)) + layout.lines(policy_in_full(audit))
    lines += min(len(audit.provenance.inputs), _MOST_INPUTS) - 1
    lines += _CHART_LINES_A_GROUP * layout.groups
    lines += layout.systems * (_LINES_A_SYSTEM + layout.groups * _row_lines(audit, layout))
    return _LINES_AT[layout.points] - lines


def _row_lines(audit: Audit, layout: _Layout) -> int:
    """Counts the lines that the longest name of a group takes in the table of rates."""
    names = (name for system in audit.systems for name in system.group_counts)
    return max((layout.lines(name, _NAME_COLUMN) for name in names), default=1)


def _statement(audit: Audit, json_sha256: str, layout: _Layout) -> Document:
    """Lays out the statement. Where not all systems are shown, those that fare worst at the gate are."""
    every = views(audit, layout.groups)
    worst_first = sorted(every, key=lambda view: gate.rank(audit, view.system.name))
    kept = {view.system.name for view in worst_first[: layout.systems]}
    shown = [view for view in every if view.system.name in kept]
    # The chart cannot be divided, so it stands high on the first page, where no page break can move it.
    result = [
        *in_order(audit, _verdict(audit), gate.gate_callout(audit)),
        _chart(worst_first[0]),
        *_rules(audit, layout.rules_in_full),
    ]
    sections = [
        Section("The system", [_system(audit)]),
        Section("Result", result),
        Section("Who was tested", [_people(audit)]),
        Section("Errors by group", [_threshold(shown), _rates(shown, every)]),
        Section("What this test cannot show", [Bullets(_limits(audit, layout.cautions))]),
        Section("Inputs", [_hashes(audit, json_sha256)]),
        Section(
            "Signatures",
            [
                "We confirm that this statement describes the test as it was run.",
                Signatures(["Tested by", "Approved by"]),
            ],
        ),
    ]
    system = limits.system_name(audit)
    subtitle = f"{system} · {today()} · evenface {audit.provenance.versions['evenface']}"
    title = "Face verification audit: statement of results"
    return Document(
        title, subtitle, sections, audit.provenance.simulated, form_points=layout.points, system=system
    )


def _system(audit: Audit) -> Fields:
    """Gives the fields that say what was tested."""
    tested = words.listing([system.name for system in audit.systems], 12)
    tested = ", ".join([tested, *limits.mitigated_with(audit)])
    about = About.of(audit)
    return Fields(
        [
            Field("System", about.system, "the product's name"),
            Field("Version", about.version, "of the model and its software"),
            Field("Supplier", about.supplier),
            Field("Intended use", about.purpose),
            Field("Named in the data", tested),
            Field("Policy", policy_in_full(audit)),
        ]
    )


def _verdict(audit: Audit) -> Callout:
    """Gives the verdict in short. Its answer and its caveats are never left out."""
    verdict = brief(audit)
    middle = [*verdict.figures, *verdict.decisions]
    most = _MOST_PARAGRAPHS - len(verdict.opening)
    if len(middle) > most + 1:
        more = len(middle) - most
        middle[most:] = [f"The verdict in report.html has {more:,} more paragraphs."]
    return Callout([*verdict.opening, *middle, *verdict.caveats])


def _rules(audit: Audit, most_in_full: int) -> list[Block]:
    """Gives every rule's outcome: so many in a table, and the rest in a list."""
    if audit.gate is None:
        return ["No rule was set, so nothing passed or failed." if passed(audit) else "No rule was set."]
    table, rest = gate.rules_in_brief(audit, most_in_full)
    return [table and replace(table, widths=_RULE_COLUMNS), rest]


def _people(audit: Audit) -> Fields:
    """Gives the fields that say who was tested."""
    first, about = audit.systems[0], About.of(audit)
    sample = _sample(first.counts, terms_in(audit).pair)
    if any(system.counts != first.counts for system in audit.systems):
        sample += f" These are the counts for {first.name}; the other systems' differ."
    if first.group_counts:
        inside = "are of people in the same group" if audit.impostors == "within" else "may span two groups"
        sample += f" {words.capitalised(limits.groups_by(audit))}; impostor {terms_in(audit).pairs} {inside}."
    return Fields(
        [
            Field("Sample", sample),
            Field("What was counted", account_in_brief(audit)),
            Field("People", about.people, "who they are, and how they were chosen"),
            Field(
                "Group labels", about.labels, "who gave them: the people themselves, an observer or a model"
            ),
            Field("Capture", about.conditions, "cameras, places and dates"),
            Field("Testing body", about.tested_by),
        ]
    )


def _sample(counts: Counts, pair: str) -> str:
    """Says how many people, photos and pairs there are."""
    parts = ["An unknown number of people"]
    if counts.people is not None:
        parts = [words.plural(counts.people, "person", "people")]
    if counts.faces is not None:
        parts.append(words.plural(counts.faces, "photo"))
    parts.append(f"{words.plural(counts.genuine_pairs, f'genuine {pair}')} (one person twice)")
    parts.append(f"{words.plural(counts.impostor_pairs, f'impostor {pair}')} (two people)")
    return f"{words.listing(parts)}."


def _threshold(shown: Sequence[SystemView]) -> Fields:
    """Says what counts as a match, and how that threshold was set."""
    several = len(shown[0].audit.systems) > 1
    sentences = [
        f"{view.system.name}: {_decision_rule(view)}" if several else _decision_rule(view) for view in shown
    ]
    if with_one := next((view for view in shown if view.headline.threshold is not None), None):
        sentences += [_origin(with_one), _for_whom(with_one)]
    return Fields([Field("Threshold", " ".join(filter(None, sentences)))])


def _origin(view: SystemView) -> str:
    """Says where the threshold came from: a target, a certificate, the tester, or a preset."""
    point = view.headline
    if point.target_fmr is not None:
        target = words.exact_percent(point.target_fmr)
        return f"It was set on these same people, to let {target} of impostors through."
    if point.target_fnmr is not None:
        target = words.exact_percent(point.target_fnmr)
        return f"It was set on these same people, to refuse at most {target} of genuine attempts."
    if point.certified_fmr is not None:
        limit = words.exact_percent(point.certified_fmr)
        return (
            f"It was certified on these same people, as the loosest that is shown to let at most {limit} of "
            "impostors through."
        )
    if not view.audit.provenance.options.get("threshold"):
        for check in checks_at(view.audit, view.system, point):
            if preset := rule_of(check.rule).preset:
                name, limit = check.rule.rpartition(":")[0], words.exact_percent(preset.fmr)
                limit = f"{limit} on {view.terms.fmr}"
                return f"It was chosen on these same people by the preset {name}, for its limit of {limit}."
    return "It was given by the tester, and not set by this audit."


def _for_whom(view: SystemView) -> str:
    """Says whether the groups share the threshold. Nothing is said of a mitigation of unknown method."""
    methods = [method for _, method in limits.mitigations(view.audit)]
    if "group-threshold" in methods and any(system.unmitigated for system in view.audit.systems):
        return "With the mitigation each group has its own threshold; without it, all have the same."
    if "group-threshold" in methods:
        return (
            "Each group has its own threshold: before a score is compared with this one, the mitigation "
            "shifts it by an amount that depends on the group."
        )
    if not view.headline.groups or None in methods:
        return ""
    return f"It is the same for every group{', after the mitigation' if methods else ''}."


def _decision_rule(view: SystemView) -> str:
    """Says what one system counts as a match, with the exact threshold."""
    threshold, system = view.headline.threshold, view.system
    if threshold is None:
        return "No threshold could be set."
    what = "distance" if system.distance else "score"
    metric = "1 − cosine" if system.metric == COSINE_DISTANCE else system.metric
    what = what if metric in ("score", "distance") else f"{what} ({metric})"
    exact = "" if float(words.score(threshold)) == threshold else f" (exactly {threshold})"
    return (
        f"A {what} of {words.score(threshold)}{exact} or {'less' if system.distance else 'more'} is a match."
    )


def _chart(view: SystemView) -> Figure | None:
    """Plots one system's rates, if it has any."""
    if all(kind.of(view.headline.overall).value is None for kind in KINDS):
        return None
    caption = "Further right is worse."
    height = min(45 + 2.1 * len(view.shown), 85)  # mm; a taller `statement_plot` is scaled to fit
    title, plots = f"The errors of {view.system.name}.", [rates.statement_plot(view)]
    return Figure(title, caption, plots, None, most_mm=height)


def _rates(shown: Sequence[SystemView], every: Sequence[SystemView]) -> Table:
    """Tabulates each shown system's and group's three rates."""
    rows: Rows = []
    for view in shown:
        point, system, found = view.headline, view.system, view.system.failure_to_acquire
        counts = view.with_overall(system.counts, system.group_counts)
        failures = view.with_overall(found.overall, found.groups) if found else {}
        errors: dict[str, Rates] = view.with_overall(point.overall, point.groups)
        for name, own in errors.items():
            label = Cell(name)
            if name == view.overall:
                label = Cell(f"{system.name}: {name.lower()}" if len(every) > 1 else name, (), "total")
            people = words.count(counts[name].people if name in counts else None)
            acquisition = _rate(failures[name]) if name in failures else Cell("not recorded")
            rows.append([label, people, _rate(own.fmr), _rate(own.fnmr), acquisition])
    headers = [
        "Group",
        "People",
        *(f"{kind.label} ({kind.short})" for kind in kinds_at(shown[0].headline)),
        "Failure to acquire",
    ]
    title = "Each rate, with its 95% interval"
    return Table(
        title, headers, rows, _rates_note(shown, every), widths=(_NAME_COLUMN, 0.075, 0.225, 0.21, 0.21)
    )


def _rate(rate: Estimate) -> Cell:
    limits = words.interval(rate)
    return Cell(words.value(rate), (f"({limits})",) if limits else ())


def _rates_note(shown: Sequence[SystemView], every: Sequence[SystemView]) -> str:
    """Explains the table of rates, and names what it leaves out."""
    found = [view.system.failure_to_acquire for view in shown]
    terms = shown[0].terms
    notes = [
        f"{terms.fmr} is the {terms.false_match} rate, among impostor {terms.pairs}; "
        f"{terms.fnmr} is the {terms.false_non_match} rate, among genuine {terms.pairs}."
    ]
    if unit := next((each.unit for each in found if each), None):
        counted = "counts as refused" if rejects_unscored(every[0].audit) else "is left out of both rates"
        what = "faces" if unit == "faces" else f"genuine {terms.pairs}"
        which = "a transaction with no score at all" if every[0].headline.transactions else "each"
        notes.append(f"Failure to acquire is the share of {what} that gave no score; {which} {counted}.")
    if not all(found):
        notes.append("“Not recorded”: the input lists no attempt that gave no score, but there may be some.")
    if cut := [view for view in shown if view.left_out()]:
        total = max(len(view.headline.groups) for view in cut)
        notes.append(
            f"There is room for {len(cut[0].shown)} of the {total:,} groups, including the worst; "
            "audit-rates.csv has them all."
        )
    kept = {view.system.name for view in shown}
    if others := [view.system.name for view in every if view.system.name not in kept]:
        notes.append(f"There is no room for the rates of {words.listing(others)}; report.html has them.")
    if len(every) > 1 and (cut or others):
        notes.append("An audit of one system has more room.")
    return " ".join(notes)


def _limits(audit: Audit, most: int) -> list[str]:
    """Lists what the test cannot show, with at most so many cautions about this data."""
    told = [_caution(each) for each in audit.findings if limits.is_warning(each) or each.code in _SELECTIONS]
    cautions = list(dict.fromkeys([*limits.data_limits(audit, leading_only=True), *told]))
    if len(cautions) > most + 1:
        cautions[most:] = [f"{len(cautions) - most:,} more cautions about the data are in report.html."]
    return [
        "This statement is not a certificate. It does not claim conformance with any standard or law.",
        *limits.standing_limits(audit),
        *cautions,
        *filter(None, [About.of(audit).limits]),
    ]


def _caution(finding: Finding) -> str:
    """Gives a finding's fact without its advice, which may quote a value that names a person."""
    if finding.code == "rows-left-out" and not finding.fields:  # saved by release 0.1.0, as one message
        return "Some rows of the input were left out: report.html says how many."
    return text_of(finding).fact


def _hashes(audit: Audit, json_sha256: str) -> Table:
    """Tabulates the SHA-256 of the first inputs, and of audit.json."""
    files = audit.provenance.inputs
    rows = [[Cell(file.name, (file.role,)), Cell("", (file.sha256,))] for file in files[:_MOST_INPUTS]]
    rows.append([Cell("audit.json", ("every figure and option",)), Cell("", (json_sha256,))])
    more = len(files) - _MOST_INPUTS
    note = f"audit.json has the hashes of {words.plural(more, 'more input')}." if more > 0 else ""
    return Table("The files behind these figures", ["File", "SHA-256"], rows, note, 2, (0.38, 0.62))
