"""Reads arrays from .npy, .npz, safetensors, .fvecs and .mat files, memory-mapped where they can be."""

import io
import json
import math
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from evenface.core.errors import InputError
from evenface.read.formats.matlab import read_variables
from evenface.read.formats.pickles import Cells, as_array, unpickled
from evenface.read.headers import key, known_names, listed
from evenface.read.limits import MAX_DIMENSIONS
from evenface.read.sources import File

_USUAL_NAMES = ("embeddings", "embedding", "features", "feature", "vectors", "vector", "emb", "x")
_OTHER_NAMES = ("encodings", "encoding", "feats", "feat", "knownencodings", "knownfaceencodings")
ARRAY_NAMES = (*_USUAL_NAMES, *_OTHER_NAMES)
_WRITE_AGAIN = "Write or copy it again."
_TENSOR_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2", "I8": "i1", "U8": "u1"}
_TENSOR_TYPES |= {"I16": "<i2", "I32": "<i4", "I64": "<i8"}
SCORE_ARRAYS = ("npy", "npz", "safetensors")  # the kinds of file that may hold bare scores


def open_array(file: File, kind: str) -> NDArray[Any]:
    """Opens the one array of numbers in a file of this kind, or the one that holds the embeddings."""
    readers = {"npy": _npy, "npz": _npz, "safetensors": _safetensors, "fvecs": _fvecs, "mat": _mat}
    with _damage_refused(file, kind):
        return readers[kind](file)


def named_arrays(file: File, kind: str) -> dict[str, NDArray[Any]]:
    """Reads all that a .mat, .npz or .npy file holds, text included."""
    with _damage_refused(file, kind):
        if kind == "mat":
            return read_variables(file)
        file.note("numpy", suffix=kind)
        cells = Cells(file)
        if kind == "npy":
            return {"": _any_npy(file, file.content(), cells)}
        with file.archive() as archive:
            members = archive.namelist()
            return {name.removesuffix(".npy"): _any_npy(file, archive.read(name), cells) for name in members}


def are_faces(keys: Sequence[str]) -> bool:
    """Tells whether the keys of a dict or an archive could name faces, and not columns or dimensions."""
    if known_names(keys) or any(key(name) in ARRAY_NAMES for name in keys if name[1:]):
        return False
    return not all(re.fullmatch(r"e\d+", name) for name in keys)


def vectors_by_name(file: File, kind: str) -> tuple[dict[str, NDArray[Any]], NDArray[Any]] | None:
    """Reads a file with one vector under each face's name, as a list `face` and a matrix; or gives None."""
    with _damage_refused(file, kind):
        if kind == "safetensors":
            shapes = {name: tuple(each["shape"]) for name, each in _tensors(file)[1].items()}
        elif kind == "npz":
            shapes = {
                name: shape if dtype.kind in "fiu" else () for name, (shape, dtype) in _members(file).items()
            }
        else:
            return None
        names, widths = (
            list(shapes),
            {tuple(side for side in shape if side != 1) for shape in shapes.values()},
        )
        if len(names) < 2 or [len(each) for each in widths] != [1] or not are_faces(names):
            return None
        if kind == "npz":
            vectors = list(named_arrays(file, kind).values())
        else:
            start, tensors = _tensors(file)
            content = file.content()
            file.check_unpacked(sum(map(math.prod, shapes.values())))  # tensors may share their bytes
            vectors = [_tensor(file, content, start, name, tensors[name]) for name in names]
        return {"face": np.array(names)}, np.stack([vector.ravel() for vector in vectors])


def lists_beside(file: File, kind: str, lengths: Container[int]) -> dict[str, NDArray[Any]]:
    """Reads the lists of one of these lengths that a .npz or .mat file holds beside its matrix."""
    with _damage_refused(file, kind):
        if kind == "mat":
            arrays = read_variables(file)
        elif kind == "npz":
            cells, members = Cells(file), _members(file).items()
            with file.archive() as archive:
                arrays = {
                    name: _any_npy(file, archive.read(f"{name}.npy"), cells)
                    for name, (shape, _) in members
                    if math.prod(shape) in lengths
                }
        else:
            return {}
    return {
        name: each.ravel()
        for name, each in arrays.items()
        if each.squeeze().ndim == 1 and each.size in lengths
    }


