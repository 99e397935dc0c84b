"""Generates the manual's two references from the code.

MkDocs calls `on_page_markdown` to fill in the Python reference. The command reference is committed, so that
it can be read in a clone: `python docs/hooks.py` writes it again.
"""

import html
import inspect
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, NamedTuple

import typer

import evenface
from evenface.api.verb import VERBS
from evenface.cli.app import app
from evenface.options.declare import OUTPUT, Options
from evenface.options.inputs import RUNNING
from evenface.render.result import Result

PYTHON_MARKER = "<!-- python -->"
COMMANDS_PAGE = Path(__file__).with_name("commands.md")
COMMANDS_MARKER = "<!-- The rest of this page is generated. To renew it: python docs/hooks.py -->"
# An option that this many commands take is described once. For two, a repeat is easier to read than a link.
SHARED_BY = 3
ARGUMENTS = "Arguments"


def on_page_markdown(markdown: str, **_: Any) -> str:
    if PYTHON_MARKER not in markdown:
        return markdown
    return markdown.replace(PYTHON_MARKER, "\n\n".join(python_reference()))


def python_reference() -> Iterator[str]:
    public = {name: getattr(evenface, name) for name in sorted(evenface.__all__)}
    yield "## Functions"
    options = {verb.function: kind for kind, verb in VERBS.items()}
    for name, value in public.items():
        if inspect.isfunction(value):
            yield from _verb(value, options[value]) if value in options else [_entry(name)]
    yield "## Results"
    yield _entry("render.result.Result", heading="Every result", toc_label="Every result")
    classes = {name: value for name, value in public.items() if inspect.isclass(value)}
    results = [name for name, value in classes.items() if issubclass(value, Result)]
    yield from (_entry(name, merge_init_into_class=False) for name in results)
    yield "## Other classes"
    for name, value in classes.items():
        if name not in results:  # users hold dataclasses and never build them
            has_public_base = value.__base__ in classes.values()
            yield _entry(name, merge_init_into_class=not is_dataclass(value), show_bases=has_public_base)


def _verb(function: Callable[..., Any], options: type[Options]) -> Iterator[str]:
    """Describes a function whose parameters are declared options, which mkdocstrings cannot see."""
    summary, *sections = re.split(r"^(\w+)\n-+\n", inspect.getdoc(function) or "", flags=re.MULTILINE)
    text = dict(zip(sections[::2], sections[1::2], strict=True))
    yield f"### `{function.__name__}`"
    yield summary
    rows = ["| Parameter | Default | Meaning |", "|---|---|---|"]
    for name, parameter in inspect.signature(function).parameters.items():
        declared = options.declared()[name]
        star = "*" if parameter.kind == parameter.VAR_POSITIONAL else ""
        default = "" if parameter.default is parameter.empty else f"`{parameter.default!r}`"
        rows.append(f"| `{star}{name}` | {default} | {_cell(declared.help)} {declared.python} |")
    yield "\n".join(rows)
    result, _, more = text["Returns"].partition("\n")
    yield f"**Returns** [`{result}`][evenface.{result}]. {' '.join(more.split())}"
    if "Raises" in text:
        error, _, when = text["Raises"].partition("\n")
        yield f"**Raises** `{error}`. {' '.join(when.split())}"
    yield f"```pycon\n{text['Examples']}\n```"


def _cell(text: str) -> str:
    """Escapes only what would end a table's cell or open a tag, so that the Markdown stays readable."""
    return re.sub(r"<(?!=)", "&lt;", text).replace("|", "&#124;")


def _entry(name: str, **options: object) -> str:
    return f"::: evenface.{name}\n    options: {json.dumps(options)}"


class Row(NamedTuple):
    """An argument or an option, as the command reference lists it."""

    heading: str
    flags: str
    value: str
    meaning: str


def commands_page() -> str:
    """Returns the page's written introduction, followed by a reference that is made afresh."""
    introduction = COMMANDS_PAGE.read_text(encoding="utf-8").partition(COMMANDS_MARKER)[0]
    return introduction + "\n\n".join([COMMANDS_MARKER, *command_reference()]) + "\n"


def command_reference() -> Iterator[str]:
    """Describes each command, and then the options that many of them share."""
    contexts = list(_contexts(typer.main.get_command(app), "evenface"))
    rows = {context: _rows(context) for context in contexts}
    uses = Counter(row for listed in rows.values() for row in listed if row.heading != ARGUMENTS)
    shared = [row for row, count in uses.items() if count >= SHARED_BY]
    for context in contexts:
        yield from _introduce(context)
        for heading, own in _by_heading([row for row in rows[context] if row not in shared]).items():
            yield _table(heading, own)
        yield "It takes these shared options:"
        yield "\n".join(
            f"- [{heading}](#{_anchor(heading)}): {', '.join(f'`{row.flags}`' for row in taken)}"
            for heading, taken in _by_heading([row for row in rows[context] if row in shared]).items()
        )
    yield "## Shared options"
    for heading, described in _by_heading(shared).items():
        yield f"### {heading}"
        yield _table("Option", described)


def _contexts(command: Any, name: str, parent: Any = None) -> Iterator[Any]:
    """Yields the context of a command, and of all those below it."""
    context = command.context_class(command, parent, name, **command.context_settings)
    yield context
    for name_below, below in getattr(command, "commands", {}).items():
        yield from _contexts(below, name_below, context)


def _introduce(context: Any) -> Iterator[str]:
    description, _, example = inspect.cleandoc(context.command.help).replace("\b\n", "").partition("Example:")
    yield f"## {context.command_path}"
    yield html.escape(description.strip(), quote=False)
    if example:  # not `sh`, which the tests would run: the examples name the reader's own files
        yield f"```console\n{inspect.cleandoc(example)}\n```"


def _rows(context: Any) -> list[Row]:
    """Lists a command's parameters. Typer's own lines of help are not used, as they vary with its version."""
    rows = []
    for parameter in context.command.get_params(context):
        meaning = parameter.help
        if parameter.required:
            meaning += " Required."
        elif parameter.default is not None and not isinstance(parameter.default, bool):
            meaning += f" Default: {parameter.default}."
        if parameter.param_type_name == "argument":
            rows.append(Row(ARGUMENTS, parameter.metavar, "", meaning))
        else:
            heading = getattr(parameter, "rich_help_panel", None) or OUTPUT
            flags = ", ".join(sorted(parameter.opts, key=len))
            rows.append(Row(heading, flags, parameter.metavar or "", meaning))
    return rows


def _by_heading(rows: list[Row]) -> dict[str, list[Row]]:
    """Groups rows as `--help` does: the arguments first, and the general options last."""
    headings = list(dict.fromkeys(row.heading for row in rows))
    headings.sort(key=lambda heading: (heading != ARGUMENTS, heading == OUTPUT, heading == RUNNING))
    return {heading: [row for row in rows if row.heading == heading] for heading in headings}


def _table(title: str, rows: list[Row]) -> str:
    lines = [f"| {title} | Meaning |", "|---|---|"]
    for row in rows:
        # A value may hold a bar. Inside backticks, no escape for it suits both GitHub and MkDocs.
        usage = f"`{row.flags}` {_cell(row.value)}".strip()
        lines.append(f"| {usage} | {_cell(row.meaning)} |")
    return "\n".join(lines)


def _anchor(heading: str) -> str:
    return "-".join(re.findall(r"\w+", heading.lower()))


if __name__ == "__main__":
    COMMANDS_PAGE.write_text(commands_page(), encoding="utf-8")
