"""The door of every verb: each argument is checked against its annotation, before any work."""

import copy
import operator
import os
import reprlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass
from functools import wraps
from inspect import Parameter, signature
from types import NoneType, UnionType
from typing import Any, ParamSpec, TypeVar, Union, get_args, get_origin

from evenface.core.errors import InputError
from evenface.core.paths import paths_in, spelled

P = ParamSpec("P")
R = TypeVar("R")

_WANTED = {
    bool: "True or False",
    int: "a whole number, 0 or more",
    float: "one number",
    str: "text",
    os.PathLike: "a path",
    Callable: "a function",
}
# Text that names something stored as it was given: a person in a gallery, or a file.
_VERBATIM = ("person", "classifier")


def verb(function: Callable[P, R]) -> Callable[P, R]:
    """Checks a public function's arguments, and lets its result know which files it was made from."""
    declared = signature(function)

    @wraps(function)
    def call(*positional: P.args, **keywords: P.kwargs) -> R:
        bound = declared.bind(*positional, **keywords)
        for name, value in bound.arguments.items():
            if declared.parameters[name].kind != Parameter.VAR_POSITIONAL:
                bound.arguments[name] = _argument(declared.parameters[name], value)
        inputs = inputs_in(bound.arguments)
        result = made_from(function(*bound.args, **bound.kwargs), inputs)
        # Names of files, and of their folders, end up in many parts of a result.
        named = [*vars(result)["_read"], *map(os.path.realpath, inputs), *filter(_is_text, keywords.values())]
        return result if all(str(each) == spelled(str(each)) for each in named) else _respelled(result)

    return call


def inputs_in(arguments: Mapping[str, object]) -> tuple[os.PathLike[str], ...]:
    return paths_in(value for name, value in arguments.items() if name not in ("out", "checkpoint"))


def made_from(result: R, inputs: Iterable[os.PathLike[str]]) -> R:
    vars(result)["_read"] = (*vars(result).get("_read", ()), *inputs)
    return result


def checked(name: str, value: Any, annotation: Any) -> Any:
    """`value` as a plain Python value of that type. NumPy's numbers and any iterable will do."""
    kinds = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    if Any in kinds or (value is None and NoneType in kinds):
        return value
    for kind in kinds:
        try:
            return _converted(value, kind, kinds, verbatim=name in _VERBATIM)
        except (TypeError, ValueError, OverflowError):
            continue
    wanted = [_WANTED.get(get_origin(kind) or kind) for kind in kinds if kind is not str or not _paths(kinds)]
    several = " or a list" if any(_is_list(kind) for kind in kinds) else ""
    remedy = f"Give {' or '.join(filter(None, wanted))}{several}."
    raise InputError(f"{name} cannot be {reprlib.repr(value)}", remedy)


def _argument(parameter: Parameter, value: Any) -> Any:
    if value is None and parameter.default is not Parameter.empty:
        return parameter.default
    return checked(parameter.name, value, parameter.annotation)


def _converted(value: Any, kind: Any, among: tuple[Any, ...], *, verbatim: bool) -> Any:
    base = get_origin(kind) or kind
    if _paths(among) and base in (str, os.PathLike):
        if not isinstance(name := os.fspath(value), str) or b"\0" in os.fsencode(name):
            raise ValueError
        return value
    if kind is Any:
        return value
    if base is Mapping:
        if not isinstance(value, Mapping):
            raise TypeError
        keys, items = get_args(kind)
        return {
            _converted(key, keys, (), verbatim=False): _converted(item, items, (), verbatim=False)
            for key, item in value.items()
        }
    if _is_list(kind):
        if isinstance(value, str | bytes):
            raise TypeError
        items = value.ravel() if hasattr(value, "flat") else value
        return [_converted(item, get_args(kind)[0], (), verbatim=verbatim) for item in items]
    if base is str:
        if not isinstance(value, str):
            # An id or a column may be a number, or a UUID; where a number is allowed, it stays one.
            if value is None or _is_many(value) or callable(value) or int in among or float in among:
                raise TypeError
            value = str(value)
        return value if verbatim else spelled(value)
    if base in (bool, int, float):
        return _number(value.item() if hasattr(value, "item") else value, base)
    if getattr(base, "_is_protocol", False) or isinstance(value, base):  # its reader knows a protocol
        return value
    raise TypeError


def _number(value: Any, kind: type) -> bool | int | float:
    if kind is float:
        if isinstance(value, bool):
            raise TypeError
        return float(value)
    whole = int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)
    if whole < 0 or (kind is bool and whole > 1):
        raise ValueError
    return bool(whole) if kind is bool else whole


def _paths(kinds: tuple[Any, ...]) -> bool:
    return any(get_origin(kind) is os.PathLike for kind in kinds)


def _is_list(kind: Any) -> bool:
    return isinstance(origin := get_origin(kind), type) and issubclass(origin, Iterable)


def _is_many(value: object) -> bool:
    return isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0


def _is_text(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _respelled(value: Any) -> Any:
    """A copy whose public text can be written as UTF-8."""
    if isinstance(value, str):
        return spelled(value)
    if type(value) in (tuple, list):
        return type(value)(map(_respelled, value))
    if isinstance(value, dict):
        return {_respelled(key): _respelled(item) for key, item in value.items()}
    if is_dataclass(value):
        value = copy.copy(value)
        for name in (field.name for field in fields(value) if field.name[0] != "_"):
            object.__setattr__(value, name, _respelled(getattr(value, name)))
    return value
