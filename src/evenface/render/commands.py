"""Commands for the reader to paste into a shell."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from evenface.core.paths import spelled
from evenface.options.conditions import WITHHELD
from evenface.render.document import Block, Command
from evenface.render.terminal import one_line


def shell_line(arguments: Iterable[str]) -> str:
    """Quotes an evenface command for a POSIX shell."""
    return spelled(shlex.join(["evenface", *arguments]))


class Blank(str):
    """A word in capitals that the reader must replace, such as FACES.csv."""


@dataclass(frozen=True)
class NextCommand:
    """A sentence that says what to do next, and the command that does it."""

    purpose: str
    command: str

    def lines(self) -> list[str]:
        return [one_line(self.purpose), one_line(self.command)]

    def blocks(self) -> list[Block]:
        return [self.purpose, Command([self.command])]


@dataclass(frozen=True)
class Step:
    """What to do next, as a call of a verb. `purpose` completes the sentence "Next, ..."."""

    purpose: str
    verb: str
    inputs: tuple[object, ...] = ()
    options: Mapping[str, object] = field(default_factory=dict)

    def with_selection(self, conditions: Iterable[str]) -> "Step":
        """Puts these in place of any --where, and withholds --not-null. The reader must fill those in."""
        shared = {
            "where": [Blank(each) if each.endswith(WITHHELD) else each for each in conditions],
            "not_null": [Blank(WITHHELD) for _ in _each(self.options.get("not_null"))],
        }
        return replace(self, options={name: shared.get(name, each) for name, each in self.options.items()})

    def written(self, *, shareable: bool = False) -> NextCommand:
        """Writes the call as flags. A `shareable` one, for a page, has no absolute path, only its name."""
        values = [*self.inputs, *(each for value in self.options.values() for each in _each(value))]
        caveat = ""
        if any(isinstance(each, Blank) for each in values):
            caveat = " (replace the words in capitals with your own)"
        elif shareable and any(map(_is_absolute, values)):
            caveat = " (in the folder that holds the files)"
        return NextCommand(f"Next, {self.purpose}{caveat}:", shell_line(self._arguments(shareable)))

    def _arguments(self, shareable: bool) -> Iterator[str]:
        def word(value: object) -> str:
            return Path(str(value)).name if shareable and _is_absolute(value) else str(value)

        yield from self.verb.split()
        for text in map(word, self.inputs):
            yield f"./{text}" if text.startswith("-") and text != "-" else text  # or it would be a flag
        for name, value in self.options.items():
            flag = "-o" if name == "out" else f"--{name.replace('_', '-')}"
            for each in _each(value):
                yield from (flag,) if each is True else (flag, word(each))


def _is_absolute(value: object) -> bool:
    return isinstance(value, Path) and value.is_absolute()


def _each(value: object) -> Iterable[object]:
    """Lists the values of one option, each of which gets the flag."""
    if isinstance(value, list | tuple):
        return value
    return () if value is None or value is False else (value,)