def _any_npy(file: File, content: bytes, cells: Cells) -> NDArray[Any]:
    """Reads an array of numbers, text or pickled cells. One of any other type comes back empty."""
    stream = io.BytesIO(content)
    shape, fortran, dtype = _npy_header(stream)
    if dtype.kind == "O":  # as pandas gives text
        remedy = "Save names as text: np.save(path, np.array(names, dtype=str))."
        with unpickled(file, "names or numbers", remedy, stream.read()) as pickled:
            stored = as_array(pickled)
            return np.fromiter(map(cells.read, stored.flat), object, stored.size).reshape(stored.shape)
    if dtype.kind not in "biufSU":
        return np.empty(0)
    values = _values(file, content, stream.tell(), dtype, shape)
    return values.reshape(shape, order="F" if fortran else "C") if values.size else values


@contextmanager
def _damage_refused(file: File, kind: str) -> Iterator[None]:
    """Turns what NumPy and json raise for a damaged header into an InputError."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, SyntaxError, TokenError, OverflowError, RuntimeError) as error:
        raise file.error(
            f"the {kind} file is damaged ({str(error)[:200]})", _WRITE_AGAIN, code="damaged"
        ) from error


def _npy_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """Reads an array's shape, whether it is in Fortran's order, and its type."""
    version = npy.read_magic(stream)
    return npy.read_array_header_1_0(stream) if version == (1, 0) else npy.read_array_header_2_0(stream)


def _npy(file: File) -> NDArray[Any]:
    file.note("numpy", suffix="npy")
    return _from_npy(file, file.start, None)


def _from_npy(file: File, start: bytes, content: bytes | None) -> NDArray[Any]:
    """Reads an array of numbers whose header is in `start`: from `content`, or else from the file."""
    stream = io.BytesIO(start)
    shape, fortran, dtype = _npy_header(stream)
    is_list_of_labels = dtype.kind == "b" and len(shape) == 1
    if dtype.kind not in "fiu" and not is_list_of_labels:
        raise file.error(
            f"it holds {'pickled objects' if dtype.hasobject else dtype}, not plain numbers",
            "Save a numeric array: np.save(path, np.stack(vectors).astype('float32')).",
            code="not-numbers",
        )
    values = _values(file, content, stream.tell(), dtype, shape)
    return values.reshape(shape, order="F" if fortran else "C")


def _values(
    file: File, content: bytes | None, offset: int, dtype: np.dtype[Any], shape: tuple[int, ...]
) -> NDArray[Any]:
    """Gives an array's values in a row, once it is sure that they are all there. A plain file is mapped."""
    count = math.prod(shape)
    if content is None and file.path is None:
        content = file.content()
    size = file.size if content is None else len(content)
    if min(shape, default=0) < 0 or offset + count * dtype.itemsize > size:
        raise file.error(
            f"it is cut short: it should hold an array of shape {shape}", _WRITE_AGAIN, code="cut-short"
        )
    if content is None and file.path and count:
        return np.memmap(file.path, dtype, "r", offset, (count,))
    return np.frombuffer(content or b"", dtype, count, offset if count else 0)


def _members(file: File) -> dict[str, tuple[tuple[int, ...], np.dtype[Any]]]:
    """Reads the shape and type of each array of a .npz file."""
    members = {}
    with file.archive() as archive:
        for member in archive.namelist():
            with archive.open(member) as stream:
                shape, _, dtype = _npy_header(stream)
            members[member.removesuffix(".npy")] = shape, dtype
    return members


