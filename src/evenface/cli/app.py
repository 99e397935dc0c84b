"""The `evenface` command: its table of commands and its exit codes."""

import gc
import os
import sys
from importlib import import_module
from typing import Annotated

import typer

from evenface._version import __version__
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

    Exit codes: 0 done, 1 a bug, 2 bad input, 3 a gate not passed.

    Example: evenface demo -o out
    """


# Each is the function `command` in the file of its name.
_COMMANDS = (
    "demo", "plan", "check", "audit", "probe", "compare", "fit", "apply", "export",
    "embed", "enroll", "verify", "identify", "forget",
)  # fmt: skip

for _name in _COMMANDS:
    app.command(_name)(import_module(f"evenface.cli.{_name}").command)
app.add_typer(import_module("evenface.cli.dataset").app, name="dataset")


def main() -> None:
    gc.set_threshold(50_000)  # imports and results make many objects and few cycles
    sys.setswitchinterval(0.001)  # or each return from NumPy waits 5 ms for a thread that is in Python
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # its idle threads sleep, and do not spin
    try:
        # Windows' shells expand nothing. Patterns are left to the verbs, which know shards from systems.
        windows = [os.path.expandvars(os.path.expanduser(each)) for each in sys.argv[1:]]  # noqa: PTH111
        app(windows if os.name == "nt" else None, prog_name="evenface")
    except InputError as error:
        from evenface.render.commands import shell_line
        from evenface.render.terminal import print_text

        print_text(f"Error: {error}", stderr=True)
        if error._flags:
            command = shell_line([*sys.argv[1:], *error._flags])
            print_text(f"If that is so, run:\n{command}", stderr=True)
        sys.exit(2)
    finally:
        gc.freeze()  # spares the collector a last walk through everything at exit
