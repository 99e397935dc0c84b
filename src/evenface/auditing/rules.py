"""A gate's rules: their figures, their presets, and the mistakes that would make one mean nothing."""

import math
import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypedDict

from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.core.words import score
from evenface.findings.auditing import (
    advice_on_rule,
    rule_that_nothing_passes,
    rule_that_points_the_wrong_way,
)
from evenface.metrics import accuracy
from evenface.metrics.disparity import MEASURES
from evenface.options.types import fraction

RATES = ("fmr", "fnmr", "tpr", "rejection")
WHOLE_SYSTEM = ("eer", *accuracy.FIGURES)  # these need no operating point
GROUP_RATIOS = ("group_fmr_ratio", "group_fnmr_ratio")
RISES = ("fmr_rise", "fnmr_rise", "group_fmr_rise", "group_fnmr_rise")
SEARCHES = ("fpir", "group_fpir")
ATTACKS = ("iapar", "group_iapar")

# The best and the worst value of each figure.
_RATE_RANGES = {rate: (1.0, 0.0) if rate == "tpr" else (0.0, 1.0) for rate in RATES}
_RANGES = {
    **_RATE_RANGES,
    **{f"group_{rate}": extremes for rate, extremes in _RATE_RANGES.items()},
    **dict.fromkeys(GROUP_RATIOS, (0.0, math.inf)),
    **{name: measure.extremes for name, measure in MEASURES.items()},
    **dict.fromkeys(RISES, (-1.0, 1.0)),
    **dict.fromkeys((*SEARCHES, *ATTACKS), (0.0, 1.0)),
    "eer": (0.0, 1.0),
    "accuracy": (1.0, 0.0),
    "rfw_ser": MEASURES["ser"].extremes,
    "rfw_std": MEASURES["std"].extremes,
}
_COMPARE = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt}
_RULE = re.compile(
    r"\s*(\w+)\s*(<=|>=|<|>)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(%?)\s*", re.IGNORECASE
)


class Preset(NamedTuple):
    """A named set of rules.

    If the user gives no operating point, they are judged at the loosest threshold at which `fmr` is shown:
    overall, or `in_every_group`.
    """

    rules: tuple[str, ...]
    fmr: float
    in_every_group: bool


# After the limits in NIST SP 800-63A-4, for identity proofing, and SP 800-63B-4, for authentication.
_PROOFING = Preset(
    ("fmr<=1e-4", "fnmr<=0.01", "group_fmr_ratio<=1.25", "group_fnmr_ratio<=1.25"), 1e-4, False
)
PRESETS = {
    "nist-800-63a": _PROOFING,
    "nist-800-63b": Preset(("group_fmr<=1e-4", "fnmr<0.05"), 1e-4, True),
    "nist-800-63": _PROOFING,
}


@dataclass(frozen=True)
class Rule:
    """A limit on a figure, such as `fnmr<=0.01`. `text` is what the user wrote."""

    text: str
    figure: str
    sign: str
    limit: float
    preset: Preset | None = None

    @property
    def is_ceiling(self) -> bool:
        return self.sign.startswith("<")

    @property
    def is_reversed(self) -> bool:
        """Whether worse systems pass it, and better ones fail."""
        best, worst = _RANGES[self.figure]
        return self.is_ceiling != (best < worst)

    @property
    def compares_groups(self) -> bool:
        return self.figure in (*MEASURES, *GROUP_RATIOS)

    @property
    def kinds(self) -> tuple[str, ...]:
        """The error rates that its figure is made from."""
        if self.figure in (*SEARCHES, *ATTACKS):
            return (self.figure.removeprefix("group_"),)
        if "fmr" in self.figure:
            return ("fmr",)
        return ("fnmr",) if any(rate in self.figure for rate in RATES) else ("fmr", "fnmr")

    def holds(self, value: float) -> bool:
        return bool(_COMPARE[self.sign](value, self.limit))


