"""The figure that users get: it saves the same bytes each time, and is quiet about each missing glyph."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from evenface.render.labels import FONT

# Publishers refuse Type 3 fonts, which are Matplotlib's default.
_SAVING: dict[Any, Any] = {"svg.hashsalt": "evenface", "pdf.fonttype": 42, "ps.fonttype": 42}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@contextmanager
def _saving() -> Iterator[None]:
    with mpl.rc_context(_SAVING), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing from|Matplotlib currently does not support")
        yield


class ChartFigure(Figure):
    def savefig(self, fname: Any, **options: Any) -> None:
        suffix = Path(fname).suffix[1:] if isinstance(fname, str | os.PathLike) else ""
        kind = (options.get("format") or suffix or mpl.rcParams["savefig.format"]).lower()
        if kind in _UNDATED:
            options["metadata"] = _UNDATED[kind] | (options.get("metadata") or {})
        with _saving():
            super().savefig(fname, **options)

    def _repr_png_(self) -> bytes:
        """A notebook shows a plain Figure only once pyplot has run."""
        file = io.BytesIO()
        self.savefig(file, format="png", dpi=150)
        return file.getvalue()


def find_fonts(figure: Figure) -> None:
    """Adds installed fonts for the characters that ours lacks, and warns once of any that none has."""
    texts = figure.findobj(Text)
    missing = {letter for text in texts for letter in text.get_text() if letter.isprintable()}
    families = []
    installed = {font.name for font in font_manager.fontManager.ttflist if font.weight == 400}
    for family in (FONT, *sorted(name for name in installed if not name.startswith("Last Resort"))):
        if not missing:
            break
        font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties(family=[family])))
        if found := {letter for letter in missing if font.get_char_index(ord(letter))}:
            families.append(family)
            missing -= found
    for text in texts if families else ():
        text.set_fontfamily(families)
    if missing:
        warnings.warn(
            f"No installed font has {''.join(sorted(missing)[:12])!r}, so a PDF or PNG will show boxes. "
            "Install a font for this script, or rename the groups.",
            stacklevel=3,
        )
