"""`dataset review`: serve the review page, and say how far the reviewers have come and how they agree."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import polars as pl

from evenface.core.errors import InputError
from evenface.core.extras import require_extra
from evenface.dataset import votes
from evenface.dataset.project import has_crops, open_project, read_project
from evenface.dataset.results import QUESTIONS, Agreement, ReviewerProgress
from evenface.dataset.reviewing.screens import Screen, plan_screens, progress_of
from evenface.options.dataset import ReviewOptions
from evenface.render.result import Result, frame_of
from evenface.render.terminal import one_line, print_text

_USUAL_REVIEWERS = 4  # as in the BFW paper
_MOST_REVIEWERS = 50


@dataclass(frozen=True, kw_only=True, repr=False)
class ReviewResult(Result):
    """What `dataset_review` returns.

    Attributes
    ----------
    progress
        Each reviewer's counts, for each question.
    agreement
        Of each two reviewers on each question, with Cohen's kappa.

    Examples
    --------
    >>> result = evenface.dataset_review("project", status=True)  # after the example of `dataset_propose`
    >>> kappas = [each.kappa for each in result.agreement]
    """

    _TABLES = ("progress", "agreement")

    format: Literal["evenface.dataset-review"] = "evenface.dataset-review"
    version: Literal[1] = 1
    progress: tuple[ReviewerProgress, ...]
    agreement: tuple[Agreement, ...]

    def tables(self) -> dict[str, pl.DataFrame]:
        return {
            "progress": frame_of(self.progress, ReviewerProgress),
            "agreement": frame_of(self.agreement, Agreement),
        }

    def summary(self) -> str:
        lines = [
            f"{each.reviewer} answered {each.answered:,} of the {each.asked:,} questions "
            f"“{QUESTIONS[each.question]}”, and said no to {each.rejected:,}."
            for each in self.progress
        ]
        for each in self.agreement:
            kappa = "" if each.kappa is None else f" (kappa {each.kappa:.2f})"
            lines.append(
                f"{QUESTIONS[each.question]} {each.first} and {each.second} agreed on {each.agreed:,} of "
                f"{each.items:,}{kappa}."
            )
        return "\n".join(map(one_line, lines)) or "No reviewer has been asked anything yet."


def dataset_review(options: ReviewOptions) -> ReviewResult:
    """Does the work of `evenface.dataset_review`."""
    folder = Path(options.project).absolute()  # the working folder may change while the page is served
    reviewers = _named_reviewers(options)
    if options.status and reviewers:
        raise InputError(
            "--status only shows progress, and cannot set the reviewers",
            "Leave out --status, or the reviewers.",
        )
    with open_project(Path(options.project), "read") as connection:
        screens = plan_screens(read_project(connection))
        with_crops = has_crops(connection)
    if not options.status:
        if not with_crops:
            problem, remedy = "this project has no photos to show", "Propose again with --photos DIR."
            raise InputError(problem, remedy, file=options.project, code="no-photos")
        _serve_until_interrupted(folder, screens, reviewers, options)

    with open_project(folder, "read") as connection:
        ballots = votes.ballots(connection)
    progress = [each for name, ballot in ballots.items() for each in progress_of(name, screens, ballot)]
    return ReviewResult(progress=tuple(progress), agreement=tuple(votes.agreement(ballots)))


def _serve_until_interrupted(
    folder: Path, screens: Sequence[Screen], reviewers: Sequence[str], options: ReviewOptions
) -> None:
    """Appoints the reviewers, hands out their links, and serves the page. With none named, they stay."""
    require_extra("dataset")
    from evenface.dataset.reviewing.server import HOST, listen, serve

    on_ready = options.on_ready or _print_links
    with listen(options.port) as listener:
        with open_project(folder, "write") as connection:
            votes.appoint(
                connection, reviewers or list(votes.tokens(connection)) or _numbered(_USUAL_REVIEWERS)
            )
            tokens = votes.tokens(connection)
        port = listener.getsockname()[1]
        links = {name: f"http://{HOST}:{port}/{token}/" for name, token in tokens.items()}
        serve(listener, folder, screens, lambda: on_ready(links))


def _print_links(links: Mapping[str, str]) -> None:
    """Prints the links on standard error, which leaves standard output for the result."""
    lines = [f"  {one_line(reviewer)}: {link}" for reviewer, link in links.items()]
    lines = ["Give each reviewer their own link:", *lines, "Press Ctrl-C to stop."]
    print_text("\n".join(lines), stderr=True)
    sys.stderr.flush()


def _named_reviewers(options: ReviewOptions) -> Sequence[str]:
    """Gives the reviewers that --reviewer names or --reviewers counts, or none if neither was given."""
    names, count = options.reviewer, options.reviewers
    if count is None:
        distinct = {name.strip() for name in names if name.strip()}
        if len(distinct) < len(names):
            raise InputError("a reviewer's name is blank or repeated", "Name each once.")
        return names
    if names or not 1 <= count <= _MOST_REVIEWERS:
        raise InputError(
            f"give either --reviewers, from 1 to {_MOST_REVIEWERS}, or a --reviewer for each name"
        )
    return _numbered(count)


def _numbered(count: int) -> list[str]:
    return [f"reviewer-{number}" for number in range(1, count + 1)]