def parse_rules(texts: Sequence[str], *, has_point: bool, has_baseline: bool = False) -> tuple[Rule, ...]:
    """Parses rules and presets, and refuses a rule that lacks the operating point or baseline it needs."""
    rules = []
    for text in texts:
        if preset := PRESETS.get(text.strip().lower()):
            rules += [replace(_parse(part), text=f"{text}: {part}", preset=preset) for part in preset.rules]
            continue
        rule = _parse(text)
        if not has_baseline and rule.figure in RISES:
            raise InputError(
                f"the gate {text!r} has no baseline",
                "Name a system, or a saved audit.json, with --baseline.",
                code="rule-needs-baseline",
            )
        if not has_point and rule.figure not in WHOLE_SYSTEM:
            raise InputError(
                f"the gate {text!r} has no operating point",
                "Give one with --fmr, --fnmr, --threshold or --certify.",
                code="rule-needs-point",
            )
        rules.append(rule)
    return tuple(rules)


def rule_of(text: str) -> Rule:
    """Parses the `rule` of a `GateCheck`. A preset's rules are written after its name and a colon."""
    preset, _, rule = text.rpartition(":")
    return replace(_parse(rule), text=text, preset=PRESETS.get(preset.strip().lower()))


def _parse(text: str) -> Rule:
    """Parses one rule, and refuses it if no value of its figure could fail it."""
    match = _RULE.fullmatch(text)
    if match is None or match[1].lower() not in _RANGES:
        raise InputError(
            f"{text!r} is not a gate rule",
            f"Write a figure, a comparison and a number, in quotes, like 'fmr_max_min<=1.5', or a preset "
            f"({', '.join(PRESETS)}). The figures are {', '.join(_RANGES)}.",
            code="not-a-rule",
        )
    figure, sign, number, percent = match.groups()
    rule = Rule(text, figure.lower(), sign, fraction(number + percent))
    least, most = sorted(_RANGES[rule.figure])
    if rule.is_ceiling and rule.limit >= most:
        end = f"above {score(round(most, 2))}"
    elif not rule.is_ceiling and rule.limit <= least:
        end = f"below {least:g}"
    else:
        return rule
    problem = f"nothing could fail the gate {text!r}: {rule.figure} is never {end}"
    raise InputError(problem, advice_on_rule(**_intent(rule)), code="rule-cannot-fail")


def refuse_if_certain(rule: Rule, most: float) -> None:
    """Refuses a ceiling at or over `most`, the highest value that the audit's groups allow its figure."""
    if rule.is_ceiling and rule.limit >= most:
        raise InputError(
            f"nothing could fail the gate {rule.text!r}: "
            f"with these groups it is never above {score(round(most, 2))}",
            f"Give a lower limit: '{rule.figure}<=1.25' lets a group be 25% worse.",
            code="rule-cannot-fail",
            most=float(most),
        )


def doubts(rules: Sequence[Rule]) -> Iterator[Finding]:
    """Warns of rules that can be judged, but are unlikely to be what was meant."""
    for rule in rules:
        best, worst = _RANGES[rule.figure]
        if not (rule.holds(best) or rule.holds(worst)):
            yield rule_that_nothing_passes(rule=rule.text, **_intent(rule))
        elif rule.is_reversed:
            yield rule_that_points_the_wrong_way(rule=rule.text, **_intent(rule))


class _Intent(TypedDict):
    comparison: str
    best: float
    limit: str | None


def _intent(rule: Rule) -> _Intent:
    """Guesses the comparison and the limit that a senseless rule was meant to have."""
    best, worst = _RANGES[rule.figure]
    start = f"{rule.figure}{'<=' if best < worst else '>='}"
    if max(best, worst) <= 1 and max(best, worst) <= rule.limit < 100:
        limit = f"{rule.limit:g}%"  # a percentage without its sign
    elif best == 1 < worst and 0 < rule.limit < 1:
        limit = score(round(1 / rule.limit, 2))  # a ratio upside down, as in the four-fifths rule
    elif min(best, worst) < rule.limit < max(best, worst):
        limit = f"{rule.limit:g}"  # only the sign is wrong
    else:
        limit = None
    return {"comparison": start, "best": best, "limit": limit}
