"""The one error that users are meant to see."""

from typing import Any


class InputError(ValueError):
    """Input that cannot be used: a `ValueError` that keeps its parameters as attributes. A command exits 2.

    Parameters
    ----------
    problem
        What is wrong.
    remedy
        What to do about it.
    file
        Where it is; kept as text.
    row
        From 1, as an editor or a spreadsheet counts: header and title lines included.
    column
        The column's name.
    code
        Which kind of error it is, for a program to branch on. The words may change between releases.
    **fields
        The facts that go with that code.

    Examples
    --------
    >>> try:
    ...     evenface.audit("out/inputs/missing.csv")
    ... except evenface.InputError as error:
    ...     print(error.file)
    out/inputs/missing.csv
    """

    _flags: tuple[str, ...] = ()
    _part: tuple[str, str] | None = None

    def __init__(
        self,
        problem: str,
        remedy: str = "",
        *,
        file: object = None,
        row: int | None = None,
        column: str | None = None,
        code: str = "bad-input",
        **fields: Any,
    ) -> None:
        super().__init__(problem, remedy)
        self.problem = problem
        self.remedy = remedy
        self.file = None if file is None else str(file)
        self.row = row
        self.column = column
        self.code = code
        self.fields = fields

    def _suggesting(self, *flags: str) -> "InputError":
        """Adds the flags that most likely mend the command, which the command line then prints in full."""
        self._flags = flags
        return self

    def _naming(self, file: str, part: str) -> "InputError":
        """Says that FILE#PART most likely mends the command, which the command line then prints in full."""
        self._part = file, part
        return self

    def __str__(self) -> str:
        place = [
            self.file,
            None if self.row is None else f"row {self.row}",
            None if self.column is None else f"column {self.column!r}",
        ]
        where = ", ".join(part for part in place if part)
        text = f"{self.problem.rstrip('.')}. {self.remedy}".strip()
        return f"{where}: {text}" if where else text
