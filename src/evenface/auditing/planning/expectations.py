"""`--expect`: the rates that the user gives, in place of a pilot's."""

from collections.abc import Mapping, Sequence

import numpy as np

from evenface.auditing.planning.demands import Expected
from evenface.auditing.rules import RATES
from evenface.core.arrays import Floats
from evenface.core.errors import InputError

_FORM = (
    f"Write one of {', '.join(RATES)} and its rate, like fnmr=0.02 or fmr=0.01%, or a rate for each group, "
    "like fnmr=0.02,0.03."
)


def parse_expected(texts: Sequence[str]) -> dict[str, Floats]:
    """One value, or one for each group, by rate. TPR becomes FNMR."""
    given: dict[str, Floats] = {}
    for text in texts:
        written, _, values = text.partition("=")
        name, cells = written.strip().lower().removeprefix("group_"), [v.strip() for v in values.split(",")]
        try:
            rates = np.array([float(c.removesuffix("%")) / (100 if c.endswith("%") else 1) for c in cells])
        except ValueError:
            rates = None
        if name not in RATES or rates is None:
            raise InputError(f"--expect {text!r} is not an expected rate", _FORM)
        name, rates = ("fnmr", 1 - rates) if name == "tpr" else (name, rates)
        if not ((rates > 0) & (rates < 1)).all():
            raise InputError(
                f"--expect {text!r} is not between 0 and 1",
                "Give a share, like 0.02 or 2%, with a point for decimals. No system is free of errors: give "
                "the most that you think likely.",
            )
        if name in given:
            raise InputError(f"--expect gives the {name} twice", "Give it once; tpr is 1 - fnmr.")
        given[name] = rates
    return given


def with_expected(
    pilot: Mapping[str, Expected], given: Mapping[str, Floats], groups: int
) -> dict[str, Expected]:
    """What is `given` overrules the `pilot`. FNMR and rejection stand for each other where one is given."""
    for name, rates in given.items():
        if len(rates) not in (1, groups):
            raise InputError(
                f"--expect gives {len(rates)} values of {name}, and the test has {groups} groups",
                "Give one for all groups, or one for each, in the order of their names.",
            )
    rates_of = {name: np.resize(rates, groups) for name, rates in given.items()}
    if genuine := [rates_of[name] for name in ("fnmr", "rejection") if name in rates_of]:
        if (genuine[-1] < genuine[0]).any():
            raise InputError(
                "--expect puts rejection below fnmr", "Rejection is FNMR with unscored pairs added: raise it."
            )
        rates_of |= {"fnmr": genuine[0], "rejection": genuine[-1]}
    return {**pilot, **{name: Expected(rates, rates, rates) for name, rates in rates_of.items()}}
