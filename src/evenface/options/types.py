"""The types that an option can have: what each accepts from Python or TOML, and what its flag takes."""

import operator
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from evenface.core.paths import expanded, matches, spelled

# A path, "-" for standard input, a NumPy array, or a pandas or Polars frame.
Source = Any
PathLike = str | os.PathLike[str]

_MOST_LAYERS, _MOST_UNITS = 8, 4096  # of a network. Its weights then take at most about 500 MB.


@dataclass(frozen=True)
class Kind:
    """How to take a value. If `convert` raises TypeError or ValueError, we say what is `wanted`."""

    convert: Callable[[Any], Any]
    wanted: str
    flag_type: Any
    is_file: bool = False
    is_secret: bool = False  # a refused value is not shown


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def is_whole_source(item: object) -> bool:
    """Tells a path, a matrix or a table from one of its rows."""
    return is_path(item) or getattr(item, "ndim", 0) > 1 or hasattr(item, "columns")


def several(given: Source | None) -> list[Source]:
    """Lists no source, one, or many. A list of numbers, vectors or records is one source."""
    if given is None:
        return []
    if isinstance(given, list | tuple) and all(map(is_whole_source, given)):
        return list(given)
    return [given]


def _plain(value: Any) -> Any:
    """Unwraps one of NumPy's numbers."""
    return value.item() if hasattr(value, "item") else value


def _is_many(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str) and getattr(value, "ndim", 1) > 0


def _count(value: Any) -> int:
    value = _plain(value)
    whole = int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)
    if whole < 0:
        raise ValueError
    return int(whole)


def _switch(value: Any) -> bool:
    if _count(value) > 1:
        raise ValueError
    return bool(value)


def _number(value: Any) -> float:
    if isinstance(value := _plain(value), bool):
        raise TypeError
    return float(value)


def fraction(value: Any) -> float:
    """Takes a number or a percentage. "0.07%" gives the very number that 0.0007 does."""
    if isinstance(value, str) and value.rstrip().endswith("%"):
        percent = float(value.rstrip().removesuffix("%"))
        return float(Decimal(repr(percent)) / 100)  # dividing the float could miss it in the last digit
    return _number(value)


def _share(value: Any) -> float:
    if not 0 < (share := fraction(value)) < 1:
        raise ValueError
    return share


def _weight(value: Any) -> float:
    if not 0 <= (weight := _number(value)) < float("inf"):
        raise ValueError
    return weight


def _positive(value: Any) -> float:
    if not (number := _weight(value)):
        raise ValueError
    return number


def _widths(value: Any) -> tuple[int, ...]:
    """Takes the widths of a network's hidden layers. A lone 0 stands for no layer."""
    widths = tuple(map(int, _comma_separated(value)))
    if widths == (0,):
        return ()
    if len(widths) > _MOST_LAYERS or not all(0 < width <= _MOST_UNITS for width in widths):
        raise ValueError
    return widths


def _verbatim(value: Any) -> str:
    """Takes text as it is. An id or a column's name may also be a number, or a UUID."""
    if value is None or _is_many(value) or callable(value):
        raise TypeError
    return str(value)


def _text(value: Any) -> str:
    return spelled(_verbatim(value))


def _path(value: Any) -> Any:
    if not isinstance(name := os.fspath(value), str) or b"\0" in os.fsencode(name):
        raise ValueError
    return value


def _key_file(value: Any) -> Any:
    """Takes a path, and not the key itself, which would then be printed and made into a file's name."""
    if re.search("[0-9a-fA-F]{64}", Path(_path(value)).name) and not os.path.lexists(value):
        raise ValueError
    return value


def _path_or_object(value: Any) -> Any:
    """Takes a path, or anything else for its reader to judge."""
    return _path(value) if is_path(value) else value


def _files(value: Any) -> Any:
    """Takes one source or a list. A pattern gives way to its files."""
    given = several(value)
    if not any(matches(each) for each in given if is_path(each)):
        return value if given else None
    files = expanded(given)
    return files[0] if len(files) == 1 else files


def _repeated(convert: Callable[[Any], Any]) -> Callable[[Any], tuple[Any, ...]]:
    """Takes one value, or any iterable of them."""

    def each(value: Any) -> tuple[Any, ...]:
        if isinstance(value, bytes | Mapping):
            raise TypeError
        if not _is_many(value):
            return (convert(value),)
        return tuple(map(convert, value.ravel() if hasattr(value, "flat") else value))

    return each


def _shares(value: Any) -> tuple[float, ...]:
    return tuple(dict.fromkeys(_repeated(_share)(value)))


def _assignments(value: Any) -> tuple[str, ...]:
    """Takes NAME=VALUE texts, or a dict."""
    if isinstance(value, Mapping):
        return tuple(f"{_text(name)}={_text(item)}" for name, item in value.items())
    return _repeated(_text)(value)


def _threshold(value: Any) -> float | str:
    """Takes a finite number, or NAME=T for one system."""
    name, equals, number = value.rpartition("=") if isinstance(value, str) else ("", "", value)
    if not abs(threshold := _number(number)) < float("inf"):
        raise ValueError
    return f"{spelled(name)}={number}" if equals else threshold


