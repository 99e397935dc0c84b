"""Reads vectors that are stored as bytes, or as bytes spelled out in hex or base64.

Raw bytes do not say what numbers they are. Read as the wrong type, the bits of a fraction land in an
exponent, and the values range over many powers of ten. A type is taken only if it alone gives values like
an embedding's.
"""

import base64
import codecs
import io
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.lib import format as npy
from numpy.typing import NDArray

from evenface.core.paths import VECTOR_TYPES
from evenface.read.embeddings.vector_text import is_blank, numbers_in
from evenface.read.formats.pickles import Cells, unpickled
from evenface.read.sources import File, InputSource
from evenface.read.table import InputTable

_HEX = re.compile(r"(?:\\{1,2}x|0x|x')?([0-9a-f]+)'?", re.IGNORECASE)
_BASE64 = re.compile(r"[\w+/\r\n-]{8,}={0,2}", re.ASCII)
_PRINTED = re.compile(r"""b(['"])(.*)\1""")  # as Python prints bytes
_SHORTEST_SPELLED = 16  # characters; anything shorter is a word or a number
_NPY_START = b"\x93NUMPY"
_PICKLE = re.compile(rb"\x80[\2-\5].*\.", re.DOTALL)
_PRINTED_LIST = re.compile(rb"\s*[\[{][ -~\s]*[\]}]\s*")
_SAMPLE_CELLS = 200
_FEWEST_VALUES = 32  # from which to tell a type
_USUAL_SIZES = (1e-12, 1e12)  # of an embedding's median value
# The ninth decile of the values' sizes over the first: 13 for a normal distribution, and over 100,000 for
# the same bytes as a wrong type.
_WIDEST_SPREAD = 10_000
_NARROW_BYTES = 60  # a standard deviation; that of random bytes is 74


def stored_bytes(cell: str | bytes | None) -> bytes | None:
    """Gives the bytes that a cell holds or spells out, or None if it is blank or other text."""
    if not isinstance(cell, str):
        return None if not cell or _PRINTED_LIST.fullmatch(cell) else cell
    text = cell.strip()
    if len(text) < _SHORTEST_SPELLED:
        return None
    try:
        if digits := _HEX.fullmatch(text):
            return bytes.fromhex(digits[1])
        if printed := _PRINTED.fullmatch(text):
            return codecs.decode(printed[2], "unicode_escape").encode("latin-1")
        return base64.urlsafe_b64decode(text + "==") if _BASE64.fullmatch(text) else None
    except ValueError:
        return None


def sample_bytes(column: pl.Series) -> list[bytes]:
    """Gives the bytes of a column's first cells, or none unless most of those that are filled hold bytes."""
    if column.dtype not in (pl.Binary, pl.String):
        return []
    cells = [cell for cell in column.drop_nulls().head(_SAMPLE_CELLS) if not _is_blank(cell)]
    sample = list(filter(None, map(stored_bytes, cells)))
    return sample if 2 * len(sample) > len(cells) else []


