"""Says which cells stand for no value, so that a null never becomes a person, a group or a transaction.

A mark such as `\\N` is blank wherever it is. A word such as `None` depends on its column: it is a fair
name for a group, and no name for a person.
"""

from collections.abc import Collection

import polars as pl

# What databases, R, pandas and spreadsheets write, and nothing is called. Spreadsheets translate their
# errors, as in #VALUE! and #WERT!, or #N/A and #NV.
MARK = (
    r"^(?:NULL|NaN|NaT|(?i:\\N|n/a|[<(\[](?:null|na|none|nil)[>)\]]|NA_(?:character|integer|real)_"
    r"|#[^\s#]+[!?]|#N/[ADB]|#NV|#N/A N/A|#Н/Д|#GETTING_DATA|Err:\d{3}))$"
)
# The words are in lower case, and match in any case.
NO_GROUP = ("null", "nan", "undefined")
NO_ID = (*NO_GROUP, "na", "n.a.", "none", "nil", "missing", ".", "?", "-", "--")
TOTALS = ("total", "totals", "grand total", "subtotal", "sum", "average", "mean", "summe", "gesamt")
NO_PERSON = (*NO_ID, *TOTALS, "unknown", "-1")  # clustering gives -1 to the faces that it cannot place
# Spelled so, these are real people's names at least as often as they are nulls.
LIKELY_NAMES = ("Null", "Nan", "Na", "Nil", "Sum", "Mean")


def is_null(text: pl.Series, words: Collection[str], not_null: Collection[str] = ()) -> pl.Series:
    """Marks the cells of tidy text that are blank or one of these words, other than those `not_null`."""
    is_word = text.str.to_lowercase().is_in(list(words)) & ~text.is_in(list(not_null))
    return is_word.fill_null(True)
