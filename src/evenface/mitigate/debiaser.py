"""A mitigation in Python: a scikit-learn transformer, which also scores pairs."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from evenface.core.arrays import Floats
from evenface.core.data import Embeddings
from evenface.core.errors import InputError
from evenface.mitigate.apply import apply
from evenface.mitigate.files import MitigationSource, mitigation_bytes, open_mitigation, write_mitigation
from evenface.mitigate.fit import fit
from evenface.mitigate.methods import METHODS, method_named
from evenface.mitigate.methods.adversarial.choices import recorded_network
from evenface.mitigate.mitigation import Mitigation
from evenface.mitigate.people_as_groups import people_as_groups, refuse_people_as_groups
from evenface.options.declare import checked
from evenface.options.mitigation import ApplyOptions, FitOptions
from evenface.options.types import File, PathLike, Text
from evenface.read.embeddings.marks import marks_in_memory
from evenface.read.nulls import LIKELY_NAMES
from evenface.read.tables import read_table

# What scikit-learn's checks let through. A row of NaN is a face that was not found.
_ACCEPTED = {"dtype": (np.float32, np.float64), "ensure_all_finite": "allow-nan"}
_NOT_ATTRIBUTES = ("person", "face", "fold")


class Debiaser(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer that maps embeddings so that groups score alike and are harder to read.

    After `fit`, `findings_` holds what the fit had to report. `load` opens any mitigation file, and
    `score_pairs` scores with it, even if its method adjusts scores and has no vectors to give.

    Parameters
    ----------
    method
        One that maps vectors: transport, subspace, adversarial, leace or hubness. Default: transport, or with
        a `budget` whichever of it and subspace hides more.
    budget
        How far the groups' mean FNMR at FMR 0.001 may rise in return for hiding more, as for `fit`.
    lambda_
        For adversarial: the weight λ of the reversed gradient, as for `fit`.
    layers
        For adversarial: the widths of the map's hidden layers, or 0 for a linear map.
    epochs
        For adversarial: the passes over the faces.
    seed
        For everything that is drawn at random.

    Examples
    --------
    >>> import numpy, polars
    >>> X, faces = numpy.load("out/inputs/embeddings.npy"), polars.read_csv("out/inputs/faces.csv")
    >>> mapped = evenface.Debiaser("leace").fit(X, faces["gender"], person=faces["person"]).transform(X)
    """

    def __init__(
        self,
        method: str | None = None,
        *,
        budget: float | None = None,
        lambda_: float | None = None,
        layers: int | Sequence[int] | None = None,
        epochs: float | None = None,
        seed: int = 0,
    ) -> None:
        self.method = method
        self.budget = budget
        self.lambda_ = lambda_
        self.layers = layers
        self.epochs = epochs
        self.seed = seed

    def fit(self, X: Any, y: Any = None, *, group: Any = None, person: Any = None) -> Self:
        """Learn the map, and return the transformer. Unusable labels or a score method raise `InputError`.

        Parameters
        ----------
        X
            One vector for each face.
        group
            Each face's group: one column, or several to cross.
        y
            Stands in for `group`. Labels that are people are refused.
        person
            Whose face each is. Default: the groups' column `person`, or else each face is another person's.
        """
        method = None if self.method is None else checked("method", self.method, Text)
        if method_named(method).map is None:
            maps = [name for name, each in METHODS.items() if each.map is not None]
            raise InputError(
                f"{self.method} adjusts scores, so it cannot transform vectors",
                f"Choose from: {', '.join(maps)}. Or fit it with evenface.fit, and score with "
                "Debiaser.load(result).score_pairs(a, b).",
                code="adjusts-scores",
                methods=maps,
            )
        vectors = validate_data(self, X, **_ACCEPTED)
        faces = _faces(y if group is None else group, person)
        attributes = [name for name in faces.columns if name.casefold() not in _NOT_ATTRIBUTES]
        people = next((column for column in faces if column.name.casefold() == "person"), None)
        if not attributes:
            raise people_as_groups("the labels have no column but people, faces and folds")
        if len(faces) == len(vectors):  # `fit` refuses other lengths
            refuse_people_as_groups(vectors, faces.select(attributes), people)
        if people is None:
            faces = faces.with_columns(person=pl.format("unnamed face {}", pl.int_range(pl.len())))
        result = fit(
            FitOptions.of(
                embeddings=vectors,
                faces=faces,
                not_null=LIKELY_NAMES,
                group=attributes,
                method=method,
                budget=self.budget,
                lambda_=self.lambda_,
                layers=self.layers,
                epochs=self.epochs,
                seed=self.seed,
            )
        )
        self.mitigation_, self.findings_ = result.mitigation, result.findings
        return self

    def transform(self, X: Any) -> Floats:
        """The embeddings `X` as unit float32 rows, to be compared by cosine. A row of NaN stays one."""
        check_is_fitted(self)
        vectors = validate_data(self, X, reset=False, **_ACCEPTED)
        return apply(ApplyOptions.of(mitigation=self, embeddings=vectors)).vectors

    def score_pairs(self, a: Any, b: Any, *, group_a: Any = None, group_b: Any = None) -> Any:
        """The scores that `audit` gives with this mitigation, so that its threshold holds for them.

        It returns a float for two vectors, and otherwise an array with a score for each row. A face that is
        NaN scores NaN.

        Parameters
        ----------
        a
            The encoder's own embedding of a face, or a row for each pair.
        b
            The other face of each pair. One vector, on either side, is set against every row of the other.
        group_a
            For group-threshold alone: the group of `a`, or of each of its rows, as `fit` named it, such as
            "female/asian". A face whose group is None keeps the global threshold.
        group_b
            The same for `b`. Default: the group of `a`.
        """
        fitted = self.mitigation
        first, second = _rows(a, "a", fitted), _rows(b, "b", fitted)
        if len(first) != len(second) and 1 not in (len(first), len(second)):
            problem = f"a has {len(first):,} rows, and b {len(second):,}"
            raise InputError(problem, "Give a row of each for every pair, or one vector on one side.")
        first, second = np.broadcast_arrays(first, second)
        groups = None
        if fitted.needs_groups:
            sides = (group_a, group_a if group_b is None else group_b)
            groups = [name for side in sides for name in _group_names(side, len(first), fitted)]
        # The two sides are stacked, so pair i is rows i and i + len(first).
        rows = np.arange(2 * len(first)).reshape(2, -1).T
        scores = fitted.scores(np.concatenate([first, second]), rows, groups)
        return float(scores[0]) if np.ndim(a) == np.ndim(b) == 1 else scores

    def save(self, file: PathLike) -> None:
        """Write `file`, as `evenface fit` would. It replaces an earlier mitigation, but no other file."""
        write_mitigation(Path(checked("file", file, File)), mitigation_bytes(self.mitigation), ())

    @classmethod
    def load(cls, mitigation: MitigationSource) -> Self:
        """Open a `mitigation` file or the result of `evenface.fit`, whatever its method."""
        fitted, _ = open_mitigation(mitigation)
        debiaser = cls(
            fitted.method, budget=fitted.settings.get("budget"), seed=int(fitted.settings.get("seed", 0))
        )
        if fitted.method == "adversarial":
            debiaser.set_params(**asdict(recorded_network(fitted.settings, fitted.tensors)))
        debiaser.mitigation_, debiaser.findings_ = fitted, fitted.notes
        debiaser.n_features_in_ = fitted.dimension
        return debiaser

    @property
    def mitigation(self) -> Mitigation:
        """The fitted mitigation."""
        check_is_fitted(self)
        return self.mitigation_

    @property
    def _n_features_out(self) -> int:
        return self.mitigation.output_dimension

    def __sklearn_is_fitted__(self) -> bool:
        """Answers for scikit-learn, which would take `lambda_`, by its last character, for a fit's."""
        return hasattr(self, "mitigation_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _rows(given: Any, name: str, fitted: Mitigation) -> Floats:
    """Checks one side of the pairs to score, and gives it as a matrix."""
    try:
        rows: Floats = check_array(np.atleast_2d(given), **_ACCEPTED)
    except (TypeError, ValueError) as error:
        problem = f"{name} is no embedding, nor rows of them ({str(error).splitlines()[0]})"
        raise InputError(problem, "Give finite numbers, and NaN for a face that was not found.") from error
    fitted.check_encoder(Embeddings(name, rows, marks_in_memory(rows)))
    return rows


def _group_names(given: Any, pairs: int, fitted: Mitigation) -> list[str | None]:
    """Checks the groups of one side of the pairs, and gives one for each pair."""
    if given is None:
        raise fitted.groups_needed("Give group_a, and group_b if it differs.")
    names = [None if _blank(name) else str(name) for name in np.asarray(given, object).ravel()]
    if len(names) not in (1, pairs):
        raise InputError(f"there are {len(names):,} groups for {pairs:,} pairs", "Give one, or one a pair.")
    if unknown := set(filter(None, names)) - set(fitted.groups):
        raise fitted.groups_needed(f"For {min(unknown)!r}, give None to keep the global threshold.")
    return names if len(names) == pairs else names * pairs


def _faces(group: Any, person: Any) -> pl.DataFrame:
    """Builds a faces table, as text, from labels in any of the forms that scikit-learn users hold them."""
    if group is None:
        raise InputError(
            "a Debiaser needs each face's group", "Pass it as y, or as group=.", code="no-groups"
        )
    faces = read_table(group, "table", None).frame if hasattr(group, "columns") else _columns(group, "group")
    if person is not None:
        people = _columns(person, "person")
        if people.shape != (len(faces), 1):
            raise InputError(
                "person and group differ in length",
                "Give one of each for every face.",
                code="row-counts-differ",
            )
        return faces.select(pl.exclude("^(?i)person$"), people.to_series())
    return faces


def _columns(labels: Any, name: str) -> pl.DataFrame:
    """Turns one column of labels, or several, into text columns that are called after `name`."""
    values = np.asarray(labels, object)
    if values.ndim not in (1, 2) or not values.size:
        raise InputError(
            f"{name} has shape {values.shape}", "Give one label for each face.", code="bad-labels"
        )
    columns = values.reshape(len(values), -1).T
    names = [name] if len(columns) == 1 else [f"{name}{index + 1}" for index in range(len(columns))]
    text = [[None if _blank(value) else str(value) for value in column] for column in columns]
    return pl.DataFrame(text, dict.fromkeys(names, pl.String), orient="col")


def _blank(value: object) -> bool:
    """Tells whether a label is None, NaN or pandas' NA. The last two are not plainly equal to themselves."""
    same = value == value
    return value is None or not (isinstance(same, bool | np.bool_) and same)
