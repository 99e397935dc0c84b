"""Column names: how they are compared, which ones mean something, and which row holds them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

Row = Sequence[str | None]

LABEL = ("label", "lab", "issame", "same", "isgenuine", "genuine", "mated", "ismatch", "ytrue")
SCORE = ("score", "scores", "sc", "similarity", "cosine", "distance", "dist")
BFW_SYSTEMS = ("vgg16", "resnet50", "senet50", "sphereface")
PERSON = ("person", "personid", "identity", "subject", "subjectid")
FACE = ("face", "faceid", "path", "image", "file", "filename", "photo")
PAIR_PERSON = (*PERSON, "id")
PAIR_FACE = (*FACE, "img", "template", "p")

_KNOWN = {
    *LABEL, *SCORE, *BFW_SYSTEMS, *PERSON, *FACE, "fold", "group", "id",
    *(stem + side for stem in (*PAIR_PERSON, "face", "path", "image", "group") for side in "12"),
    "reffile", "comfile", "probesubjectid", "biorefsubjectid",
} - {"same", "genuine"}  # fmt: skip
_HEADER_WITHIN = 50
_UNNAMED = re.compile(r"(Unnamed: \d+(\.\d+)?|__index_level_\d+__)?")
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan", re.IGNORECASE)


def key(name: str) -> str:
    """`Person 1`, `person_1` and `PERSON1` are one name."""
    return re.sub(r"[\s_.\-\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name).casefold())


def is_number(cell: str | None) -> bool:
    return cell is not None and _NUMBER.fullmatch(cell.strip()) is not None


def known_names(row: Row) -> int:
    return len({key(cell) for cell in row if cell} & _KNOWN)


def filled(row: Row) -> int:
    return sum(bool(cell and cell.strip()) for cell in row)


def commonest(values: Iterable[int]) -> int:
    """The mode; the largest of them in a tie."""
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value), default=0)


def header_index(rows: Sequence[Row]) -> int:
    """The first row with the most known names, else the first that is about as full as the rest."""
    least = commonest(map(filled, rows)) // 2 + 1
    full = [index for index, row in enumerate(rows[:_HEADER_WITHIN]) if filled(row) >= least]
    named = [index for index, row in enumerate(rows[:_HEADER_WITHIN]) if known_names(row) > 1]
    return max(sorted({*full, *named}), key=lambda index: known_names(rows[index]), default=0)


def column_names(header: Row) -> list[str]:
    """Distinct names. One that is blank, as an index column's is, becomes `#` and its position."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = (cell or "").strip().strip("\ufeff")
        name = f"#{position}" if _UNNAMED.fullmatch(name) else name
        while name in names:
            name += " "  # the same key, so that asking for it is refused as ambiguous
        names[name] = None
    return list(names)


def is_unnamed(name: str) -> bool:
    return re.fullmatch(r"#\d+", name) is not None


def listed(names: Iterable[str], most: int = 20) -> str:
    """Names for a message, kept short."""
    every = [name.strip()[:40] for name in names]
    return ", ".join(every[:most]) + (f" and {len(every) - most:,} more" if len(every) > most else "")
