"""Commands for the reader to paste into a shell."""

import os
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from evenface.core.paths import spelled
from evenface.render.document import Block, Command
from evenface.render.terminal import one_line

# The input options that probe, compare and fit share with audit.
TABLE_OPTIONS = ("faces", "group", "map", "where", "person_from", "bands", "encoding", "seed")


def shell_line(arguments: Iterable[str]) -> str:
    return spelled(shlex.join(["evenface", *arguments]))


@dataclass(frozen=True)
class Step:
    """What to do next: `purpose` ends "Next, ...", and the rest is a call of a verb, to be written as flags.

    Data that was given in memory has no path, and is held as a word in capitals.
    """

    purpose: str
    verb: str
    inputs: tuple[object, ...] = ()
    options: Mapping[str, object] = field(default_factory=dict)

    def lines(self, *, private: bool = False) -> tuple[str, str]:
        """A sentence, and the command. `private`, for a page that is passed on, cuts absolute paths."""
        values = [*self.inputs, *(each for value in self.options.values() for each in _each(value))]
        cut = private and any(isinstance(each, Path) and each.is_absolute() for each in values)
        where = " (in the folder that holds the files)" if cut else ""
        if any(isinstance(each, Blank) for each in values):
            where = " (with your own in place of the capitals)"
        return f"Next, {self.purpose}{where}:", shell_line(self._arguments(private))

    def _arguments(self, private: bool) -> Iterator[str]:
        def word(value: object) -> str:
            return value.name if private and isinstance(value, Path) and value.is_absolute() else str(value)

        yield from self.verb.split()
        for text in map(word, self.inputs):
            yield f"./{text}" if text.startswith("-") and text != "-" else text
        for name, value in self.options.items():
            flag = "-o" if name == "out" else f"--{name.replace('_', '-')}"
            for each in _each(value):
                yield from (flag,) if each is True else (flag, word(each))


def step_blocks(step: Step | None) -> list[Block]:
    """For a page."""
    if step is None:
        return []
    purpose, command = step.lines(private=True)
    return [purpose, Command([command])]


def step_lines(step: Step | None) -> list[str]:
    """For a summary."""
    return list(map(one_line, step.lines())) if step else []


class Blank(str):
    """A word that the reader must replace."""


def _each(value: object) -> Iterable[object]:
    return value if isinstance(value, list | tuple) else () if value is None or value is False else (value,)


def file_for(source: object, blank: str) -> Path | Blank | None:
    """A source as a step holds it: its path, or `blank` where it is data, which is not kept."""
    if isinstance(source, str | os.PathLike):
        return Path(source)
    return None if source is None else Blank(blank)


def table_options(read: Any) -> dict[str, Any]:
    """Those of a verb's `ReadOptions` that the next verb needs too."""
    return {"faces": None} | changed(read, TABLE_OPTIONS) | {"faces": file_for(read.faces, "FACES.csv")}


def changed(options: Any, names: Iterable[str] | None = None) -> dict[str, Any]:
    """Those fields of a dataclass of options, or of its `names`, that are not at their default."""
    wanted = None if names is None else set(names)
    given = ((f, getattr(options, f.name)) for f in fields(options) if wanted is None or f.name in wanted)
    return {f.name: value for f, value in given if type(value) is not type(f.default) or value != f.default}
