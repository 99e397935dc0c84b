"""What `audit` returns: the figures, with their words, pages and files."""

import hashlib
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import polars as pl

from evenface.auditing.report.outcome import passed
from evenface.auditing.report.tables import TABLES, audit_tables
from evenface.auditing.result import Audit
from evenface.metrics.results import GroupRates, Rates
from evenface.options.config import config_text
from evenface.options.declare import checked
from evenface.options.types import File, PathLike
from evenface.render import names
from evenface.render.dates import today
from evenface.render.document import Block
from evenface.render.exhibits import Exhibits
from evenface.render.result import Result

if TYPE_CHECKING:
    from evenface.render.answer import Answer

_THUMBNAIL_PIXELS = 96


@dataclass(frozen=True, kw_only=True, repr=False)
class AuditResult(Result, Audit):
    """What `audit` returns.

    Attributes
    ----------
    systems
        Each system's operating points, curves and worst errors.
    headline
        The index of the operating point that the verdict leads with.
    attribute
        What the groups are by.
    impostors
        Which impostor pairs were counted.
    policy
        The photos `enrolled` and the `tries` allowed. Unless both are 1, rates count transactions.
    differences
        Between systems that share pairs.
    gate
        The rules' outcome, or None.
    skin_tones
        Where the faces table has `ita`, else None.
    group_names
        What pages and the terminal call each group that has other words than the input's.
    about
        What the `about` file said of the system and the test.

    Examples
    --------
    >>> result = evenface.audit("out/inputs/scores.csv", fmr=0.01, gate="fmr_max_min<=2")
    >>> fnmr = result.overall.fnmr
    >>> result.save("audit")
    """

    _TABLES = tuple(TABLES)
    _DOCUMENTS = ("report.html", "statement.html", "summary.md")
    _PRODUCTS = ("rerun.toml",)

    # The options for rerun.toml, and the folder of photos. Their paths are absolute, so no JSON holds them.
    _rerun: dict[str, Any] | None = field(default=None, compare=False)
    _photos: Path | None = field(default=None, compare=False)

    @property
    def overall(self) -> Rates:
        """The first system's rates over all groups, at the operating point that the verdict leads with."""
        return self.systems[0].operating_points[self.headline].overall

    @property
    def by_group(self) -> dict[str, GroupRates]:
        """Each group's rates, for the same system and point as `overall`. The keys are the input's names."""
        return dict(self.systems[0].operating_points[self.headline].groups)

    def tables(self) -> dict[str, pl.DataFrame]:
        return audit_tables(self)

    def summary(self) -> str:
        from evenface.auditing.report.verdict import verdict

        return verdict(self._in_words())

    def save(self, folder: PathLike) -> None:
        """Write report.html, statement.html, summary.md, the JSON, the tables and rerun.toml in `folder`."""
        path, files = Path(checked("folder", folder, File)), self._files()
        if self._rerun is not None and (text := config_text(self._rerun, path)) is not None:
            files["rerun.toml"] = text
        self._write(path, files)

    @classmethod
    def _check_folder(cls, folder: PathLike, inputs: Iterable[Path]) -> None:
        today()  # the pages are dated, so a bad SOURCE_DATE_EPOCH is refused before the work too
        super()._check_folder(folder, inputs)

    def _private(self, names: Collection[str]) -> Collection[str]:
        """Picks all files if the worst errors are named, and rerun.toml if an option may name someone."""
        worst = [system.worst for system in self.systems if system.worst]
        pairs = (pair for each in worst for pair in (*each.false_matches, *each.false_non_matches))
        if self.provenance.options.get("names") or any(pair.faces for pair in pairs):
            return names
        return ["rerun.toml"] if any(map((self._rerun or {}).get, ("where", "not_null"))) else ()

    def _in_words(self) -> Self:
        groups = [group for system in self.systems for group in system.group_counts]
        inputs = self.provenance.inputs
        # An audit that release 0.1.0 saved has no `group_names`, but BFW's own words still apply to it.
        called = self.group_names or names.group_names(groups, (), self.attribute, inputs)
        audit = replace(self, attribute=names.attribute_name(self.attribute, groups, inputs), group_names={})
        return names.renamed(audit, called, also=("counts", "medians"))

    def _answer(self, out: Path | None) -> "Answer":
        from evenface.auditing.report.answer import audit_answer

        return audit_answer(self._in_words())

    def _detail(self, out: Path | None) -> list[Block]:
        from evenface.auditing.report.terminal import audit_blocks

        return audit_blocks(self._in_words())

    def _passed(self) -> bool:
        return passed(self)

    def __bool__(self) -> bool:
        return self._passed()

    def _exhibits(self) -> Callable[..., Exhibits]:
        from evenface.auditing.report.plots import exhibits

        return partial(exhibits, self._in_words(), self)

    def _documents(self) -> dict[str, str | bytes]:
        from evenface.auditing.report.page import audit_html, audit_markdown
        from evenface.auditing.report.statement import statement_html

        audit = self._in_words()
        json_sha256 = hashlib.sha256(f"{self.to_json()}\n".encode()).hexdigest()
        return {
            "report.html": audit_html(audit, self._thumbnails()),
            "statement.html": statement_html(audit, json_sha256),
            "summary.md": audit_markdown(audit),
        }

    def _thumbnails(self) -> dict[str, bytes]:
        """Makes a small JPEG of each face in the worst errors, by its id, if the user gave their photos."""
        if self._photos is None:
            return {}
        from evenface.photos.images import thumbnail

        worst = [system.worst for system in self.systems if system.worst]
        pairs = [pair for each in worst for pair in (*each.false_matches, *each.false_non_matches)]
        faces = dict.fromkeys(face for pair in pairs for face in pair.faces or ())
        return {face: image for face in faces if (image := thumbnail(self._photos, face, _THUMBNAIL_PIXELS))}
