"""Reads cells as what they mean: text, numbers, or genuine and impostor."""

import re
from collections.abc import Container, Sequence

import polars as pl

from evenface.core.arrays import Floats
from evenface.read.headers import LABEL_WORDS, NO_NUMBER
from evenface.read.nulls import MARK
from evenface.read.table import InputTable

_LONGEST_SHOWN = 60
_LIKE_THOUSANDS = r"^[-+]?[1-9]\d{0,2},\d{3}$"  # 1,234 may be a little over one, or over a thousand
_IF_NOT_A_NUMBER = (
    "Write a plain number such as 0.5, or leave the cell blank if it has no value. "
    "If it marks a failed comparison, name it with --no-score."
)


def as_text(column: pl.Series) -> pl.Series:
    """Casts a column to text. Whole floats lose their `.0`, since pandas makes floats of ids with a blank."""
    if column.dtype.is_float():
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        cells = [bytes_text(cell) if isinstance(cell, bytes) else cell for cell in column.to_list()]
        return pl.Series(column.name, [None if cell is None else str(cell) for cell in cells], pl.String)
    return column.cast(pl.String)


def bytes_text(cell: bytes) -> str:
    """Decodes bytes that are text, and spells any others in hex, so that different ids stay different."""
    text = cell.decode(errors="replace")
    # Names in another encoding have a few bytes that are not UTF-8. Of random bytes, nearly half are not.
    if re.search(r"[\x00-\x08\x0e-\x1f]", text) or 5 * text.count("\ufffd") > len(text):
        return f"\\x{cell.hex()}"
    return cell.decode(errors="backslashreplace")


def tidy_text(text: pl.Series) -> pl.Series:
    """Strips text and its guard against formulas, and gives it one Unicode form. A blank or mark is null."""
    text = text.str.strip_chars().str.replace(MARK, "").str.normalize("NFC")
    return text.str.replace(r"^'([=+\-@])", "${1}").replace("", None)


def shown(cell: object) -> str:
    """Quotes a cell for a message, cut short if it is long."""
    text = str(cell).strip()
    if len(text) > _LONGEST_SHOWN and re.search(r"^\\x|\bb['\"].{0,8}\\x", text[:_LONGEST_SHOWN]):
        return "a cell of bytes"
    return repr(text if len(text) <= _LONGEST_SHOWN else text[:_LONGEST_SHOWN] + "...")


def _number_text(text: pl.Series) -> pl.Series:
    """Spells cells so that they can be parsed as numbers, or looked up in NO_NUMBER."""
    return (
        text.str.strip_chars()
        .str.strip_prefix("'")
        .str.replace(MARK, "")
        .str.replace_all("−", "-", literal=True)
        .str.to_lowercase()
        .fill_null("")
    )


def _number(text: pl.Series) -> pl.Series:
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def filled_cells(column: pl.Series) -> pl.Series:
    """Gives the cells that are neither blank nor a mark for a missing number."""
    text = _number_text(as_text(column.drop_nulls()))
    return text.filter(~text.is_in(NO_NUMBER))


def number_share(column: pl.Series) -> float:
    """Gives the share of the filled cells that are numbers, or 0 if none is filled."""
    text = filled_cells(column)
    return _number(text).count() / max(len(text), 1)


def mostly_numbers(column: pl.Series) -> bool:
    return number_share(column) > 0.5


def has_fractions(column: pl.Series) -> bool:
    """Tells whether any cell is a number that is not whole."""
    values = _number(filled_cells(column)).drop_nulls()
    return bool((values != values.round()).any())


