"""`dataset build`: draw a balanced test set, with its folds, pairs and datasheet."""

import io
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

import numpy as np
import polars as pl

from evenface.core.arrays import Floats
from evenface.core.errors import InputError
from evenface.core.extras import require_extra
from evenface.core.provenance import Provenance, provenance
from evenface.core.words import plural
from evenface.dataset import project
from evenface.dataset.building import balance
from evenface.dataset.building.counts import findings_about, label_sources, subgroup_counts
from evenface.dataset.building.from_project import project_pool
from evenface.dataset.building.from_table import table_pool
from evenface.dataset.building.pairs import draw_pairs, pair_table
from evenface.dataset.building.pool import ROW, Pool
from evenface.dataset.crops import mean_face
from evenface.dataset.results import Dataset
from evenface.findings.reading import about_files
from evenface.options.dataset import BuildOptions
from evenface.options.types import PathLike, is_path
from evenface.render.result import Result, csv_text

_TABLE_OPTIONS = ("group", "embeddings", "photos", "labelled_by", "encoding")
_PROJECT_OPTIONS = ("reviewers", "unreviewed")
_RULES = {
    "people and faces": (
        "drawn at random from those who are eligible; each person is in one fold, and each subgroup is "
        "spread evenly over the folds"
    ),
    "genuine pairs": "all",
    "impostor pairs": (
        "drawn inside each fold with no repeats, equally for each subgroup: half within it, if it has so "
        "many, and the rest across subgroups"
    ),
}


@dataclass(frozen=True, kw_only=True, repr=False)
class BuildResult(Result, Dataset):
    """What `dataset_build` returns.

    Attributes
    ----------
    attributes
        What the subgroups are by.
    people_per_group
        The people in each subgroup.
    faces_per_person
        The faces of each person.
    folds
        The number of folds.
    people
        The number of people.
    faces
        The number of faces.
    genuine_pairs
        The number of genuine pairs.
    impostor_pairs
        The number of impostor pairs.
    subgroups
        Those counts by subgroup.
    label_sources
        Who made the labels.
    agreement
        How reviewers agreed.
    left_out
        The input's faces that are not in the set, by reason.

    Examples
    --------
    >>> result = evenface.dataset_build("out/inputs/faces.csv", people_per_group=20, faces_per_person=5)
    >>> pairs = result.to_frame("pairs")
    """

    _DOCUMENTS = ("subgroups.csv", "datasheet.html")
    _PRODUCTS = ("faces.csv", "pairs.csv", "left-out.csv", "embeddings.npy")
    _PRIVATE = True

    _lists: dict[str, pl.DataFrame] | None = field(default=None, compare=False)  # the products' tables
    _vectors: Floats | None = field(default=None, compare=False)
    _mean_faces: dict[str, bytes] | None = field(default=None, compare=False)  # JPEGs, by subgroup

    def tables(self) -> dict[str, pl.DataFrame]:
        """The counts by subgroup; and unless the result was loaded, `faces`, `pairs` and `left-out`."""
        rows = [{"subgroup": name, **asdict(counts)} for name, counts in self.subgroups.items()]
        return {"subgroups": pl.DataFrame(rows).drop("people_by_fold", "ita"), **(self._lists or {})}

    def to_frame(self, table: str | None = None) -> pl.DataFrame:
        """The `table` so named in `tables()`, by default the first. An unknown name raises `InputError`."""
        if f"{table}.csv" in self._PRODUCTS:
            return self._product(self._lists, f"{table}.csv")[str(table)]
        return super().to_frame(table)

    def summary(self) -> str:
        lines = [
            f"{plural(len(self.subgroups), 'subgroup')} × {self.people_per_group:,} people × "
            f"{self.faces_per_person} faces = {self.faces:,} faces, in {plural(self.folds, 'fold')}.",
            f"The set has {self.genuine_pairs:,} genuine and {self.impostor_pairs:,} impostor pairs.",
        ]
        lines += [f"  {plural(count, 'face')} left out: {reason}" for reason, count in self.left_out.items()]
        return "\n".join(lines)

    def save(self, folder: PathLike) -> None:
        """Write the set and its datasheet into `folder`, unless it holds the input or other embeddings.

        A result that was loaded writes its JSON, its counts, and a datasheet without the mean faces.
        """
        if self._lists is not None:
            self._refuse_other_embeddings(folder, with_vectors=self._vectors is not None)
        super().save(folder)

    @classmethod
    def _refuse_other_embeddings(cls, folder: PathLike, *, with_vectors: bool) -> None:
        """Refuses a folder in which the set's faces.csv would lie beside embeddings of other faces."""
        theirs = ["embed.json", project.FILE_NAME]
        if not with_vectors:
            theirs.append("embeddings.npy")
        target = cls._outputs(folder, ()).folder
        if any(os.path.lexists(target / name) for name in theirs):
            problem = "this folder holds the input, or embeddings that a new faces.csv would not describe"
            raise InputError(problem, "Choose another folder for -o.", file=folder, code="other-embeddings")

    def _files(self) -> dict[str, str | bytes]:
        from evenface.dataset.building.datasheet import datasheet
        from evenface.render.page import html

        files: dict[str, str | bytes] = {
            f"{name}.csv": csv_text(table) for name, table in self.tables().items()
        }
        files["dataset-build.json"] = self.to_json() + "\n"
        files["datasheet.html"] = html(datasheet(self, self._mean_faces or {}))
        if self._vectors is not None:
            content = io.BytesIO()
            np.save(content, self._vectors)
            files["embeddings.npy"] = content.getvalue()
        return files


