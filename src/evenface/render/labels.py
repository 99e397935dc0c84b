"""Users' names, measured and made to fit."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from evenface.render.styles import SIZE
from evenface.render.terminal import one_line

if TYPE_CHECKING:
    from matplotlib.ft2font import FT2Font

FONT = "DejaVu Sans"  # ships with Matplotlib, and is wider than the fonts that a browser puts in its place
BOLD = 1.16  # how much wider bold is


@cache
def _font() -> "FT2Font":
    from matplotlib import font_manager, ft2font

    return ft2font.FT2Font(font_manager.findfont(font_manager.FontProperties(family=[FONT])))


@cache
def _ems(letter: str) -> float:
    from matplotlib.ft2font import LoadFlags

    font = _font()
    if not font.get_char_index(ord(letter)):
        return 1.2
    advance = font.load_char(ord(letter), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM
    # A browser may draw a symbol as an emoji.
    return max(advance, 1.25) if unicodedata.category(letter) == "So" else advance


def width(text: str, size: float = SIZE) -> float:
    """Of the longest line, with a little to spare for hinting."""
    return 1.03 * size * max(sum(map(_ems, line)) for line in text.split("\n"))


def widest(texts: Sequence[str], size: float = SIZE) -> float:
    return max((width(text, size) for text in texts), default=0)


def lines_in(text: str) -> int:
    return text.count("\n") + 1


def _start(text: str, room: float, size: float) -> str:
    """As much of the start as fits."""
    for index, letter in enumerate(text):
        room -= width(letter, size)
        if room < -1e-6:
            return text[:index]
    return text


def fitted(text: str, room: float, lines: int = 1, size: float = SIZE) -> str:
    """Wrapped, and cut in the middle of its last line, since crossed groups differ at both ends."""
    done, rest = list[str](), one_line(text)
    while len(done) < lines - 1 and (line := _start(rest, room, size)) != rest:
        gap = max(rest.rfind(" ", 0, len(line) + 1), line.rfind("/"), line.rfind("-"), line.rfind("_")) + 1
        end = gap if gap > len(line) / 3 else len(line)
        done.append(rest[:end].rstrip())
        rest = rest[end:]
    if _start(rest, room, size) != rest:
        head = _start(rest, (room - width("…", size)) / 2, size) + "…"
        rest = head + _start(rest[::-1], room - width(head, size), size)[::-1]
    return "\n".join([*done, rest] if rest else done)


def all_fitted(names: Sequence[str], room: float, lines: int = 1, size: float = SIZE) -> list[str]:
    """Names that would be cut to the same words get their row's number in front."""
    cut = {name: fitted(name, room, lines, size) for name in names}
    alike = Counter(cut.values())
    return [
        cut[name] if alike[cut[name]] == 1 else fitted(f"{number}. {name}", room, lines, size)
        for number, name in enumerate(names, 1)
    ]