def _npz(file: File) -> NDArray[Any]:
    """Picks an array by the members' headers, and unpacks only that one."""
    members = _members(file).items()
    name = choose_array(
        file, {name: shape if dtype.kind in "fiu" else () for name, (shape, dtype) in members}
    )
    with file.archive() as archive:
        content = archive.read(f"{name}.npy")
    file.note("numpy", suffix="npz")
    file.note("array", name=name)
    return _from_npy(file, content[: 2**16], content)


def _tensors(file: File) -> tuple[int, dict[str, Any]]:
    """Reads the header of a safetensors file: where the values start, and each tensor's entry."""
    length = int.from_bytes(file.start[:8], "little")
    tensors = json.loads(next(file.chunks(8 + min(length, 2**24)))[8:])
    tensors.pop("__metadata__", None)
    file.note("safetensors")
    return 8 + length, tensors


def _safetensors(file: File) -> NDArray[Any]:
    start, tensors = _tensors(file)
    name = choose_array(file, {name: tuple(tensor["shape"]) for name, tensor in tensors.items()})
    file.note("array", name=name)
    return _tensor(file, None, start, name, tensors[name])


def _tensor(file: File, content: bytes | None, offset: int, name: str, entry: Any) -> NDArray[Any]:
    """Reads a tensor by the published layout: the library would copy it, and lacks bfloat16 for NumPy."""
    kind, shape, (start, end) = (entry[part] for part in ("dtype", "shape", "data_offsets"))
    if kind not in _TENSOR_TYPES:
        raise file.error(f"tensor {name!r} is of type {kind}", "Save it as float32.", code="not-numbers")
    dtype = np.dtype(_TENSOR_TYPES[kind])
    if start < 0 or end - start != math.prod(shape) * dtype.itemsize:
        raise ValueError("its offsets do not fit its shape")
    values = _values(file, content, offset + start, dtype, tuple(shape)).reshape(shape)
    return (values.astype(np.uint32) << 16).view(np.float32) if kind == "BF16" else values


def _fvecs(file: File) -> NDArray[Any]:
    """Reads vectors that are each their length as an int32, and then that many float32."""
    width = int.from_bytes(file.start[:4], "little", signed=True)
    if not 0 < width <= MAX_DIMENSIONS:
        problem = (
            f"its first vector is said to have {width:,} dimensions, and the limit is {MAX_DIMENSIONS:,}"
        )
        raise file.error(problem, "Check that it is an .fvecs file.", code="too-large", limit=MAX_DIMENSIONS)
    content = None if file.path else file.content()
    count, rest = divmod(file.size if content is None else len(content), 4 * (width + 1))
    rows = _values(file, content, 0, np.dtype("<f4"), (count, width + 1)).reshape(count, width + 1)
    wrong = rows[:, 0].view("<i4") != width
    if wrong.any():
        problem = f"this vector is not of the first one's length, {width}"
        raise file.error(
            problem, "Keep one model's vectors in a file.", int(wrong.argmax()) + 1, code="vector-length"
        )
    if rest:
        raise file.error(
            "it is cut short, in the middle of a vector", _WRITE_AGAIN, count + 1, code="cut-short"
        )
    file.note("fvecs")
    return rows[:, 1:]


def _mat(file: File) -> NDArray[Any]:
    numbers = {name: each for name, each in read_variables(file).items() if each.dtype.kind in "fiu"}
    name = choose_array(file, {name: each.squeeze().shape for name, each in numbers.items()})
    file.note("array", name=name)
    return numbers[name]


def choose_array(file: File, shapes: Mapping[str, tuple[int, ...]]) -> str:
    """Picks the only array, the only matrix, or the only matrix with a name like `embeddings`."""
    matrices = [name for name, shape in shapes.items() if len(shape) == 2]
    named = ([name for name in matrices if key(name) in known] for known in (_USUAL_NAMES, _OTHER_NAMES))
    for names in (list(shapes), matrices, *named):
        if len(names) == 1:
            return names[0]
    raise file.error(
        f"it is not clear which of its arrays ({listed(shapes)}) holds the embeddings",
        "Name that one 'embeddings', or save it alone. In an .npz, --map embedding=NAME picks it too.",
        code="ambiguous-vectors",
    )
