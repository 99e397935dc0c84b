"""What every command does: call its verb, save and print. Nothing heavy is imported here."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr
from importlib import import_module
from inspect import signature
from io import StringIO
from typing import TYPE_CHECKING, Any, TypeVar, get_type_hints

from evenface.core.errors import InputError
from evenface.core.progress import showing_progress

if TYPE_CHECKING:
    from evenface.render.answer import Answer
    from evenface.render.commands import Step
    from evenface.render.result import Result

R = TypeVar("R", bound="Result")


def run(
    verb: Callable[..., R],
    flags: Mapping[str, Any],
    show: Callable[[R], None] | None = None,
    *,
    answer: "Callable[[R], Answer] | None" = None,
    step: "Callable[[R], Step | None] | None" = None,
    saves: bool = True,
    notice: str = "",
    saving_imports: str | None = None,
) -> R:
    """Call a verb with a command's `locals()`, of which `inputs` are its positional arguments.

    The result is saved in `out`. Without `saves`, the verb is given `out` and writes it. `answer` is what is
    printed, and `show` prints all under --verbose: both default to the summary. `step` is the next command.
    `saving_imports` names a slow module that saving needs and the verb does not: it loads meanwhile.
    """
    from concurrent.futures import ThreadPoolExecutor

    from evenface.render.answer import print_answer, print_step, summary_answer
    from evenface.render.terminal import print_findings, print_text

    keywords = dict(flags)
    keywords |= keywords.pop("shared")
    json, quiet, verbose = keywords.pop("json"), keywords.pop("quiet"), keywords.pop("verbose", False)
    out = keywords.pop("out", None) if saves else None
    if verbose and "verbose" in signature(verb).parameters:
        keywords["verbose"] = True
    said = StringIO()
    with showing_progress(not quiet):
        if out is not None:
            get_type_hints(verb)["return"]._check_folder(out, keywords)
        with ThreadPoolExecutor(1) as pool:
            if saving_imports and out is not None:
                pool.submit(import_module, saving_imports)
            result = verb(*keywords.pop("inputs", None) or (), **keywords)
        if out is not None:
            with redirect_stderr(said):  # its notices are printed below, and counted
                result.save(out)
    worded = result._in_words() if hasattr(result, "_in_words") and not json else result
    findings = getattr(worded, "findings", ())
    notices = [*said.getvalue().splitlines(), *filter(None, [notice if out is None else f"Saved in {out}"])]
    following = None if json or quiet or step is None else step(result)
    verbose = verbose or getattr(getattr(result, "_options", None), "verbose", False)  # from --config
    if not (json or quiet or verbose):
        brief = summary_answer(result.summary()) if answer is None else answer(result)
        with _printing():
            print_answer(brief, findings, notices, following)
        return result

    with _printing():
        if json:
            sys.stdout.write(result.to_json() + "\n")
        elif show is not None and not quiet:
            show(result)
        elif not quiet:
            print_text(result.summary())
    if not quiet:
        print_findings(findings)
        for line in notices:
            print_text(line, stderr=True)
    if following:
        with _printing():
            print_step(following.lines())
    return result


def line_for_each(result: "Result") -> "Answer":
    """For a verb whose summary has a line for each face asked about."""
    from evenface.render.answer import Answer

    listing, _, total = result.summary().rpartition("\n")
    return Answer([[total]], listing=listing)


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