class Numbers:
    """Reads one column's batches as float64, with NaN for a blank, and holds them to one decimal mark.

    The cells in `no_score` count as blank. `remedy` says what to do about a cell that is not a number.
    """

    def __init__(
        self,
        name: str,
        separator: str | None = None,
        no_score: Sequence[str] = (),
        *,
        finite: bool = True,
        remedy: str = _IF_NOT_A_NUMBER,
    ) -> None:
        self._name, self._finite, self._remedy = name, finite, remedy
        self._no_score = _number_text(pl.Series(no_score, dtype=pl.String)).to_list() if no_score else []
        self._comma_is_decimal = separator == ";"
        self._seen_point = self._seen_comma = False

    def read(self, table: InputTable) -> Floats:
        """Reads the next batch. Polars parses plain numbers, and only other spellings take longer."""
        column = table.frame[self._name]
        if not column.dtype.is_numeric():
            column = as_text(column)
        if self._no_score:
            column = self._without_failures(column)
        values = column.cast(pl.Float64, strict=False)
        if values.null_count() > column.null_count() or self._seen_comma:
            values = self._read_other_spellings(_number_text(as_text(column)), table)
        elif column.dtype == pl.String and not self._seen_point:
            self._seen_point = bool(column.str.contains(".", literal=True).any())
        if self._finite:
            remedy = "Leave the cell blank if it has no value."
            self._refuse(table, values.is_infinite(), "is not finite", remedy, "not-finite")
        return values.to_numpy()

    def _without_failures(self, column: pl.Series) -> pl.Series:
        """Blanks the cells that --no-score names, as text or as numbers."""
        text = _number_text(as_text(column))
        numbers = _number(pl.Series(self._no_score)).drop_nulls()
        failed = text.is_in(self._no_score) | _number(text).is_in(numbers.implode())
        return column.clone().scatter(failed.fill_null(False).arg_true(), None)

    def _read_other_spellings(self, text: pl.Series, table: InputTable) -> pl.Series:
        """Reads decimal commas and words for a missing number, and refuses a comma that is in doubt."""
        values = _number(text)
        unreadable = values.is_null() & ~text.is_in(NO_NUMBER)
        self._refuse(table, unreadable, "is not a number", self._remedy, "not-a-number")
        comma, point = text.str.contains(",", literal=True), text.str.contains(".", literal=True)
        self._seen_point |= bool(point.any())
        if comma.any():
            self._seen_comma = True
            self._comma_is_decimal |= bool((comma & ~text.str.contains(_LIKE_THOUSANDS)).any())
            table.origin.note("decimal-commas")
        if self._seen_comma and self._seen_point:
            rarer = min((marks for marks in (comma, point) if marks.any()), key=lambda marks: marks.sum())
            problem = "is in a column that mixes decimal commas with points"
            remedy = "Use one decimal mark, and no thousands separator."
            self._refuse(table, rarer, problem, remedy, "mixed-decimal-marks")
        if not self._comma_is_decimal:
            problem = "may have a decimal comma or a thousands separator"
            remedy = "Use a decimal point, and no thousands separator."
            self._refuse(table, comma, problem, remedy, "ambiguous-comma")
        return values

    def _refuse(self, table: InputTable, wrong: pl.Series, problem: str, remedy: str, code: str) -> None:
        """Refuses the first of the `wrong` cells, if there is any."""
        if wrong.any():
            index = int(wrong.arg_true()[0])
            cell = as_text(table.frame[self._name])[index]
            raise table.error(index, self._name, f"{shown(cell)} {problem}", remedy, code=code, cell=cell)


def label_word(cell: str) -> str:
    """Spells a label in one way: `Non-Target` as `nontarget`, and `1.0` as `1`."""
    word = cell.strip().removeprefix("'").replace("−", "-").lower()
    return re.sub(r"^(non?)[-_ ]", r"\1", re.sub(r"(?<=\d)[.,]0*(e\+?0+)?$", "", word))


def label_share(column: pl.Series, words: Container[str] = LABEL_WORDS) -> float:
    """Gives the share of all cells that are labels."""
    counts = as_text(column).fill_null("").rename("cell").value_counts().rows()
    return float(sum(count for cell, count in counts if label_word(cell) in words) / len(column))
