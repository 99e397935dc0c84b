"""One system of an audit, its two kinds of error, and the groups that a report has room to show."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from itertools import chain
from typing import TypeVar

from evenface.auditing.result import Audit, GateCheck
from evenface.core import words
from evenface.core.estimates import Estimate, Rate
from evenface.core.terms import Terms, terms_for
from evenface.metrics.results import OperatingPoint, System
from evenface.render.charts import Row
from evenface.render.styles import Style, group_styles


@dataclass(frozen=True)
class ErrorWording:
    """How reports word a kind of error. `key` is its field in the audit."""

    key: str
    name: str  # of its rate
    errors: str  # its plural
    meaning: str  # for a reader who does not know the term
    attempt: str  # the kind of attempt in which it happens
    verb: str  # what such an attempt then does
    action: str  # what the system did
    short: str = ""  # its rate's abbreviation
    with_limit: bool = False  # a sentence adds the upper limit to counts, which alone would sound too sure

    @property
    def label(self) -> str:
        return words.capitalised(self.meaning.removeprefix("the "))

    def of(self, rates: object) -> Rate:
        """Gives this kind's rate from any object that has both."""
        rate: Rate = getattr(rates, self.key)
        return rate


FMR = ErrorWording(
    "fmr", "False match rate (FMR)", "false matches", "the wrong person accepted", "impostor", "succeed",
    "accepted the wrong person", "FMR",
)  # fmt: skip
FNMR = ErrorWording(
    "fnmr", "False non-match rate (FNMR)", "false non-matches", "the right person refused", "genuine", "fail",
    "refused the right person", "FNMR",
)  # fmt: skip
# Failures to acquire, of faces and of pairs. An operating point has no field for them.
UNREAD = ErrorWording(
    "", "Failure to acquire", "failures to acquire", "no face found in the photo", "capture", "fail",
    "found no face",
)  # fmt: skip
UNSCORED = replace(UNREAD, meaning="no score given", attempt="genuine", action="gave no score")
KINDS = (FMR, FNMR)
_OF_TRANSACTIONS = (
    replace(FMR, name="False accept rate (FAR)", errors="false accepts", short="FAR", with_limit=True),
    replace(FNMR, name="False reject rate (FRR)", errors="false rejects", short="FRR", with_limit=True),
)


def kinds_at(point: OperatingPoint) -> tuple[ErrorWording, ErrorWording]:
    """Gives the two kinds of error as they are called at this point. `KINDS` serves where none is named."""
    return _OF_TRANSACTIONS if point.transactions else KINDS


def kinds_in(audit: Audit) -> tuple[ErrorWording, ErrorWording]:
    return kinds_at(audit.systems[0].operating_points[0])


def terms_at(where: OperatingPoint | GateCheck) -> Terms:
    return terms_for(where.transactions)


def terms_in(audit: Audit) -> Terms:
    return terms_at(audit.systems[0].operating_points[0])


def target_of(where: OperatingPoint | GateCheck) -> str:
    """Words the rate that a threshold was fitted to, such as "FMR 1%". It is empty if there is none."""
    if where.target_fnmr is not None:
        return f"{terms_at(where).fnmr} {words.exact_percent(where.target_fnmr)}"
    return (
        "" if where.target_fmr is None else f"{terms_at(where).fmr} {words.exact_percent(where.target_fmr)}"
    )


def point_name(where: OperatingPoint | GateCheck) -> str:
    """Names an operating point, or that of a check, by its target or else by its threshold."""
    if target := target_of(where):
        return f"target {target}{', not reached' if where.threshold is None else ''}"
    return "no threshold" if where.threshold is None else f"threshold {words.score(where.threshold)}"


def name_of(point: OperatingPoint) -> str:
    """Names an operating point, for a title or a table."""
    if point.certified_fmr is not None:
        limit = f"{terms_at(point).fmr} {words.exact_percent(point.certified_fmr)}"
        return (
            f"{limit}, not certified" if point.threshold is None else f"the threshold certified for {limit}"
        )
    return point_name(point)


def groups_in_words(groups: int, attribute: str | None) -> str:
    """Says how many groups there are, and of what: "8 groups by ethnicity and gender"."""
    if attribute is None or attribute.lower() == "group":
        return words.plural(groups, "group")
    return f"{words.plural(groups, 'group')} by {attribute.replace('/', ' and ')}"


def to_deploy(system: System, point: OperatingPoint) -> str:
    """Writes a threshold for people to copy, rounded to the strict side so that it accepts no more."""
    rounding = Context(prec=6, rounding=ROUND_FLOOR if system.distance else ROUND_CEILING)
    return words.score(float(rounding.create_decimal(repr(point.threshold))))


