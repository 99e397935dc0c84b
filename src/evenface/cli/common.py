"""What every command does: call its verb, save and print. Nothing heavy is imported here."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar, get_type_hints

from evenface.core.errors import InputError
from evenface.core.progress import showing_progress

if TYPE_CHECKING:
    from evenface.render.result import Result

R = TypeVar("R", bound="Result")


def run(
    verb: Callable[..., R],
    flags: Mapping[str, Any],
    show: Callable[[R], None] | None = None,
    *,
    saves: bool = True,
) -> R:
    """Call a verb with a command's `locals()`, of which `inputs` are its positional arguments.

    The result is saved in `out`. Without `saves`, the verb is given `out` and writes it.
    """
    from evenface.render.terminal import print_findings, print_text

    keywords = dict(flags)
    keywords |= keywords.pop("shared")
    keywords.pop("verbose", None)
    json, quiet, out = (
        keywords.pop("json"),
        keywords.pop("quiet"),
        keywords.pop("out", None) if saves else None,
    )
    with showing_progress(not quiet):
        if out is not None:
            get_type_hints(verb)["return"]._check_folder(out, keywords)
        result = verb(*keywords.pop("inputs", None) or (), **keywords)
        if out is not None:
            result.save(out)
    with _printing():
        if json:
            sys.stdout.write(result.to_json() + "\n")
        elif show is not None and not quiet:
            show(result)
        elif not quiet:
            print_text(result.summary())
    if not quiet:
        print_findings(getattr(result, "findings", ()))
        if out is not None:
            print_text(f"Saved in {out}", stderr=True)
    return result


@contextmanager
def _printing() -> Iterator[None]:
    """A reader that stops early, like `head`, changes no exit code; a full disk is reported."""
    try:
        yield
        sys.stdout.flush()
    except (OSError, SystemExit) as error:  # Rich exits on a closed pipe
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python flushes again at exit
        if isinstance(error, OSError) and not isinstance(error, BrokenPipeError):
            raise InputError(
                f"could not be written: {error.strerror}", "Send it elsewhere.", file="standard output"
            ) from error
