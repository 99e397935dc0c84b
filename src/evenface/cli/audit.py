from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import evenface
from evenface.cli.common import run
from evenface.cli.flags import (
    InputFlags,
    Inputs,
    OutDir,
    RenameFlags,
    TableFlags,
    TextFlags,
    flag,
    with_flags,
)
from evenface.cli.steps import after_audit

if TYPE_CHECKING:
    from evenface.render.answer import Answer


@with_flags(InputFlags, TableFlags, TextFlags, RenameFlags)
def command(
    context: typer.Context,
    inputs: Inputs = None,
    *,
    normalise: Annotated[
        bool,
        typer.Option("--normalise", "--normalize", help="Scale embeddings to unit length before a distance."),
    ] = False,
    fmr: Annotated[
        list[float] | None, flag("X", "A target FMR. Repeatable. Default: 0.3, 0.1, 0.01, 0.001 and 0.0001.")
    ] = None,
    threshold: Annotated[
        list[str] | None,
        flag("[NAME=]T", "A deployed threshold, in the input's units; NAME= is one system's. Repeatable."),
    ] = None,
    certify: Annotated[
        list[float] | None,
        flag("X", "Find the loosest threshold that shows every group's FMR to be at most X."),
    ] = None,
    baseline: Annotated[
        str | None, flag("NAME|audit.json", "Judge the others against this: --gate 'group_fnmr_rise<=0.01'.")
    ] = None,
    adjust: Annotated[
        list[str] | None, flag("COLUMN", "Also standardise each group's rates over this, such as the camera.")
    ] = None,
    impostors: Annotated[
        str, flag("within|all", "Count impostor pairs inside a group only, or all of them.")
    ] = "within",
    mitigation: Annotated[Path | None, flag("FILE", "Audit after this mitigation.")] = None,
    gate: Annotated[
        list[str] | None, flag("RULE", "Exit 3 unless shown: 'fmr_max_min<=1.5', nist-800-63a. Repeatable.")
    ] = None,
    unscored: Annotated[
        str | None,
        flag("apart|non-match", "A pair with no score is no trial, or was rejected. Default: gate on both."),
    ] = None,
    independent_pairs: Annotated[
        bool, typer.Option("--independent-pairs", help="No two pairs share a person, though none is named.")
    ] = False,
    identification: Annotated[
        bool,
        typer.Option("--identification", help="Also measure search: FPIR, FNIR and rank-1 by gallery size."),
    ] = False,
    names: Annotated[
        bool, typer.Option("--names", help="Name the people and faces of the worst errors.")
    ] = False,
    photos: Annotated[Path | None, flag("DIR", "Show the worst errors' photos, from this folder.")] = None,
    about: Annotated[
        Path | None, flag("FILE.toml", "What only you know of the system and the test, for the statement.")
    ] = None,
    config: Annotated[
        Path | None, flag("FILE", "Options in TOML, as -o saves them. Flags overrule it.")
    ] = None,
    scheduler: Annotated[str | None, flag("ADDRESS", "Score all pairs on this Dask cluster.")] = None,
    device: Annotated[str, flag("cpu|gpu", "With gpu, JAX scores all pairs.")] = "cpu",
    checkpoint: Annotated[
        Path | None, flag("DIR", "Where a long run saves its progress. Default: the -o folder.")
    ] = None,
    out: OutDir = None,
    **shared: Any,
) -> None:
    """Measure whom a system fails, and how sure that is.

    \b
    Example: evenface audit scores.csv --fmr 0.001 -o out
             evenface audit embeddings.npy --faces faces.csv --group gender
    """
    flags = dict(locals()) | shared
    # A flag left at its default must not overrule the config file.
    sources = {name: getattr(context.get_parameter_source(name), "name", "") for name in context.params}
    typed = {name: flags[name] for name, source in sources.items() if source == "COMMANDLINE"}
    printing = {name: shared[name] for name in ("json", "quiet")}
    result = run(
        evenface.audit,
        typed | {"checkpoint": checkpoint or out, "shared": printing},
        _show,
        answer=_answer,
        step=lambda result: after_audit(result, out),
        saving_imports="evenface.render.inline",
    )
    if result.gate is not None and result.gate.outcome != "pass":
        raise typer.Exit(3)


def _answer(result: "evenface.AuditResult") -> "Answer":
    from evenface.auditing.report.answer import audit_answer

    return audit_answer(result._in_words())


def _show(result: "evenface.AuditResult") -> None:
    from evenface.auditing.report.terminal import print_audit

    print_audit(result._in_words())