def threshold_words(system: System, point: OperatingPoint) -> str:
    """Names an operating point by its threshold, and says what set it."""
    if point.threshold is None:
        return name_of(point)
    if point.certified_fmr is not None:
        limit = words.exact_percent(point.certified_fmr)
        return f"threshold {to_deploy(system, point)} (certified for {terms_at(point).fmr} {limit})"
    target = f" (set for {target_of(point)})" if target_of(point) else ""
    return f"threshold {words.score(point.threshold)}{target}"


def setting(point: OperatingPoint) -> str:
    """Says where a sentence's figures hold, for a reader who does not know what an FMR is."""
    if point.certified_fmr is not None:
        return "at the certified threshold"
    if point.target_fnmr is not None:
        return (
            f"with the threshold set to refuse {words.exact_percent(point.target_fnmr)} of genuine attempts"
        )
    if point.target_fmr is None:
        return f"at {name_of(point)}"
    return f"with the threshold set to let {words.exact_percent(point.target_fmr)} of impostors through"


def established(point: OperatingPoint, kind: ErrorWording) -> bool:
    """Whether the groups differ in this kind of error by more than chance."""
    return kind.key in point.gaps and point.gaps[kind.key].beyond_chance


def rejects_unscored(audit: Audit) -> bool:
    """Whether a pair with no score counts as refused."""
    return audit.provenance.options.get("unscored") == "non-match"


def measured(point: OperatingPoint, kind: ErrorWording) -> dict[str, Rate]:
    """Gives this kind's rate for the groups that have one."""
    rates = {name: kind.of(group) for name, group in point.groups.items()}
    return {name: rate for name, rate in rates.items() if rate.value is not None}


T = TypeVar("T")


@dataclass(frozen=True)
class SystemView:
    """One system of an audit, and the groups that a report shows of it.

    `overall` labels the pooled figures, and is no group's name.
    """

    audit: Audit
    system: System
    shown: tuple[str, ...]
    styles: Mapping[str, Style]
    overall: str

    @property
    def headline(self) -> OperatingPoint:
        return self.system.operating_points[self.audit.headline]

    @property
    def terms(self) -> Terms:
        return terms_at(self.headline)

    def some(self, by_group: Mapping[str, T]) -> dict[str, T]:
        """Keeps the groups that are shown, in their order."""
        return {name: by_group[name] for name in self.shown if name in by_group}

    def with_overall(self, overall: T, by_group: Mapping[str, T]) -> dict[str, T]:
        """Keeps the groups that are shown, after the overall figure."""
        return {self.overall: overall, **self.some(by_group)}

    def style(self, name: str) -> Style:
        return self.styles.get(name, Style())

    def rows(self, by_group: Mapping[str, Estimate]) -> list[Row]:
        """Makes the rows of an interval chart, each in its group's style."""
        return [Row(name, estimate, self.style(name)) for name, estimate in by_group.items()]

    def left_out(self) -> str:
        """Says how many groups are not shown and where they are, if any."""
        total = len(self.headline.groups)
        if len(self.shown) >= total:
            return ""
        return (
            f"There is room for {len(self.shown)} of the {total:,} groups: those with the highest and "
            "lowest rates, and those with the strongest evidence of a high rate. The CSV tables and the "
            "JSON hold them all."
        )


def views(audit: Audit, most_groups: int) -> list[SystemView]:
    """Gives a view of each system that shows at most so many groups."""
    points = headline_points(audit)
    names = {name for point in points for name in point.groups}
    styles, overall = group_styles(names), "Overall"
    while overall.casefold() in {name.casefold() for name in names}:
        overall = f"({overall})"
    return [
        SystemView(audit, system, _groups_to_show(audit, system, most_groups), styles, overall)
        for system, point in zip(audit.systems, points, strict=True)
    ]


def headline_points(audit: Audit) -> list[OperatingPoint]:
    """Gives each system's operating point that the verdict leads with."""
    return [system.operating_points[audit.headline] for system in audit.systems]


def _groups_to_show(audit: Audit, system: System, most: int) -> tuple[str, ...]:
    """Chooses the groups to show, in the audit's order.

    The worst are chosen first, then the other ends of each gap, those that fail a rule, and those whose rates
    are most surely high.
    """
    point, found = system.operating_points[audit.headline], system.failure_to_acquire
    gaps = [*point.gaps.values(), *([found.gap] if found and found.gap else [])]
    checks = audit.gate.checks if audit.gate is not None else ()
    named = [
        *(gap.worst for gap in gaps),
        *(name for gap in gaps for name in (*(gap.surest or ()), gap.best)),
        *(check.group for check in checks if check.system == system.name and check.outcome == "fail"),
    ]
    ranked = [
        sorted(point.groups, key=lambda name: kind.of(point.groups[name]).low or 0, reverse=True)
        for kind in KINDS
    ]
    by_turns = chain.from_iterable(zip(*ranked, strict=True))  # the highest of each kind, then the next
    chosen = list(dict.fromkeys([*filter(None, named), *by_turns]))[:most]
    return tuple(name for name in point.groups if name in chosen)
