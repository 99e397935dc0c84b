"""Reads pickles without running them: nothing that a pickle names is imported or called.

The few names that NumPy and pandas use for plain data load as inert records, which we take apart
ourselves. Any other name stops the reading.
"""

import io
import math
import pickle
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from evenface.core.errors import InputError
from evenface.read.sources import File
from evenface.read.values import bytes_text

_ADMITTED = {
    "builtins": {"slice", "bytearray", "bytes", "object", "list"},
    "collections": {"OrderedDict", "defaultdict"},
    "copyreg": {"_reconstructor"},
    "_codecs": {"encode"},
    "numpy": {"ndarray", "dtype", "_reconstruct", "_frombuffer", "scalar"},
    "pandas": {
        "DataFrame", "BlockManager", "_unpickle_block", "_new_Index", "Index", "RangeIndex", "Int64Index",
        "Categorical", "CategoricalDtype", "StringArray", "ArrowStringArray", "StringDtype", "NA",
        "__pyx_unpickle_NDArrayBacked",
    },
    "pyarrow": {"_restore_array", "type_for_alias", "py_buffer"},
}  # fmt: skip
_PYTHON_2 = {"__builtin__": "builtins", "copy_reg": "copyreg"}
_MAX_ARGUMENTS = 16
_VALUE_BYTES = 8


class Record:
    """Stands for a call of `name`: its arguments, and the state that the pickle then sets."""

    name: ClassVar[str]
    args: tuple[Any, ...]
    state: Any = None

    def __new__(cls, *args: Any) -> Self:
        if len(args) > _MAX_ARGUMENTS:
            raise ValueError("too many arguments")
        record = super().__new__(cls)
        record.args = args
        return record


class _Dict(dict[Any, Any]):
    """Stands for an OrderedDict or a defaultdict, whose items the pickle then sets."""

    __slots__ = ()

    def __init__(self, *_: Any) -> None:
        super().__init__()


def _with_plain_keys(opcode: bytes, keys: Callable[[list[Any]], Iterable[Any]]) -> Callable[[Any], None]:
    """Makes an opcode refuse tuples as keys, which `keys` finds on the stack.

    Hashing a tuple that holds another twice, which does too, and so on, would never end.
    """
    load = pickle._Unpickler.dispatch[opcode[0]]

    def checked(self: Any) -> None:
        if any(isinstance(key, tuple | frozenset) for key in keys(self.stack)):
            raise TypeError("a key is not plain")
        load(self)

    return checked


class _Unpickler(pickle._Unpickler):
    """The pure-Python unpickler, since the C one allocates whatever sizes a damaged file states."""

    dispatch = pickle._Unpickler.dispatch.copy()

    def __init__(self, file: File, content: bytes) -> None:
        self._stream = io.BytesIO(content)
        self._classes: dict[str, type] = {"OrderedDict": _Dict, "defaultdict": _Dict}
        super().__init__(self._stream, encoding="bytes")
        self._file = file

    def find_class(self, module: str, name: str) -> type:
        """Gives an inert stand-in for an admitted name, and refuses any other."""
        package = module.partition(".")[0]
        if name not in _ADMITTED.get(_PYTHON_2.get(package, package), ()):
            raise self._file.error(
                f"the pickle asks for {f'{module}.{name}'[:80]!r}, which is not plain data",
                "If you trust it, load it yourself and save the data as CSV or Parquet.",
                code="not-plain-data",
            )
        if name not in self._classes:
            self._classes[name] = type(name, (Record,), {"name": name})
        return self._classes[name]

    def _load_state(self: Any) -> None:
        """Keeps an object's state on its record, where pickle would call `__setstate__`."""
        state = self.stack.pop()
        if isinstance(self.stack[-1], Record):
            self.stack[-1].state = state

    def _load_bytearray(self: Any) -> None:
        """Reads the bytes that are there, where pickle would first allocate the stated size."""
        self.append(self.read(int.from_bytes(self.read(8), "little")))

    dispatch[pickle.BYTEARRAY8[0]] = _load_bytearray
    dispatch[pickle.BUILD[0]] = _load_state
    dispatch[pickle.SETITEM[0]] = _with_plain_keys(pickle.SETITEM, lambda stack: stack[-2:-1])
    dispatch[pickle.SETITEMS[0]] = _with_plain_keys(pickle.SETITEMS, lambda stack: stack[::2])
    dispatch[pickle.DICT[0]] = _with_plain_keys(pickle.DICT, lambda stack: stack[::2])
    dispatch[pickle.ADDITEMS[0]] = _with_plain_keys(pickle.ADDITEMS, iter)
    dispatch[pickle.FROZENSET[0]] = _with_plain_keys(pickle.FROZENSET, iter)


