"""The true error rates that a plan expects, and `--expect`, with which the user gives them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evenface.auditing.rules import RATES
from evenface.core.arrays import Floats
from evenface.core.errors import InputError
from evenface.options.types import fraction


@dataclass(frozen=True, eq=False)
class Expected:
    """One error rate, with a value for each group and a pilot's 95% limits of it.

    `overall_limits` are those of the overall rate, as multiples of its value. A rate that the user gave is
    taken as certain, so its limits equal its value.
    """

    value: Floats
    low: Floats
    high: Floats
    overall_limits: tuple[float, float] = (1.0, 1.0)

    def for_groups(self, count: int) -> Self:
        """Repeats a single value for each of `count` groups."""
        value, low, high = (np.resize(part, count) for part in (self.value, self.low, self.high))
        return replace(self, value=value, low=low, high=high)


def parse_expected(texts: Sequence[str]) -> dict[str, Floats]:
    """Reads the texts of `--expect`. Each rate has one value, or one for each group. TPR becomes FNMR."""
    given: dict[str, Floats] = {}
    for text in texts:
        name, rates = _parsed(text)
        if name == "tpr":
            name, rates = "fnmr", 1 - rates
        if not ((rates > 0) & (rates < 1)).all():
            raise InputError(
                f"--expect {text!r} is not between 0 and 1",
                "Give a share, like 0.02 or 2%, with a point for decimals. No system is free of errors: give "
                "the most that you think likely.",
                code="expected-rate-out-of-range",
            )
        if name in given:
            raise InputError(
                f"--expect gives the {name} twice",
                "Give it once; tpr is 1 - fnmr.",
                code="expected-rate-repeated",
                rate=name,
            )
        given[name] = rates
    return given


def _parsed(text: str) -> tuple[str, Floats]:
    """Splits a text such as "fnmr=0.02,3%" into the rate's name and its values."""
    written, _, values = text.partition("=")
    name = written.strip().lower().removeprefix("group_")
    try:
        rates = np.array([fraction(cell) for cell in values.split(",")])
    except ValueError:
        rates = None
    if name not in RATES or rates is None:
        raise InputError(
            f"--expect {text!r} is not an expected rate",
            f"Write one of {', '.join(RATES)} and its rate, like fnmr=0.02 or fmr=0.01%, or a rate for each "
            "group, like fnmr=0.02,0.03.",
            code="not-an-expected-rate",
        )
    return name, rates


def with_expected(
    of_pilot: Mapping[str, Expected], given: Mapping[str, Floats], groups: int
) -> dict[str, Expected]:
    """Overrules the pilot's rates with those that the user has `given`."""
    for name, rates in given.items():
        if len(rates) not in (1, groups):
            raise InputError(
                f"--expect gives {len(rates)} values of {name}, and the test has {groups} groups",
                "Give one for all groups, or one for each, in the order of their names.",
                code="expected-rates-miscounted",
                values=len(rates),
                groups=groups,
            )
    by_group = {name: np.resize(rates, groups) for name, rates in given.items()}
    # FNMR and rejection differ only by the unscored pairs, so either stands for both if it is given alone.
    if "fnmr" in by_group:
        by_group.setdefault("rejection", by_group["fnmr"])
    if "rejection" in by_group:
        by_group.setdefault("fnmr", by_group["rejection"])
        if (by_group["rejection"] < by_group["fnmr"]).any():
            raise InputError(
                "--expect puts rejection below fnmr",
                "Rejection is FNMR with unscored pairs added: raise it.",
                code="rejection-below-fnmr",
            )
    return {**of_pilot, **{name: Expected(rates, rates, rates) for name, rates in by_group.items()}}
