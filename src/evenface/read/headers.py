"""Says how column names are compared, which ones mean something, and which row holds them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from evenface.core.words import listing
from evenface.findings.notes import MOST_COLUMNS
from evenface.read.nulls import MARK

Row = Sequence[str | None]

# The names that a column is recognised by, as `key` spells them. A pair's columns end in 1 and 2.
LABEL = ("label", "lab", "issame", "same", "isgenuine", "genuine", "mated", "ismatch", "ytrue")
SCORE = ("score", "scores", "sc", "similarity", "cosine", "distance", "dist")
BFW_SYSTEMS = ("vgg16", "resnet50", "senet50", "sphereface")
PERSON = ("person", "personid", "identity", "subject", "subjectid")
FACE = ("face", "faceid", "path", "image", "file", "filename", "photo")
PAIR_PERSON = (*PERSON, "id")
PAIR_FACE = (*FACE, "img", "template", "p")

NO_NUMBER = ("", "nan", "na", "n/a", "#n/a", "<na>", "null", "none")
# Whether each label means a genuine pair.
LABEL_WORDS = {
    **dict.fromkeys(
        ("1", "+1", "true", "t", "yes", "y", "same", "genuine", "target", "match", "mated"), True
    ),
    **dict.fromkeys(("0", "-1", "false", "f", "no", "n", "different", "diff", "impostor", "imposter"), False),
    **dict.fromkeys(("nontarget", "nonmatch", "nomatch", "mismatch", "nonmated"), False),
    **dict.fromkeys(("tgt", "tar", "mate", "matched"), True),
    **dict.fromkeys(
        ("imp", "non", "nontgt", "nontar", "nonmate", "nonmatched", "unmatched", "mismatched"), False
    ),
    **dict.fromkeys(("client", "gen", "pos", "positive"), True),
    **dict.fromkeys(("neg", "negative"), False),
}
_ALSO_COLUMNS = ("client", "gen", "pos", "positive", "neg", "negative")  # labels that head columns too

# Names such as p1 and group2 are also common as values, so only the others are sure signs of a header.
_SURE = {*LABEL, *SCORE, *BFW_SYSTEMS, *PERSON, *FACE, "fold", "group", "id", "reffile", "comfile"}
_SURE -= set(LABEL_WORDS)
_KNOWN = _SURE | {stem + side for stem in (*PAIR_PERSON, *PAIR_FACE, "group") for side in "12"}
_NAMES_WITHIN = 256  # cells of a row
HEADER_WITHIN = 50  # rows
_UNNAMED = re.compile(r"(Unnamed: \d+(\.\d+)?|__index_level_\d+__)?")
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan", re.IGNORECASE)
_VECTOR_NAME = re.compile(r"(embedding|vector|encoding|feature|descriptor)s?$|^(values|emb|vec|feats?)$")
_LONGEST_NAME = 40


def key(name: str) -> str:
    """Spells a name for comparison: `Person 1`, `person_1` and `PERSON1` are one name."""
    name = name.partition("\0")[0]
    return re.sub(r"[\s_.\-\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name).casefold())


def names_vectors(name: str) -> bool:
    """Tells whether a name is one that stores give to their vectors, such as `face_embedding`."""
    return _VECTOR_NAME.search(key(name)) is not None


def is_number(cell: str | None) -> bool:
    return cell is not None and _NUMBER.fullmatch(cell.strip()) is not None


def is_value(cell: str) -> bool:
    """Tells whether a cell is a number, a label or a mark for a missing number, which no column is called."""
    word = key(cell)
    if len(word) > 1 and word not in (*LABEL, *_ALSO_COLUMNS) and (word in LABEL_WORDS or word in NO_NUMBER):
        return True
    return is_number(cell) or re.match(MARK, cell.strip()) is not None


def known_names(row: Row) -> int:
    """Counts the names of columns that we know in a row."""
    return len({key(cell) for cell in row[:_NAMES_WITHIN] if cell} & _KNOWN)


def sure_names(row: Row) -> int:
    """Counts the names in a row that are a sure sign of a header."""
    count = len({key(cell) for cell in row[:_NAMES_WITHIN] if cell} & _SURE)
    if count == 1 and any(map(is_number, row)):
        return 0  # beside numbers, one such word is a value, as `photo` may be
    return count


def filled(row: Row) -> int:
    """Counts the cells of a row that are not blank."""
    return sum(bool(cell and cell.strip()) for cell in row)


def commonest(values: Iterable[int]) -> int:
    """Gives the mode, or the largest of the modes."""
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value), default=0)


def header_index(rows: Sequence[Row]) -> int:
    """Finds the first row with the most sure names, or else the first that is about as full as the rest."""
    least_filled, width = commonest(map(filled, rows)) // 2 + 1, commonest(map(len, rows))
    ranks = {}
    for index, row in enumerate(rows[:HEADER_WITHIN]):
        sure = sure_names(row)
        after_an_index = len(row) == width and not row[0] and all(row[1:])  # as pandas writes a header
        if sure > 1 or after_an_index or filled(row) >= least_filled:
            ranks[index] = sure, len(row) >= width >= filled(row[1:] if row[0] == "#" else row)
    return max(ranks, key=ranks.__getitem__, default=0)


def column_names(header: Row) -> list[str]:
    """Gives distinct names. One that is blank, as an index column's is, becomes `#` and its position."""
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = (cell or "").strip().strip("\ufeff")
        name = f"#{position}" if _UNNAMED.fullmatch(name) else name
        if name.startswith("^") and name.endswith("$"):  # Polars would take it for a pattern
            name = f" {name}"
        # A repeated name keeps its key, so that asking for it is refused as ambiguous.
        names[f"{name}\0{position}" if name in names else name] = None
    return list(names)


def is_unnamed(name: str) -> bool:
    return re.fullmatch(r"#\d+", name) is not None


def shortened(names: Iterable[str], longest: int = _LONGEST_NAME) -> list[str]:
    """Cuts columns' names to a length that a message can hold, and drops the mark of a repeated one."""
    return [name.partition("\0")[0][:longest] for name in names]


def listed(names: Iterable[str], most: int = MOST_COLUMNS, longest: int = _LONGEST_NAME) -> str:
    """Lists columns for a message."""
    return listing(shortened(names, longest), most)
