"""Turns attribute columns into groups: it merges spellings, crosses attributes and keeps the limit."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import reduce

import numpy as np
import polars as pl

from evenface.core.arrays import Floats
from evenface.core.data import MISSING, Labels
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.findings.reading import group_spellings_merged
from evenface.read.codes import compact, cross, look_up, relabel, tally
from evenface.read.headers import listed
from evenface.read.limits import MAX_GROUPS
from evenface.read.nulls import NO_GROUP, is_null
from evenface.read.values import tidy_text

SKIN_TONE = "skin_tone"  # an attribute that any faces table with a column `ita` has
# Del Bino's classes of the individual typology angle; a limit belongs to the darker class.
_ITA_LIMITS = (-30, 10, 28, 41, 55)
_ITA_CLASSES = ("dark", "brown", "tan", "intermediate", "light", "very light")
# With fewer people than this, one person a group is a small example and no mistake.
_MANY_PEOPLE = 20
_MOST_SPELLINGS = 16 * MAX_GROUPS  # past this, merging them could hardly bring a column within the limit


def tidy_attribute(
    labels: Labels, person: Labels | None, file: str, column: str, findings: list[Finding]
) -> Labels:
    """Merges spellings that differ only in case or spaces into the commonest, and refuses ids."""
    labels = compact(labels)
    if len(labels.names) > _MOST_SPELLINGS:
        raise _too_many(len(labels.names), file, column)
    written = pl.Series(labels.names, dtype=pl.String)
    if (nulls := names_no_group(written)).any():
        labels = relabel(labels.codes, written.set(nulls, None))
    spellings: dict[str, list[str]] = {}  # of each group, the commonest first
    for code in np.argsort(-tally(labels), kind="stable"):
        spellings.setdefault(folded(labels.names[code]), []).append(labels.names[code])
    spellings.pop("", None)
    if len(spellings) > MAX_GROUPS:
        raise _too_many(len(spellings), file, column)
    if not spellings:
        raise InputError(
            "no row has a value here",
            "Fill it in, or group by another.",
            file=file,
            column=column,
            code="blank-column",
        )
    if person is not None and _names_people(labels, len(spellings), person):
        raise id_as_group(file, column)
    if merged := {kept: others for kept, *others in spellings.values() if others}:
        findings.append(group_spellings_merged(column=column, groups=merged))
    commonest = [spellings.get(folded(name), [""])[0] for name in labels.names]
    names = tidy_text(pl.Series(commonest, dtype=pl.String))
    return labels if tuple(names) == labels.names else relabel(labels.codes, names)


def names_no_group(cells: Iterable[str | None]) -> pl.Series:
    """Marks the cells that are blank or a null."""
    return is_null(tidy_text(pl.Series(cells, dtype=pl.String)), NO_GROUP)


def _names_people(labels: Labels, groups: int, person: Labels) -> bool:
    """Tells whether each of many people has a value of their own."""
    people = len(person.names)
    return groups == people >= _MANY_PEOPLE and len(cross(labels, person).names) == people


def crossed(attributes: Mapping[str, Labels], file: str) -> Labels | None:
    """Crosses attributes into one set of groups, or gives None if there is no attribute."""
    if not attributes:
        return None
    group = reduce(cross, attributes.values())
    if len(group.names) > MAX_GROUPS:
        raise InputError(
            f"crossing {listed(attributes)} gives {len(group.names):,} groups, and the limit is {MAX_GROUPS}",
            "Cross fewer attributes, or coarser ones.",
            file=file,
            code="too-many-groups",
            groups=len(group.names),
        )
    if not group.names:
        raise InputError(
            f"no row has all of {listed(attributes)}",
            "Cross fewer attributes.",
            file=file,
            code="blank-column",
        )
    if len(attributes) == 1 or all(list(each.names) == sorted(each.names) for each in attributes.values()):
        return group
    # Bands are in order of size, not of name, so the groups are sorted again by each attribute's codes.
    keys = np.zeros((len(attributes), len(group.names) + 1), np.int32)
    keys[:, group.codes] = [each.codes for each in attributes.values()]
    order = np.lexsort(keys[::-1, :-1])
    return Labels(look_up(np.argsort(order), group.codes), tuple(group.names[code] for code in order))


def skin_tones(ita: Floats, person: Labels) -> Labels:
    """Gives each face the class of its person's median angle, since single photos vary widely."""
    faces = pl.DataFrame({"person": person.codes, "ita": ita}).drop_nans()
    medians = faces.group_by("person").agg(pl.col("ita").median())
    classes = np.full(len(person.names), MISSING)
    classes[medians["person"].to_numpy()] = np.searchsorted(_ITA_LIMITS, medians["ita"].to_numpy())
    return relabel(look_up(classes, person.codes), _ITA_CLASSES)


def folded(name: str) -> str:
    """Spells a group's name without case or spaces, so that its spellings are equal."""
    return re.sub(r"[\s\u200b\ufeff]+", "", unicodedata.normalize("NFKC", name).casefold())


def _too_many(count: int, file: str, column: str) -> InputError:
    return InputError(
        f"it has {count:,} different values, and the limit is {MAX_GROUPS} groups",
        "It looks like an id or a measurement: give --group an attribute that many people share, "
        f"or cut it with --bands {column}=30,60 or {column}=month.",
        file=file,
        column=column,
        code="too-many-groups",
        groups=count,
    )


def id_as_group(file: str, column: str) -> InputError:
    """Makes the error for grouping by a column of people or faces."""
    problem = "this is an id, so each person or photo would be a group alone"
    return InputError(
        problem,
        "Give --group an attribute that many people share.",
        file=file,
        column=column,
        code="id-as-group",
    )
