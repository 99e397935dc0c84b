"""How many pages a form takes in print, worked out without a browser. It mirrors templates/form.css.

It errs long: the page is as narrow as A4 and as short as Letter, and letters are a little wider than Arial's.
"""

import unicodedata
from collections.abc import Iterator, Sequence

from evenface.render.document import (
    Block,
    Bullets,
    Callout,
    Cell,
    Document,
    Fields,
    Figure,
    Section,
    Signatures,
    Table,
    present,
)

_MM = 72 / 25.4  # points
_WIDTH, _HEIGHT = 186 * _MM, 254 * _MM
_LINE, _SMALL, _BOLD = 1.25, 0.85, 1.1
_KEPT_WHOLE = 10  # rows


def printed_pages(document: Document, points: float) -> int:
    """With type of this size."""
    width, height = _WIDTH / points, _HEIGHT / points  # in ems, as every length from here on
    used = 2.2 + _LINE * _lines(document.subtitle, width) + 1.9 * document.simulated
    pages = 1
    for piece in _pieces(document.sections, width, _MM / points):
        if used + piece > height:
            pages, used = pages + 1, 2.8  # a table repeats its headers
        used += piece
    return pages


def _pieces(blocks: Sequence[Block], width: float, mm: float) -> Iterator[float]:
    """The heights of what no page break divides."""
    for block in present(blocks):
        match block:
            case Section():
                first, *rest = _pieces(block.blocks, width, mm)
                yield from (2.5 + first, *rest)
            case str():
                yield 0.3 + _LINE * _lines(block, width)
            case Bullets():
                yield from (0.1 + _LINE * _lines(item, width - 1.2) for item in block.items)
            case Callout():
                first_line, *others = block.paragraphs
                inside = [
                    _lines(first_line, (width - 1.6) / _BOLD),
                    *(_lines(each, width - 1.6) for each in others),
                ]
                yield 0.7 + sum(0.2 + _LINE * lines for lines in inside)
            case Fields():
                for field in block.fields:
                    lines = _lines(field.value, width - 11) if field.value else 1.6
                    yield 0.2 + _LINE * max(lines, _lines(field.label, 10 / _BOLD))
            case Table():
                yield from _table(block, width)
            case Figure():
                yield (
                    0.8
                    + _LINE * _lines(f"{block.title} {block.caption}", width / _BOLD)
                    + mm * (block.most_mm or 0)
                )
            case Signatures():
                yield 4.4 * len(block.roles)


def _table(table: Table, width: float) -> Iterator[float]:
    def row(cells: Sequence[Cell], scale: float) -> float:
        lines = (
            _lines(cell.text, (share * width - 0.8) / (_BOLD if cell.tone else scale), " ".join(cell.notes))
            for cell, share in zip(cells, table.widths, strict=True)
        )
        return 0.3 + _LINE * max(lines)

    caption = 0.5 + _LINE * _lines(table.title, width / _BOLD)
    first, *rest = (row(cells, 1) for cells in table.cells())
    first += caption + row([Cell(header) for header in table.headers], _BOLD * _SMALL)
    yield from [first + sum(rest)] if len(table.rows) <= _KEPT_WHOLE else [first, *rest]
    if table.note:
        yield 0.3 + _LINE * _SMALL * _lines(table.note, width / _SMALL)


def _lines(text: str, width: float, small_print: str = "") -> int:
    lines, used = 1, -_ems(" ")
    for scale, part in ((1, text), (_SMALL, small_print)):
        for word in part.split():
            size = scale * _ems(word)
            used += scale * _ems(" ") + size
            if used > width:
                lines, used = lines + (used > size) + int(size // width), size % width
    return lines


def _ems(text: str) -> float:
    return sum(map(_em, text))


def _em(letter: str) -> float:
    if letter in " .,:;'ijlIft()/-":
        return 0.3
    if letter in "mwMW%@—" or unicodedata.east_asian_width(letter) in "WF":
        return 0.9 if letter.isascii() else 1.0
    return 0.72 if letter.isupper() else 0.57 if letter.isascii() else 0.65
