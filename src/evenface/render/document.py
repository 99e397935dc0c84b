"""What a report is made of. The page, the Markdown and the terminal all draw these, and escape them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from textwrap import shorten
from typing import Literal

from evenface.core import words
from evenface.core.estimates import Estimate, Rate
from evenface.render.plot import Plot as Plot

Tone = Literal["", "good", "bad", "unsure", "total"]


@dataclass(frozen=True)
class Cell:
    """A figure with small print under it. `photos` are JPEGs, and only the page shows them."""

    text: str
    notes: tuple[str, ...] = ()
    tone: Tone = ""
    photos: tuple[bytes, ...] = ()


# What a table takes for a cell. A bare estimate is a share, and is written in percent.
Content = str | Cell | Estimate
Rows = list[list[Content]]
Record = dict[str, Content]


def estimate_cell(estimate: Estimate, show: words.Format = words.percent) -> Cell:
    """Makes a cell of the value, its interval or why there is nothing, and a rate's counts."""
    notes = [words.interval(estimate, show)]
    if isinstance(estimate, Rate):
        notes.append(words.out_of(estimate))
    elif estimate.value is None and not notes[0]:
        notes.append(shorten(estimate.reason or "", 120, placeholder=" …"))
    return Cell(words.value(estimate, show), tuple(filter(None, notes)))


@dataclass(frozen=True)
class Table:
    """A table whose first cell names each row.

    The first `text_columns` are set left, and the others right. `widths` are each column's share of the page,
    in a form.
    """

    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[Content]]
    note: str = ""
    text_columns: int = 1
    widths: Sequence[float] = ()

    def cells(self) -> list[list[Cell]]:
        return [list(map(_cell, row)) for row in self.rows]


def _cell(content: Content) -> Cell:
    if isinstance(content, Estimate):
        return estimate_cell(content)
    return Cell(content) if isinstance(content, str) else content


def table_of(title: str, records: Iterable[Record], note: str = "", text_columns: int = 1) -> Table:
    """Makes a table with a row for each record, keyed by its headers.

    Headers that are users' names may repeat: use `Table` for those.
    """
    rows = list(records)
    headers = list(rows[0]) if rows else []
    return Table(title, headers, [[row[header] for header in headers] for row in rows], note, text_columns)


@dataclass(frozen=True)
class Figure:
    """Plots that sit two abreast, or one on a phone, with how to read them and the table behind them."""

    title: str
    caption: str
    plots: Sequence[Plot]
    table: Table | None
    table_open: bool = False
    most_mm: float | None = None  # its height in a printed form

    @property
    def on_a_phone(self) -> list[Plot]:
        """What a narrow screen shows in place of the plots, if any of them is divided to fit it."""
        if not any(plot.parts for plot in self.plots):
            return []
        return [part for plot in self.plots for part in plot.parts or [plot]]


@dataclass(frozen=True)
class Bullets:
    """A list with a bullet before each item."""

    items: Sequence[str]


@dataclass(frozen=True)
class Callout:
    """Paragraphs in a box: a verdict or a gate's outcome."""

    paragraphs: Sequence[str]
    tone: Tone = ""


class Command(Callout):
    """Lines to copy into a shell."""


@dataclass(frozen=True)
class Field:
    """A line of a form. With no `value` it is a blank to fill in, and `hint` says with what."""

    label: str
    value: str
    hint: str = ""


@dataclass(frozen=True)
class Fields:
    """Lines of a form, with their labels in one column."""

    fields: Sequence[Field]


@dataclass(frozen=True)
class Signatures:
    """A line to sign for each role."""

    roles: Sequence[str]


@dataclass(frozen=True)
class Slider:
    """A table whose rates follow a threshold. `data` is what the page's script reads."""

    table: Table
    data: Mapping[str, object]


@dataclass(frozen=True)
class Section:
    """A heading and its blocks, which may nest. A folded one opens on a click; an empty one is left out."""

    title: str
    blocks: "Sequence[Block]"
    folded: bool = False


# A string is a paragraph. None draws nothing, so that a part which may be absent needs no `if`.
Block = str | Bullets | Callout | Fields | Signatures | Table | Figure | Slider | Section | None


@dataclass(frozen=True)
class Document:
    """A whole report.

    Every printed page bears the name of the `system`, or else the subtitle.
    One with `form_points` is a form: it has no contents and no buttons, and prints in type of that size.
    """

    title: str
    subtitle: str
    sections: Sequence[Section | None]
    simulated: bool = False
    form_points: float | None = None
    system: str = ""


def present(blocks: Sequence[Block]) -> list[Block]:
    """Gives the blocks that have something to show."""
    return [block for block in blocks if _has_content(block)]


def _has_content(block: Block) -> bool:
    match block:
        case Section():
            return any(map(_has_content, block.blocks))
        case Table():
            return bool(block.rows)
        case Bullets():
            return bool(block.items)
        case Figure():
            return bool(block.plots) or _has_content(block.table)
    return bool(block)


SIMULATED = "Simulated data: these figures describe no real system and no real people."
