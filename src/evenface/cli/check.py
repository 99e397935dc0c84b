from typing import TYPE_CHECKING, Any

import evenface
from evenface.cli.common import run
from evenface.cli.flags import InputFlags, Inputs, OutDir, TableFlags, TextFlags, with_flags
from evenface.cli.steps import after_check

if TYPE_CHECKING:
    from evenface.render.answer import Answer


@with_flags(InputFlags, TableFlags, TextFlags)
def command(inputs: Inputs = None, *, out: OutDir = None, **shared: Any) -> None:
    """Say how the input is read and what is wrong with it, without auditing it.

    \b
    Example: evenface check embeddings.npy --faces faces.csv --group gender
    """
    flags = dict(locals())
    run(evenface.check, flags, _show, answer=_answer, step=lambda _: after_check(flags))


def _answer(result: "evenface.CheckResult") -> "Answer":
    from evenface.auditing.report.check import check_answer

    return check_answer(result)


def _show(result: "evenface.CheckResult") -> None:
    from evenface.auditing.report.check import check_blocks
    from evenface.render.console import print_blocks

    print_blocks(check_blocks(result))
