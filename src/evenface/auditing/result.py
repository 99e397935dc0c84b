"""What an audit found. Field names are the keys of its JSON."""

from dataclasses import dataclass, field
from typing import Literal

from evenface.core.estimates import Finding
from evenface.core.policy import Policy
from evenface.core.provenance import Provenance
from evenface.metrics.results import (
    Difference,
    OperatingPoint,
    SkinTones,
    System,
)

GateOutcome = Literal["pass", "fail", "insufficient-evidence"]


@dataclass(frozen=True)
class GateCheck:
    """One rule, judged for one system, operating point and group.

    Attributes
    ----------
    rule
        As it was given; a preset's rules follow its name.
    system
        The system's name.
    target_fmr
        None unless the threshold was fitted to a target FMR.
    threshold
        In the input's units; None for `eer` and `accuracy`.
    group
        None unless the rule is for each group.
    value
        The figure that the rule names.
    low
        Its one-sided 95% lower bound.
    high
        Its one-sided 95% upper bound.
    outcome
        `pass` or `fail` where a bound shows it; else `insufficient-evidence`.
    reason
        Why the evidence is insufficient, or for which type of attack the rule fails.
    cause
        The same as a code. It is `too-little-data` where only the bounds are too wide.
    gallery_size
        For a rule on FPIR, how many people the gallery held.
    target_fnmr
        None unless the threshold was fitted to a target FNMR.
    transactions
        Whether the figure counts transactions.

    Examples
    --------
    >>> gate = evenface.audit("out/inputs/scores.csv", fmr=0.01, gate="fnmr<=0.2").gate
    >>> gate.checks[0].high <= 0.2
    True
    """

    rule: str
    system: str
    target_fmr: float | None
    threshold: float | None
    group: str | None
    value: float | None
    low: float | None
    high: float | None
    outcome: GateOutcome
    reason: str | None
    cause: str | None = None
    gallery_size: int | None = None
    target_fnmr: float | None = None
    transactions: bool = False


@dataclass(frozen=True)
class Gate:
    """How an audit's rules came out. It is true only if they all passed.

    Attributes
    ----------
    outcome
        The worst of the checks': `fail`, then `insufficient-evidence`, then `pass`.
    checks
        One for each rule, system, operating point and group.

    Examples
    --------
    >>> gate = evenface.audit("out/inputs/scores.csv", fmr=0.01, gate="fnmr<=0.2").gate
    >>> gate.outcome
    'pass'
    """

    outcome: GateOutcome
    checks: tuple[GateCheck, ...]

    def __bool__(self) -> bool:
        return self.outcome == "pass"


@dataclass(frozen=True)
class LeftOut:
    """A `count` of rows, pairs or faces (the `unit`) that were left out as the input was read.

    `flag` is the option that asked for it. Presentation attacks need none, being neither kind of pair.
    """

    reason: str
    count: int
    unit: str
    flag: str | None
    file: str | None


@dataclass(frozen=True, kw_only=True)
class Audit:
    """The fields of an audit's JSON.

    `headline` is the index of the operating point that a verdict leads with. `group_names` holds what pages
    call each group that has another name, and `about` what the user wrote in the `--about` file.
    """

    format: Literal["evenface.audit"] = "evenface.audit"
    version: Literal[1] = 1
    attribute: str | None
    impostors: Literal["within", "all"]
    policy: Policy = field(default_factory=Policy)
    headline: int
    systems: tuple[System, ...]
    differences: tuple[Difference, ...] = ()
    gate: Gate | None = None
    skin_tones: SkinTones | None = None
    left_out: tuple[LeftOut, ...] = ()
    findings: tuple[Finding, ...] = ()
    provenance: Provenance
    group_names: dict[str, str] = field(default_factory=dict)
    about: dict[str, str] = field(default_factory=dict)


def is_at(check: GateCheck, point: OperatingPoint) -> bool:
    """Whether a check was judged at this operating point."""
    same_target = (check.target_fmr, check.target_fnmr) == (point.target_fmr, point.target_fnmr)
    return same_target and check.threshold is not None and check.threshold == point.threshold