def _thresholds(value: Any) -> tuple[float | str, ...]:
    if isinstance(value, Mapping):
        value = [f"{_text(name)}={each}" for name, own in value.items() for each in _repeated(_number)(own)]
    return _repeated(_threshold)(value)


def _comma_separated(value: Any) -> tuple[str, ...]:
    return tuple(name.strip() for names in _repeated(_text)(value) for name in names.split(","))


def _text_or_numbers(value: Any) -> str | tuple[float, ...]:
    return _text(value) if isinstance(value, str) else _repeated(_number)(value)


def _encoding(value: Any) -> str:
    try:
        "a".encode(name := _text(value))
    except LookupError as error:
        raise ValueError from error
    return name


def _function(value: Any) -> Any:
    if not callable(value):
        raise TypeError
    return value


def _encoder(value: Any) -> Any:
    return value if callable(value) else _path(value)


def choice(names: Iterable[str]) -> Kind:
    """Takes one of these names, in any case."""
    names = tuple(names)

    def convert(value: Any) -> str:
        if (name := _text(value).lower()) not in names:
            raise ValueError
        return name

    return Kind(convert, f"one of: {', '.join(names)}", str)


def count_among(*allowed: int) -> Kind:
    """Takes one of these whole numbers."""

    def convert(value: Any) -> int:
        if (whole := _count(value)) not in allowed:
            raise ValueError
        return whole

    return Kind(convert, " or ".join(map(str, allowed)), int)


def count_from(least: int) -> Kind:
    """Takes a whole number that is at least `least`."""

    def convert(value: Any) -> int:
        if (whole := _count(value)) < least:
            raise ValueError
        return whole

    return Kind(convert, f"a whole number, {least} or more", int)


_SHARE = "between 0 and 1, or a percentage: 0.01 or 1%, or 1e-4 for 1 in 10,000"
_WIDTHS = f"up to {_MOST_LAYERS} widths from 1 to {_MOST_UNITS}, such as 256,128, or 0 for no layer"
_THRESHOLD = "a finite number in the units of the scores, or NAME=T for one system"
_ENCODING = "one of Python's names for an encoding, such as cp1251, iso8859-2, shift_jis or gbk"

Switch = Annotated[bool, Kind(_switch, "True or False", bool)]
Count = Annotated[int, count_from(0)]
Number = Annotated[float, Kind(_number, "one number", float)]
Fraction = Annotated[float, Kind(fraction, "one number or percentage", str)]
Fractions = Annotated[tuple[float, ...], Kind(_repeated(fraction), "numbers or percentages", list[str])]
Weight = Annotated[float, Kind(_weight, "a finite number, 0 or more", float)]
Positive = Annotated[float, Kind(_positive, "a finite number above 0", float)]
Widths = Annotated[tuple[int, ...], Kind(_widths, _WIDTHS, list[str])]
Share = Annotated[float, Kind(_share, f"one number {_SHARE}", str)]
Shares = Annotated[tuple[float, ...], Kind(_shares, f"a share {_SHARE}", list[str])]
Thresholds = Annotated[tuple[float | str, ...], Kind(_thresholds, _THRESHOLD, list[str])]
TextOrNumbers = Annotated[str | tuple[float, ...], Kind(_text_or_numbers, "text or numbers", str)]

Text = Annotated[str, Kind(_text, "text", str)]
Texts = Annotated[tuple[str, ...], Kind(_repeated(_text), "text or a list", list[str])]
Assignments = Annotated[tuple[str, ...], Kind(_assignments, "NAME=VALUE, a list, or a dict", list[str])]
CommaSeparated = Annotated[tuple[str, ...], Kind(_comma_separated, "text or a list", list[str])]
Encoding = Annotated[str, Kind(_encoding, _ENCODING, str)]
# These name something that is stored, such as a person in a gallery, so no byte of them may change.
Id = Annotated[str, Kind(_verbatim, "text", str)]
Ids = Annotated[tuple[str, ...], Kind(_repeated(_verbatim), "text or a list", list[str])]

File = Annotated[PathLike, Kind(_path, "a path", Path, is_file=True)]
KeyFile = Annotated[
    PathLike, Kind(_key_file, "the path of the key's file", Path, is_file=True, is_secret=True)
]
Data = Annotated[Source, Kind(_path_or_object, "a path, an array or a frame", Path, is_file=True)]
DataOrList = Annotated[
    Source, Kind(_files, "a path, an array or a frame, or a list", list[Path], is_file=True)
]
Photos = Annotated[Source, Kind(_path_or_object, "paths or arrays", list[Path], is_file=True)]
NameOrData = Annotated[Source, Kind(_path_or_object, "a name or a path", str, is_file=True)]
Encoder = Annotated[PathLike | Callable[..., Any], Kind(_encoder, "a path or a function", str, is_file=True)]
Function = Annotated[Callable[..., Any], Kind(_function, "a function", None)]
Objects = Annotated[Any, Kind(lambda value: value, "anything", list[str])]
Inputs = Annotated[
    tuple[Source, ...],
    Kind(
        lambda given: tuple(each for one in given for each in several(one)),
        "paths, arrays or frames",
        list[Path],
        is_file=True,
    ),
]
