"""Which of the user's options a suggested command takes over. It all follows from their declarations."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from evenface.options.auditing import REPORT
from evenface.options.declare import OUTPUT, Options
from evenface.options.inputs import RUNNING
from evenface.options.types import is_path, several
from evenface.render.commands import Blank


def as_file(source: object, name: str) -> object:
    """Gives a source's path. Data in memory has none, so a word in capitals stands for it."""
    if source is None:
        return None
    paths = [Path(each) if is_path(each) else blank(name) for each in several(source)]
    return paths[0] if len(paths) == 1 else paths


def blank(name: str) -> Blank:
    """Makes the word that stands for the file of this option."""
    return Blank(name.upper().replace("_", "-"))


def blanks(word: str, sources: object, suffix: str = "") -> tuple[Blank, ...]:
    """Makes a word in capitals for each of the sources, numbered if there are several."""
    count = len(several(sources))
    numbers = [""] if count == 1 else [f"-{number + 1}" for number in range(count)]
    return tuple(Blank(f"{word}{number}{suffix}") for number in numbers)


def for_other_people(flags: dict[str, Any], options: Options) -> dict[str, Any]:
    """Puts words in capitals for the flags' files, which other people need anew. A mitigation stays."""
    files = [name for name in flags if options.declared()[name].kind.is_file and name != "mitigation"]
    return flags | {name: blanks(blank(name), flags[name]) for name in files}


def carried(options: Options, among: type[Options], without: Collection[str] = ()) -> dict[str, Any]:
    """Gives the flags that the user set and that `among` has too."""
    declared = options.declared()
    return {
        name: as_file(value, name) if declared[name].kind.flag_type in (Path, list[Path]) else value
        for name, value in options.changed(among).items()
        if name not in without and not declared[name].argument
    }


def under(kind: type[Options], heading: str) -> list[str]:
    """Names the options that --help lists under a heading."""
    return [name for name, declared in kind.declared().items() if declared.heading == heading]


def loses_nothing(options: Options, among: type[Options], replaced: Collection[str]) -> bool:
    """Whether another command has every option that decided a figure here, except those that are `replaced`.

    The options that say only how to run, or how to show the result, decide none.
    """
    declared = options.declared()
    return all(
        name in among.declared() or name in replaced or declared[name].argument
        for name in options.changed()
        if declared[name].recorded and declared[name].heading not in (REPORT, RUNNING, OUTPUT)
    )