def bytes_width(column: pl.Series, *, named: bool) -> int:
    """Says about how many values the cells' bytes hold, or 0. Unless it is `named`, they must look so."""
    sample = sample_bytes(column)
    if sample and (named or _container(sample) or (len(set(map(len, sample))) == 1 and _fitting(sample))):
        return max(1, len(sample[0]) // 4)
    return 0


def _is_blank(cell: str | bytes | None) -> bool:
    return not cell or (isinstance(cell, str) and is_blank(cell))


def _container(sample: Sequence[bytes]) -> str | None:
    """Names the format that all the cells are in, if it is one that states its own type."""
    if all(cell.startswith(_NPY_START) for cell in sample):
        return ".npy"
    return "pickle" if all(map(_PICKLE.fullmatch, sample)) else None


def _raw(content: bytes, kind: str) -> NDArray[Any]:
    values = np.frombuffer(content, VECTOR_TYPES[kind])
    if kind == "bfloat16":  # the upper half of a float32
        return (values.astype(np.uint32) << 16).view(np.float32)
    return values


def _fitting(sample: Sequence[bytes]) -> list[str]:
    """Lists the types of float as which the bytes look like embeddings, the likeliest first."""
    fitting = []
    for kind, dtype in VECTOR_TYPES.items():
        size = np.dtype(dtype).itemsize
        if size == 1:
            continue
        # A cell that is cut short is refused later, by its row.
        vectors = [_raw(cell, kind) for cell in sample if len(cell) % size == 0]
        with np.errstate(invalid="ignore"):  # a wrong type gives signalling NaNs
            if 2 * len(vectors) > len(sample) and _like_embeddings(np.concatenate(vectors)):
                fitting.append(kind)
    return fitting


def _like_embeddings(values: NDArray[Any]) -> bool:
    filled = values != 0
    sizes = np.abs(values[np.isfinite(values) & filled]).astype(np.float64)
    # Where every other value is zero, these are the halves of wider numbers that have few digits.
    if len(sizes) < _FEWEST_VALUES or not (filled[0::2].any() and filled[1::2].any()):
        return False
    low, median, high = np.quantile(sizes, [0.1, 0.5, 0.9])
    return bool(_USUAL_SIZES[0] < median < _USUAL_SIZES[1] and high / _WIDEST_SPREAD < low)


def type_of_bytes(origin: InputSource, column: str, sample: Sequence[bytes]) -> str:
    """Says what the cells' bytes are: a format, the type that the user named, or the only one that fits."""
    if kind := _container(sample) or origin.vector_type:
        return kind
    fitting = _fitting(sample)
    if len(fitting) == 1:
        return fitting[0]
    spreads = {kind: float(_raw(b"".join(sample), kind).std()) for kind in ("int8", "uint8")}
    narrow = [kind for kind in sorted(spreads, key=spreads.__getitem__) if spreads[kind] < _NARROW_BYTES]
    likeliest = next(iter(fitting + narrow), None)
    problem = "the bytes do not show what type of number they hold"
    problem += f", though {likeliest} is likeliest" if likeliest else ""
    facts: dict[str, Any] = {"column": column, "code": "ambiguous-bytes", "likeliest": likeliest}
    if not isinstance(origin, File) or origin.given == "-":
        raise origin.error(problem, "Give the vectors as lists of numbers, or the table as a file.", **facts)
    remedy = (
        f"Name it after the file, as in {origin.name}#{likeliest or 'float32'}: {', '.join(VECTOR_TYPES)}."
    )
    error = origin.error(problem, remedy, **facts)
    raise error._naming(origin.given, likeliest) if likeliest else error


def vectors_of_bytes(batch: InputTable, name: str, kind: str) -> list[NDArray[Any]]:
    """Reads each cell's bytes as this `kind`. A blank has no values, and a printed list is read as text."""
    vectors = []
    for index, cell in enumerate(batch.frame[name]):
        try:
            if _is_blank(cell):
                vectors.append(np.empty(0, np.float32))
            elif content := stored_bytes(cell):
                vectors.append(_vector(content, kind, batch.origin))
            else:
                vectors.append(numbers_in(cell if isinstance(cell, str) else cell.decode()))
        except ValueError as error:
            raise batch.error(
                index,
                name,
                f"the cell is not one whole vector in {kind} bytes, as the others are",
                "Store it again, or leave the cell blank if no face was found.",
                code="not-a-vector",
            ) from error
    return vectors


def _vector(content: bytes, kind: str, origin: InputSource) -> NDArray[Any]:
    """Reads one cell. A pickle is taken apart as data, and never run."""
    if kind in VECTOR_TYPES:
        return _raw(content, kind)
    if kind == ".npy":
        stream = io.BytesIO(content)
        is_first_version = npy.read_magic(stream) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0)(
            stream
        )
        if dtype.kind not in "fiu":
            raise ValueError("not numbers")
        vector = np.frombuffer(stream.read(), dtype).reshape(shape)
    elif isinstance(origin, File):
        with unpickled(origin, "a vector", "", content) as pickled:
            stored = Cells(origin).read(pickled)
        vector = np.empty(0) if stored is None else np.asarray(stored)
    else:
        raise ValueError("a pickle in memory")
    if vector.ndim == 0 or vector.squeeze().ndim > 1:
        raise ValueError("not a vector")
    return vector.ravel()
