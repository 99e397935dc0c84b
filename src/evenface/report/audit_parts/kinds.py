"""The two kinds of error, and what an operating point has for each."""

from dataclasses import dataclass

from evenface.model.audit import OperatingPoint
from evenface.model.estimates import Rate
from evenface.report import words


@dataclass(frozen=True)
class Kind:
    """One of the two errors. `key` is its field in the audit."""

    key: str
    name: str
    errors: str
    meaning: str
    attempt: str
    verb: str

    def of(self, rates: object) -> Rate:
        rate: Rate = getattr(rates, self.key)
        return rate


FMR = Kind(
    "fmr", "False match rate (FMR)", "false matches", "the wrong person accepted", "impostor", "succeed"
)
FNMR = Kind(
    "fnmr", "False non-match rate (FNMR)", "false non-matches", "the right person refused", "genuine", "fail"
)
KINDS = (FMR, FNMR)


def point_name(target_fmr: float | None, threshold: float | None) -> str:
    if target_fmr is None:
        return f"threshold {words.score(threshold)}"
    return f"target FMR {words.exact_percent(target_fmr)}"


def established(point: OperatingPoint, kind: Kind) -> bool:
    return kind.key in point.gaps and point.gaps[kind.key].beyond_chance


def measured(point: OperatingPoint, kind: Kind) -> dict[str, Rate]:
    """The groups that have this rate."""
    rates = {name: kind.of(group) for name, group in point.groups.items()}
    return {name: rate for name, rate in rates.items() if rate.value is not None}
