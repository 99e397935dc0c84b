"""The `evenface` command, and its exit codes."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from evenface._version import __version__
from evenface.cli.commands import COMMANDS, DATASET_COMMANDS, DATASET_HELP, Command
from evenface.cli.flags import GroupedHelp, signature_of
from evenface.core.errors import InputError

app = typer.Typer(
    name="evenface",
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # rich tracebacks can show locals, which are biometric data
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"evenface {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Whom does a face verification system fail, what do its embeddings reveal, and can both be fixed?

    Exit codes: 0 done, 1 a bug, 2 bad input, 3 a gate not passed or a face not matched.

    Example: evenface demo -o out
    """


def _add(group: typer.Typer, command: Command) -> None:
    def call(context: typer.Context, **flags: Any) -> None:
        from evenface.cli.running import run_command

        sources = {name: getattr(context.get_parameter_source(name), "name", "") for name in flags}
        run_command(command, {name: value for name, value in flags.items() if sources[name] == "COMMANDLINE"})

    call.__signature__ = signature_of(command)  # type: ignore[attr-defined]
    examples = "\n         ".join(f"evenface {example}" for example in command.examples)
    group.command(command.name, cls=GroupedHelp, help=f"{command.help}\n\n\b\nExample: {examples}")(call)


_dataset = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help=DATASET_HELP)
for _command in COMMANDS:
    _add(app, _command)
for _command in DATASET_COMMANDS:
    _add(_dataset, _command)
app.add_typer(_dataset, name="dataset")


def run_arguments(arguments: Sequence[str]) -> None:
    """Runs one command line, and exits with its code."""
    try:
        app(arguments, prog_name="evenface")
    except InputError as error:
        from evenface.render.commands import shell_line
        from evenface.render.terminal import print_text

        print_text(f"Error: {error}", stderr=True)
        if (mended := _mended(arguments, error)) != list(arguments):
            print_text(f"If that is so, run:\n{shell_line(mended)}", stderr=True)
        sys.exit(2)


def _mended(arguments: Sequence[str], error: InputError) -> list[str]:
    """Gives the command line with the flags, or the part of a file, that the error suggests."""
    mended = [*arguments, *error._flags]
    if error._part:
        file, part = error._part
        for place, argument in enumerate(arguments):
            value = argument.partition("=")[2] if argument.startswith("--") else argument
            if os.path.normpath(value) == os.path.normpath(file):
                mended[place] += f"#{part}"
                break
    return mended


def main() -> None:
    """Tunes the process, which is ours here, and runs the command."""
    gc.set_threshold(50_000)  # imports and results make many objects and few cycles
    sys.setswitchinterval(0.001)  # or each return from NumPy waits 5 ms for a thread that is in Python
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # its idle threads sleep, and do not spin
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # in case the user's own encoder loads onnxruntime
    arguments = sys.argv[1:]
    if os.name == "nt":  # its shells expand nothing. Patterns are left to the verbs, which know shards.
        arguments = [os.path.expandvars(os.path.expanduser(each)) for each in arguments]  # noqa: PTH111
    try:
        run_arguments(arguments)
    finally:
        gc.freeze()  # spares the collector a last walk through everything at exit