def dataset_build(options: BuildOptions) -> BuildResult:
    """Does the work of `evenface.dataset_build`."""
    is_project = is_path(options.source) and os.path.isdir(options.source)  # noqa: PTH112 (never raises)
    if options.out is not None:
        with_vectors = is_project or options.embeddings is not None
        BuildResult._refuse_other_embeddings(options.out, with_vectors=with_vectors)
        BuildResult._check_folder(options.out, options.input_paths())
    if is_project:
        _refuse_options(options, _TABLE_OPTIONS, "a faces table")
        pool = project_pool(options)
    else:
        _refuse_options(options, _PROJECT_OPTIONS, "a project")
        pool = table_pool(options)
    pool = balance.only_subgroups(pool, options.subgroup)
    balance.check_design(options, len(pool.subgroups))

    pool = balance.only_eligible(pool, options.faces_per_person)
    eligible = balance.people_by_subgroup(pool)
    balance.refuse_shortfall(pool, eligible, options)
    pool = balance.draw_balanced(pool, options)
    faces, folds = pool.faces, balance.fold_count(options)
    pairs = pair_table(faces, draw_pairs(faces, options), pool.attributes)

    genuine = int(pairs["label"].sum())
    first_columns = ("face", "person", "fold")
    result = BuildResult(
        attributes=pool.attributes,
        people_per_group=options.people_per_group,
        faces_per_person=options.faces_per_person,
        folds=folds,
        people=faces["person"].n_unique(),
        faces=len(faces),
        genuine_pairs=genuine,
        impostor_pairs=len(pairs) - genuine,
        subgroups=subgroup_counts(faces, pairs, eligible, folds),
        label_sources=label_sources(faces),
        left_out=pool.left_out,
        agreement=pool.agreement,
        findings=(*about_files(pool.files), *pool.findings, *findings_about(faces, pairs, options)),
        provenance=_provenance(pool, options),
        _lists={
            "faces": faces.select(*first_columns, pl.exclude(*first_columns, ROW)),
            "pairs": pairs,
            "left-out": pool.dropped,
        },
        _vectors=pool.vectors_of(faces) if pool.vectors_of else None,
        _mean_faces=_mean_faces(pool),
    )
    if options.out is not None:
        result.save(options.out)
    return result


def _refuse_options(options: BuildOptions, names: Sequence[str], applies_to: str) -> None:
    """Refuses any of these options that was set, since they are for the other kind of input."""
    changed = options.changed()
    for name in names:
        if name in changed:
            problem = f"{options.declared()[name].flag} applies only to {applies_to}"
            raise InputError(problem, "Leave it out.", code="bad-option", option=name)


def _provenance(pool: Pool, options: BuildOptions) -> Provenance:
    """Records the options, with the design that they came to."""
    design = {
        "people": options.people_per_group,
        "faces": options.faces_per_person,
        "folds": balance.fold_count(options),
        "subgroups": pool.subgroups,
    }
    return provenance(pool.files, options.recorded() | design, options.seed, _RULES, ("numpy", "polars"))


def _mean_faces(pool: Pool) -> dict[str, bytes] | None:
    """Averages each subgroup's faces, if there are photos."""
    if pool.crops_of is None:
        return None
    require_extra("photos")
    subgroups = pool.faces.group_by("group", maintain_order=True)
    return {name: mean_face(pool.crops_of(members)) for (name,), members in subgroups}
