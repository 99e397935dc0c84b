"""From a verb's keywords to checked input."""

from collections.abc import Sequence

from evenface.model.data import EmbeddedFaces, Reading
from evenface.model.errors import InputError
from evenface.model.options import METRICS, ReadOptions, Source, several
from evenface.read.checks import check_reading
from evenface.read.inputs import read_inputs

Names = str | Sequence[str] | None


def names(given: Names) -> tuple[str, ...]:
    """A repeatable flag's value: nothing, one name or several."""
    if given is None:
        return ()
    return (given,) if isinstance(given, str) else tuple(map(str, given))


def checked_reading(
    inputs: Sequence[Source],
    *,
    faces: Source | None = None,
    pairs: Source | None = None,
    people: Source | None = None,
    templates: Source | None = None,
    genuine: Source | None = None,
    impostor: Source | None = None,
    group: Names = None,
    score: Names = None,
    columns: Names = None,
    format: str | None = None,
    group_by_file: bool = False,
    distance: bool = False,
    metric: str | None = None,
    drop_repeats: bool = False,
    max_faces: int | None = None,
    seed: int = 0,
) -> Reading:
    """`inputs` are the verb's positional arguments, each one source or a list of them."""
    if metric is not None and metric not in METRICS:
        raise InputError(f"there is no metric {metric!r}", f"Choose from: {', '.join(METRICS)}.")
    options = ReadOptions(
        faces=faces,
        pairs=pairs if several(pairs) else None,
        people=people,
        templates=templates,
        genuine=genuine,
        impostor=impostor,
        group=names(group),
        score=names(score),
        columns=tuple(part.strip() for name in names(columns) for part in name.split(",")),
        format=format.lower() if format else None,
        group_by_file=group_by_file,
    )
    reading = read_inputs([source for given in inputs for source in several(given)], options)
    embedded = isinstance(reading.parts[0], EmbeddedFaces)
    if embedded and distance and metric in (None, "cosine"):
        raise InputError(
            "--distance is for tables of scores",
            "To score embeddings by distance, give --metric euclidean or --metric sqeuclidean.",
        )
    if not embedded and not distance and metric not in (None, "cosine"):
        raise InputError(
            "--metric is for embeddings", "If the table's scores are distances, give --distance."
        )
    return check_reading(
        reading, distance=distance, drop_repeats=drop_repeats, max_faces=max_faces, seed=seed
    )
