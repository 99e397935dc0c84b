"""A gallery held in memory."""

import os
from pathlib import Path

from evenface.gallery.store import Templates, open_store
from evenface.model.gallery import Settings


class Gallery:
    """Give this to `identify` in place of a path, to search many times and read the file once.

    Each search asks whether the file has changed, so someone who was forgotten is never returned.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path).absolute()
        self._held: tuple[str | None, Settings, Templates] | None = None
        self._current()

    def _current(self) -> tuple[Settings, Templates]:
        with open_store(self._path, "read") as store:
            revision, held = store.revision(), self._held
            if held is None or held[0] != revision:
                self._held = held = (revision, store.settings(), store.templates())
        return held[1:]

    def __fspath__(self) -> str:
        return str(self._path)

    def __len__(self) -> int:
        return len(self._current()[1].people)

    def __repr__(self) -> str:
        return f"Gallery({str(self._path)!r})"