@contextmanager
def unpickled(file: File, wanted: str, remedy: str, content: bytes | None = None) -> Iterator[Any]:
    """Gives the pickle's content. A surprise in its shape, here or in the block, is an InputError."""
    try:
        yield _Unpickler(file, file.content() if content is None else content).load()
    except InputError:
        raise
    except (
        pickle.UnpicklingError, struct.error, EOFError, ValueError, TypeError, LookupError, AttributeError,
        ArithmeticError, RecursionError, SyntaxError,
    ) as error:  # fmt: skip
        raise file.error(
            f"this is not a pickle of {wanted}, or it is damaged", remedy, code="damaged"
        ) from error


def called(value: Any, *names: str) -> bool:
    """Tells whether a value stands for a call of one of these names."""
    return isinstance(value, Record) and value.name in names


def as_bytes(value: Any) -> bytes:
    """Takes bytes out of any of the ways in which they are pickled."""
    if isinstance(value, bytes):
        return value
    if called(value, "encode"):  # how protocol 2 stores bytes
        return str.encode(value.args[0], "latin-1")
    if called(value, "bytes", "bytearray"):
        return as_bytes(value.args[0]) if value.args else b""
    if called(value, "py_buffer"):
        return as_bytes(value.args[0])
    raise TypeError("not bytes")


def _text(value: Any) -> str:
    return value if isinstance(value, str) else bytes.decode(value)


def as_array(value: Any) -> NDArray[Any]:
    """Rebuilds a NumPy array or scalar of numbers, text or objects."""
    if called(value, "_frombuffer"):
        data, kind, shape, order = value.args[:4]
    elif called(value, "scalar"):
        (kind, data), shape, order = value.args, (), "C"
    elif called(value, "_reconstruct"):
        shape, kind, fortran, data = value.state[-4:]
        order = "F" if fortran else "C"
    else:
        raise TypeError("not an array")
    dtype = np.dtype(_text(kind.state[1]).replace("|", "=") + _text(kind.args[0]).replace("O8", "O"))
    if dtype.kind == "O":  # listed in C order, whatever the layout was
        if not isinstance(data, list) or len(data) != math.prod(shape):
            raise ValueError("the wrong number of cells")
        return np.fromiter(data, object, len(data)).reshape(shape)
    if dtype.kind not in "biufSU" or (shape and not dtype.itemsize):
        raise TypeError("not plain data")
    if not dtype.itemsize:
        return np.array("")
    values = np.frombuffer(as_bytes(data), dtype).reshape(shape, order=order)
    return values if values.size else values.ravel()  # no values, but any number of rows


def as_scalar(value: Any) -> str | float | None:
    """Rebuilds a number, a text or a missing value."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, type) and value.__name__ == "NA":
        return None
    return bytes_text(value) if isinstance(value, bytes) else as_scalar(as_array(value).item())


def is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) or called(value, "_frombuffer", "_reconstruct")


def is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple) or is_array(value)


class Cells:
    """Reads a table's cells and counts their size, since a pickle may refer to one value many times."""

    def __init__(self, file: File) -> None:
        self._file = file
        self._bytes = 0

    def count(self, values: int, characters: int = 0) -> None:
        """Adds to the size so far, and refuses the file once it is past the limit."""
        self._bytes += _VALUE_BYTES * values + characters
        self._file.check_unpacked(self._bytes)

    def read(self, value: Any) -> Any:
        """Gives text, a number, a vector, or None, which also stands for a dict, such as a face's box."""
        if isinstance(value, dict):
            value = None
        if not is_sequence(value):
            cell = as_scalar(value.item() if isinstance(value, np.generic) else value)
            self.count(1, len(cell) if isinstance(cell, str) else 0)
            return cell
        if isinstance(value, list | tuple) and len(value) == 1 and is_sequence(value[0]):
            value = value[0]  # a batch of one, as face_encodings returns it
        if isinstance(value, list | tuple):
            self.count(len(value) + 1)
            numbers = (number if type(number) is float else _number(number) for number in value)
            return np.fromiter(numbers, np.float64, len(value))
        array = value if isinstance(value, np.ndarray) else as_array(value)
        self.count(array.size + 1)
        if array.dtype.kind not in "biuf" or array.squeeze().ndim > 1:
            raise TypeError("not a vector")
        return array.ravel()


def _number(value: Any) -> float:
    number = as_scalar(value)
    if isinstance(number, str):
        raise TypeError("not a number")
    return math.nan if number is None else number
