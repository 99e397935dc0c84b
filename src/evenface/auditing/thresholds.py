"""Deployed thresholds: everyone's, written T, and one system's own, written NAME=T."""

from collections.abc import Sequence

from evenface.core.errors import InputError
from evenface.core.words import listing
from evenface.read.values import shown


def thresholds_by_system(
    given: Sequence[float | str], systems: Sequence[str]
) -> dict[str, tuple[float, ...]]:
    """Gives each system its thresholds. Systems are compared at their first, at their second, and so on.

    Where only some systems have their own, those take the place of everyone's.
    """
    parsed = [_system_and_threshold(each) for each in given]
    for name, _ in parsed:
        if name is not None and name not in systems:
            raise unknown_system("--threshold", name, systems)
    found = {system: tuple(value for name, value in parsed if name in (None, system)) for system in systems}
    if len(set(map(len, found.values()))) > 1:
        own = {system: tuple(value for name, value in parsed if name == system) for system in systems}
        found = {system: own[system] or found[system] for system in systems}
    most = max(map(len, found.values()))
    if short := [system for system in systems if len(found[system]) < most]:
        raise InputError(
            f"there are fewer thresholds for {listing(short)} than for the other systems",
            f"Give each as many, such as --threshold {short[0]}=T, or audit only some with --score.",
            code="too-few-thresholds",
            systems=short,
        )
    points = dict.fromkeys(zip(*found.values(), strict=True))  # one that is given twice is measured once
    return {system: tuple(point[index] for point in points) for index, system in enumerate(found)}


def _system_and_threshold(given: float | str) -> tuple[str | None, float]:
    """Splits one value of the option, which is either a number or the text NAME=T."""
    if not isinstance(given, str):
        return None, given
    name, _, number = given.rpartition("=")
    return name.strip(), float(number)


def unknown_system(flag: str, name: str, systems: Sequence[str], otherwise: str = "") -> InputError:
    """Makes the error for a flag that names none of the systems. `otherwise` ends the remedy."""
    return InputError(
        f"{flag} names no system: {shown(name)}",
        f"Choose from: {', '.join(systems)}{otherwise}.",
        code="unknown-system",
        flag=flag,
        system=name,
    )
