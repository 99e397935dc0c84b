"""How a finding is declared, and how its fields become a message."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import wraps
from typing import Any, NamedTuple, ParamSpec

from evenface.core.estimates import Finding, Severity
from evenface.core.plain import plain
from evenface.core.policy import Policy
from evenface.core.words import listing

P = ParamSpec("P")


class Text(NamedTuple):
    """What was found, and what the user can do about it. The statement prints only the `fact`."""

    fact: str
    advice: str = ""


_WORDINGS: dict[str, Callable[..., Text]] = {}
# Fields that any finding may be given with `restated`, to say which part of the work it comes from.
_PLACES: dict[str, Callable[[Any], str]] = {
    "of_systems": lambda systems: f"{listing(systems)}: ",
    "in_fit_of": lambda method: f"In a fit of {method}: ",
    "under_policy": lambda policy: f"With {Policy(*policy).in_words()}: ",
    "in_data_to_fit_on": lambda _: "In the data to fit on: ",
}


def finding(code: str, severity: Severity) -> Callable[[Callable[P, Text]], Callable[P, Finding]]:
    """Declares a finding. The function takes its fields as keywords, and puts them into words.

    Several functions may share a code. Fields are saved in the JSON, so they are plain values, and name no
    person. Those that hold groups are called `group` or `groups`, or end in `_group` or `_groups`.
    """

    def declare(wording: Callable[P, Text]) -> Callable[P, Finding]:
        assert wording.__name__ not in _WORDINGS
        _WORDINGS[wording.__name__] = wording

        @wraps(wording)
        def found(*none: P.args, **fields: P.kwargs) -> Finding:
            message = " ".join(filter(None, wording(*none, **fields)))
            return Finding(code, severity, message, wording.__name__, plain(fields))

        return found

    return declare


def text_of(found: Finding) -> Text:
    """Words a finding from its fields. One that another release saved may have only its message."""
    fields = {name: value for name, value in found.fields.items() if name not in _PLACES}
    try:
        fact, advice = _WORDINGS[found.kind](**fields)
        places = [place(found.fields[name]) for name, place in _PLACES.items() if name in found.fields]
    except (KeyError, TypeError, ValueError):
        return Text(found.message)
    return Text("".join([*places, fact]), advice)


def restated(found: Finding, **changes: Any) -> Finding:
    """Gives the same finding with other fields, or more, and the message that follows from them."""
    changed = replace(found, fields=found.fields | plain(changes))
    return replace(changed, message=" ".join(filter(None, text_of(changed))))


def of_transactions(found: Finding) -> Finding:
    """Gives the same finding in the terms of a policy: FAR, FRR and transactions, if it names any."""
    wording = _WORDINGS.get(found.kind)
    field = inspect.signature(wording).parameters.get("transactions") if wording else None
    is_a_switch = field is not None and field.default is False  # and not a count of transactions
    return restated(found, transactions=True) if is_a_switch else found


def with_group_names(found: Finding, names: Mapping[str, str]) -> Finding:
    """Gives the same finding with its groups called by these `names`."""

    def renamed(groups: Any) -> Any:
        if isinstance(groups, dict):
            return {names.get(group, group): value for group, value in groups.items()}
        if isinstance(groups, list):
            return [names.get(group, group) for group in groups]
        return names.get(groups, groups)

    of_groups = (name for name in found.fields if name.rpartition("_")[2] in ("group", "groups"))
    return restated(found, **{name: renamed(found.fields[name]) for name in of_groups})
