"""Users' names, measured and made to fit."""

import os
import unicodedata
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
    """Names that would be cut alike show where they part instead, or failing that their row's number."""
    cut = {name: fitted(name, room, lines, size) for name in names}
    for alike in _alike(cut):
        shared = len(os.path.commonprefix(list(map(one_line, alike))))  # noqa: RUF071 (these are not paths)
        for name in alike:
            whole, half = one_line(name), room * max(lines - 0.7, 1) / 2 - width("…", size)
            rest = whole[max(whole.rfind(" ", 0, shared) + 1, shared - 5) :]
            part = _start(rest, half, size)
            cut[name] = fitted(f"{_start(whole, half, size)}…{part}{'…' * (part != rest)}", room, lines, size)
    for name in (name for alike in _alike(cut) for name in alike):
        cut[name] = fitted(f"{names.index(name) + 1}. {name}", room, lines, size)
    return [cut[name] for name in names]


def _alike(cut: dict[str, str]) -> list[list[str]]:
    names: dict[str, list[str]] = {}
    for name, shown in cut.items():
        names.setdefault(shown, []).append(name)
    return [each for each in names.values() if len(each) > 1]
