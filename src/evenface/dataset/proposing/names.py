"""What a name says of an attribute, from a table in the layout of the US Census surname file."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from evenface.core.arrays import Floats
from evenface.core.provenance import InputFile
from evenface.dataset.proposing.attributes import Attribute
from evenface.options.types import Source
from evenface.read import headers
from evenface.read.tables import InputTable, open_table, tidied, whole
from evenface.read.values import Numbers, as_text

NamePart = Literal["surname", "first name"]

# Each likelihood ratio is moved this part of the way to 1, so that no name rules a value out.
_SMOOTHING = 0.02
# A value with no more than this share of the table's people is as good as absent. Names say nothing of it.
_LEAST_SHARE = 1e-3
_SUFFIXES = {"JR", "SR", "II", "III", "IV"}
_NOT_GROUPS = {"rank", "count", "prop100k", "cumprop100k", ""}  # the census's other columns
_WITHHELD = "(S)"  # the census's mark for a share that it does not publish


@dataclass(frozen=True, eq=False)
class NameTable:
    """How the bearers of each name divide among groups.

    Of the `counts[i]` people called `names[i]`, the share `shares[i, j]` is in `groups[j]`. A share that the
    table withholds is NaN.
    """

    part: NamePart
    names: Sequence[str]
    groups: Sequence[str]
    shares: Floats
    counts: Floats
    file: InputFile

    def covers(self, attribute: Attribute) -> bool:
        """Whether any of the table's groups is a value of this attribute."""
        return any(attribute.meanings(group) for group in self.groups)

    def likelihoods(self, full_names: Sequence[str], attribute: Attribute) -> Floats:
        """Gives P(value | name) / P(value) for each value and then for "other"; NaN for a name not listed.

        Dividing by the table's own mix keeps its country's majority from being the default answer.
        """
        shares = self._shares_by_value(attribute)
        average = np.average(shares, axis=0, weights=self.counts)
        ratios = np.divide(shares, average, out=np.ones_like(shares), where=average > _LEAST_SHARE)
        ratios = (1 - _SMOOTHING) * ratios + _SMOOTHING

        row_of = {"".join(_words(name)): row for row, name in enumerate(self.names)}
        likelihoods = np.full((len(full_names), ratios.shape[1]), np.nan)
        for index, full_name in enumerate(full_names):
            if listed := [key for key in self._keys(full_name) if key in row_of]:
                likelihoods[index] = ratios[row_of[listed[0]]]
        return likelihoods

    def _shares_by_value(self, attribute: Attribute) -> Floats:
        """Adds the groups' shares up by the value that each means, with a last column for "other"."""
        means = np.zeros((len(self.groups), len(attribute.values)))  # 1 where a group means a value
        for index, group in enumerate(self.groups):
            means[index, attribute.meanings(group)] = 1
        means_any = means.max(axis=1)
        shares = self._with_withheld_shares()
        other = np.maximum(1 - shares @ means_any, 0)
        return np.column_stack([shares @ means, other])

    def _with_withheld_shares(self) -> Floats:
        """Divides what a name's published shares leave equally among those that are withheld."""
        withheld = np.isnan(self.shares)
        remainder = np.maximum(1 - np.nansum(self.shares, axis=1), 0)
        each = remainder / np.maximum(withheld.sum(axis=1), 1)
        return np.where(withheld, each[:, None], self.shares)

    def _keys(self, full_name: str) -> list[str]:
        """Lists what to look a full name up under, longest first.

        "Ada_de_la_Cruz" and "de la Cruz, Ada" both give the surnames DELACRUZ, LACRUZ and CRUZ. A name of
        one word is taken to be a surname.
        """
        before_comma, _, after_comma = full_name.partition(",")
        words = [word for word in _words(after_comma) + _words(before_comma) if word not in _SUFFIXES]
        if self.part == "first name":
            return words[:1] if len(words) > 1 else []
        surname = words[1:] if len(words) > 1 else words
        return ["".join(surname[start:]) for start in range(len(surname))]


def _words(name: str) -> list[str]:
    """Splits a name into words as the census writes them: in capitals, with no accents or apostrophes.

    A word with digits is an id, and is left out.
    """
    letters = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    words = re.findall(r"[^\W_]+", re.sub("['’]", "", letters).upper())
    return [word for word in words if word.isalpha()]


def read_name_table(source: Source, part: NamePart, encoding: str | None = None) -> NameTable:
    """Reads a table with the columns `name`, optionally `count`, and one for each group.

    If any column starts with `pct`, those are the groups, in percent. Otherwise the groups' columns hold
    shares, or numbers of people.
    """
    as_written = whole(open_table(source, "names", encoding))
    table = tidied(as_written)
    name_column = table.find("name", "surname", "lastname", "firstname")
    if name_column is None:
        raise table.lacks("column 'name'", "Give a table in the layout of the US Census surname file.")
    columns = [
        column
        for column in table.frame.columns
        if column != name_column and headers.key(column) not in _NOT_GROUPS and not headers.is_unnamed(column)
    ]
    if not columns:
        raise table.lacks("column for any group", "Add one for each, such as pctwhite.")
    table = InputTable(table.frame.with_columns(pl.all().replace(_WITHHELD, None)), table.rows, table.origin)

    in_percent = [column for column in columns if headers.key(column).startswith("pct")]
    shares = _read_shares(table, in_percent or columns, most=100 if in_percent else np.inf)
    count_column = table.find("count")
    counts = np.nan_to_num(Numbers(count_column).read(table)) if count_column else np.ones(len(table))
    if in_percent:
        shares = shares / 100
    elif np.nanmax(shares, initial=0) > 1:  # they are numbers of people
        bearers = np.nansum(shares, axis=1)
        shares = shares / np.maximum(bearers, 1e-9)[:, None]  # a name may have no bearer
        if count_column is None:
            counts = bearers
    if not counts.sum() > 0 or (counts < 0).any():
        raise table.origin.error("its counts are not numbers of people", "Mend or remove the column 'count'.")

    # NULL is a surname in the census.
    names = as_text(as_written.frame[name_column]).str.strip_chars().fill_null("").to_list()
    groups = [column[len("pct") :].lstrip(" _") for column in in_percent] or columns
    return NameTable(part, names, groups, shares, counts, table.origin.record(f"{part}s", len(table)))


def _read_shares(table: InputTable, columns: Sequence[str], most: float) -> Floats:
    """Reads the groups' columns, and refuses a number below 0 or above `most`."""
    shares = np.column_stack([Numbers(column).read(table) for column in columns])
    wrong = np.argwhere((shares < 0) | (shares > most))
    if len(wrong):
        row, column = wrong[0]
        problem = f"{shares[row, column]:g} is not a valid share of the people with a name"
        remedy = "If this is a total, remove the row."
        raise table.error(row, columns[column], problem, remedy, code="not-a-share")
    return shares
