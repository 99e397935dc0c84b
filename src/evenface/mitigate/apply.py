"""`apply`: maps embeddings with a fitted mitigation."""

import io
import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import DTypeLike

from evenface.core.arrays import Floats
from evenface.core.data import Embeddings
from evenface.core.estimates import Finding
from evenface.core.fitted_people import Mark
from evenface.core.outputs import Outputs, one_file
from evenface.core.parallel import helper_thread
from evenface.core.progress import progress
from evenface.core.provenance import InputFile
from evenface.mitigate.files import open_mitigation
from evenface.mitigate.mitigation import Mitigation
from evenface.options.inputs import InputOptions
from evenface.options.mitigation import ApplyOptions
from evenface.options.types import is_path
from evenface.read.embeddings.faces import faces_table
from evenface.read.embeddings.marks import marks_bytes, with_marks
from evenface.read.embeddings.vectors import open_vectors
from evenface.read.names import needs_a_table
from evenface.render.result import Result

_FILE_NAME = "mitigated.npy"
_CHUNK = 16_384  # rows that are in memory at a time while a file is written


@dataclass(frozen=True, kw_only=True, repr=False)
class ApplyResult(Result):
    """What `apply` returns. NumPy takes it as the array of its `vectors`.

    Attributes
    ----------
    rows
        The number of rows.
    not_found
        The number of NaN rows, which stay NaN and in place.
    method
        The method's name.
    mitigation
        The record of its file.
    dimension
        The length of the vectors that go in.
    output_dimension
        The length of the vectors that come out.
    file
        The name of the file written, if any.

    Examples
    --------
    >>> result = evenface.apply("out/fit/mitigation.safetensors", "out/inputs/embeddings.npy")
    >>> len(result.vectors)
    20000
    """

    _TABLES = ("summary",)
    _PRODUCTS = (_FILE_NAME,)
    _PRIVATE = True

    format: str = "evenface.apply"
    version: int = 1
    method: str
    mitigation: InputFile
    rows: int
    not_found: int
    dimension: int
    output_dimension: int
    file: str | None
    findings: tuple[Finding, ...] = ()
    # The vectors are held either in memory or in the file that they were written to.
    _vectors: Floats | None = field(default=None, compare=False)
    _written: Path | None = field(default=None, compare=False)
    _marks: tuple[Mark, ...] = field(default=(), compare=False)

    @property
    def vectors(self) -> Floats:
        """Unit float32 rows in the input's order; memory-mapped if they were written to a file."""
        if self._written is not None:
            return np.lib.format.open_memmap(self._written, "r")
        return with_marks(self._product(self._vectors, self.file or _FILE_NAME), self._marks)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Floats:
        return np.array(self.vectors, dtype, copy=copy)

    def tables(self) -> dict[str, pl.DataFrame]:
        columns = ("method", "rows", "not_found", "dimension", "output_dimension")
        return {"summary": pl.DataFrame({name: [getattr(self, name)] for name in columns})}

    def summary(self) -> str:
        lines = [
            f"Mapped {self.rows - self.not_found:,} faces with {self.method}, "
            f"from {self.dimension} dimensions to {self.output_dimension}.",
            f"Rows with no face were left as NaN: {self.not_found:,}." if self.not_found else "",
            f"Saved as {self.file}" if self.file else "",
        ]
        return "\n".join(filter(None, lines))

    def _documents(self) -> dict[str, str | bytes]:
        if self._vectors is None and self._written is None:
            return {}
        content = io.BytesIO()
        np.save(content, self.vectors)
        return {_FILE_NAME: content.getvalue() + marks_bytes(self._marks)}


def apply(options: ApplyOptions) -> ApplyResult:
    """Does the work of `evenface.apply`."""
    fitted, source = open_mitigation(options.mitigation)
    fitted.check_maps_vectors(source.name)
    embeddings = options.embeddings
    opened = _in_order(options)
    findings = fitted.check_encoder(opened, embeddings if is_path(embeddings) else None)
    vectors, marks = opened.vectors, (*opened.marks, Mark(fitted.method, fitted.people))

    out = None if options.out is None else Path(options.out)
    if out is None:
        mapped = fitted.transform(vectors)
        not_found = _nan_rows(mapped)
    else:
        # An earlier result's vectors may be mapped from a file, which is then an input too.
        inputs = (
            options.mitigation,
            options.faces,
            embeddings.vectors if isinstance(embeddings, ApplyResult) else embeddings,
        )
        mapped = None
        not_found = _stream(fitted, vectors, marks, one_file(out, "apply", ".npy", inputs))
    return ApplyResult(
        method=fitted.method,
        mitigation=source,
        rows=len(vectors),
        not_found=not_found,
        dimension=fitted.dimension,
        output_dimension=fitted.output_dimension,
        file=None if out is None else out.name,
        findings=(*findings, *fitted.check_photos(vectors)),
        _vectors=mapped,
        _written=None if out is None else out.resolve(),
        _marks=marks,
    )


def _in_order(options: ApplyOptions) -> Embeddings:
    """Reads the vectors in the order that they are written in, which is all that then says whose they are."""
    reading = InputOptions(encoding=options.encoding)
    stored = open_vectors(options.embeddings, reading)
    if options.faces is not None:
        return stored.embeddings(faces_table(options.faces, reading, len(stored.vectors)))
    names = None if options.out is None else stored.names
    is_own = names and names.origin is stored.origin  # and not in a table beside them, which keeps its order
    if stored.is_unordered or (is_own and names and needs_a_table(names)):
        raise stored.origin.error(
            "these embeddings can be matched to their faces only by name, and the output has no names",
            "Add --faces TABLE, and they will be written in the order of its rows.",
            code="no-faces",
        )
    return stored.embeddings()


def _nan_rows(mapped: Floats) -> int:
    return int(np.isnan(mapped[:, 0]).sum())


def _stream(mitigation: Mitigation, vectors: Floats, marks: tuple[Mark, ...], outputs: Outputs) -> int:
    """Maps the vectors into a .npy file a chunk at a time, and returns the number of NaN rows."""
    shape = (len(vectors), mitigation.output_dimension)
    not_found = 0
    with outputs.streaming() as draft, draft.open("wb") as file, progress("Mapping", len(vectors)) as advance:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})

        def write(chunk: Floats) -> None:
            file.write(chunk.astype("<f4", copy=False).data)
            os.fsync(file.fileno())

        with helper_thread() as disk:  # one chunk reaches the disk while the next is mapped
            writing = disk.submit(file.flush)
            for start in range(0, len(vectors), _CHUNK):
                chunk = mitigation.transform(vectors[start : start + _CHUNK])
                writing.result()
                writing = disk.submit(write, chunk)
                not_found += _nan_rows(chunk)
                advance(len(chunk))
            writing.result()
        file.write(marks_bytes(marks))
    return not_found
