"""An audit that can be shown and saved."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from evenface.api.audit_options import AuditOptions
from evenface.api.result import Result
from evenface.model.audit import Audit
from evenface.report.audit_tables import TABLES, audit_tables
from evenface.runtime.files import write_files

if TYPE_CHECKING:
    import polars as pl

_THUMBNAIL_PIXELS = 96


@dataclass(frozen=True, kw_only=True, repr=False)
class AuditResult(Result, Audit):
    _options: AuditOptions = field(compare=False)

    def tables(self) -> "dict[str, pl.DataFrame]":
        return audit_tables(self)

    def summary(self) -> str:
        from evenface.report.verdict import verdict

        return verdict(self)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write report.html, summary.md, the JSON, the tables and the options into a folder."""
        target = Path(folder)
        rerun = self._options.as_toml(target)
        files = self._files() | ({} if rerun is None else {"rerun.toml": rerun})
        write_files(target, files)
        # An earlier audit's gate or differences must not pass for this one's.
        for name in {"rerun.toml", *(f"audit-{table}.csv" for table in TABLES)} - set(files):
            (target / name).unlink(missing_ok=True)

    def _documents(self) -> dict[str, str | bytes]:
        from evenface.report.audit_markdown import audit_markdown
        from evenface.report.audit_page import audit_html

        photos = self._options.photos
        thumbnails = None if photos is None else self._thumbnails(photos)
        return {"report.html": audit_html(self, thumbnails), "summary.md": audit_markdown(self)}

    def _thumbnails(self, photos: str | os.PathLike[str]) -> dict[str, bytes]:
        from evenface.photos.thumbnails import thumbnail

        worst = [system.worst for system in self.systems if system.worst]
        pairs = [pair for each in worst for pair in (*each.false_matches, *each.false_non_matches)]
        faces = dict.fromkeys(face for pair in pairs for face in pair.faces or ())
        return {face: image for face in faces if (image := thumbnail(photos, face, _THUMBNAIL_PIXELS))}
