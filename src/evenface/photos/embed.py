"""`embed`: lists the photos, then detects, aligns and encodes each face, and measures its tone and quality.

The core install imports this file for `EmbedResult`, so what needs the extra `photos` is imported late.
"""

import hashlib
import io
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
import polars as pl

from evenface.core.arrays import Floats
from evenface.core.estimates import Finding
from evenface.core.extras import require_extra
from evenface.core.outputs import Outputs
from evenface.core.paths import paths_in
from evenface.core.provenance import Provenance, provenance
from evenface.core.words import plural
from evenface.findings.notes import input_file
from evenface.findings.photos import SUBJECT_RULE
from evenface.options.photos import EmbedOptions
from evenface.options.types import PathLike
from evenface.photos.result import ModelFile, Status
from evenface.render.result import Result, csv_text

if TYPE_CHECKING:
    from evenface.photos.batches import Journal
    from evenface.photos.layouts import Listing
    from evenface.photos.pipeline import PhotoPipeline

_PACKAGES = ("numpy", "onnxruntime", "pillow")  # whose versions can change a vector


@dataclass(frozen=True, kw_only=True, repr=False)
class EmbedResult(Result):
    """What `embed` returns. It stands for its folder in `enroll`, `verify`, `identify` and `dataset_propose`.

    Attributes
    ----------
    photos
        The number of photos.
    people
        The number of people.
    dimension
        The length of the vectors.
    statuses
        The number of photos of each status.
    encoder
        Names the weights, pre-processing, flip and views. Vectors compare only if it is equal, or for a
        callable equal but for rounding.
    detector
        The detector's name.
    flip
        Whether each face was averaged with its mirror image.
    views
        The number of views of each face that were added up.
    models
        The model files, with their hashes.

    Examples
    --------
    >>> result = evenface.embed("photos", out="embedded")  # a folder of your own
    >>> checked = evenface.check(result.vectors, faces=result.faces)
    """

    _PRODUCTS = ("embeddings.npy", "faces.csv", "pairs.csv", "masks.png")
    _PRIVATE = True

    format: Literal["evenface.embed"] = "evenface.embed"
    version: Literal[1] = 1
    photos: int
    people: int
    dimension: int
    statuses: dict[str, int]
    encoder: str
    detector: str
    flip: bool
    views: int = 1
    models: tuple[ModelFile, ...]
    findings: tuple[Finding, ...]
    provenance: Provenance
    _vectors: Floats | None = field(default=None, compare=False)
    _faces: pl.DataFrame | None = field(default=None, compare=False)
    _pairs: pl.DataFrame | None = field(default=None, compare=False)  # only a pack has them
    _masks: bytes | None = field(default=None, compare=False)
    _root: Path | None = field(default=None, compare=False)

    @property
    def vectors(self) -> Floats:
        """A unit float32 row for each photo; all NaN where there is no face."""
        return self._product(self._vectors, "embeddings.npy")

    @property
    def faces(self) -> pl.DataFrame:
        """The rows of faces.csv."""
        return self._product(self._faces, "faces.csv")

    @property
    def root(self) -> Path | None:
        """The folder that `face` is relative to. None for arrays, a pack, or a result that was loaded."""
        return self._root

    def tables(self) -> dict[str, pl.DataFrame]:
        """The faces, and a pack's pairs. A result that was loaded has only the counts by status."""
        if self._faces is None:
            counts = {"status": list(self.statuses), "photos": list(self.statuses.values())}
            return {"statuses": pl.DataFrame(counts)}
        if self._pairs is None:
            return {"faces": self._faces}
        return {"faces": self._faces, "pairs": self._pairs}

    def summary(self) -> str:
        embedded = self.statuses["ok"] + self.statuses["several faces"]
        counts = ", ".join(f"{count:,} {status}" for status, count in self.statuses.items() if count)
        people = plural(self.people, "person", "people")
        return (
            f"Embedded {embedded:,} of {self.photos:,} photos of {people} in {self.dimension} dimensions.\n"
            f"Statuses: {counts}."
        )

    @classmethod
    def _outputs(cls, folder: PathLike, inputs: Iterable[Path]) -> Outputs:
        """Guards only the inputs that are files, so that the results may lie in the folder of photos."""
        return super()._outputs(folder, (path for path in inputs if not path.is_dir()))

    def _files(self) -> dict[str, str | bytes]:
        files: dict[str, str | bytes] = {"embed.json": self.to_json() + "\n"}
        if self._vectors is None:
            return files
        vectors = io.BytesIO()
        np.save(vectors, self._vectors)
        files["embeddings.npy"] = vectors.getvalue()
        files |= {f"{name}.csv": csv_text(table) for name, table in self.tables().items()}
        if self._masks is not None:
            files["masks.png"] = self._masks
        return files


_OUTPUT_NAMES = ("embed.json", *EmbedResult._PRODUCTS)


def embed(options: EmbedOptions) -> EmbedResult:
    """Does the work of `evenface.embed`. With `out`, it keeps a journal there as it goes, and then saves."""
    require_extra("photos")
    from evenface.photos.batches import open_journal
    from evenface.photos.inputs import list_inputs
    from evenface.photos.networks import Preprocessing
    from evenface.photos.pipeline import open_pipeline

    preprocessing = Preprocessing.given_in(options)
    out = None if options.out is None else Path(options.out)
    listing = list_inputs(options, ignored=[out / name for name in _OUTPUT_NAMES] if out else [])
    if out is not None:
        _check_out(out, listing, options)
    # A pack, which alone comes with pairs, holds crops that are aligned already.
    detector = options.detector or ("yunet" if listing.pairs is None else "none")
    pipeline = open_pipeline(options, detector, preprocessing)
    if out is None:
        return _embedded(listing, pipeline, None, options)
    with open_journal(out, _resume_key(pipeline)) as journal:
        result = _embedded(listing, pipeline, journal, options)
        result.save(out)
    return result


def _guarded_inputs(listing: "Listing", options: EmbedOptions) -> tuple[Path, ...]:
    """Lists what saving must not replace: the options' files, and any photo named like an output."""
    listed = listing.photos if isinstance(listing.photos, list) else []  # not the images in a table
    files = (photo for photo in listed if isinstance(photo, Path))
    namesakes = [path for path in files if path.name.lower() in _OUTPUT_NAMES]
    return (*options.input_paths(), *paths_in(namesakes))


def _check_out(out: Path, listing: "Listing", options: EmbedOptions) -> None:
    """Refuses now, before the work, a folder that saving would refuse after it."""
    unwritten = []
    if listing.pairs is None:
        unwritten.append("pairs.csv")
    if not options.mask_preview:
        unwritten.append("masks.png")
    EmbedResult._outputs(out, _guarded_inputs(listing, options)).check(without=unwritten)


def _resume_key(pipeline: "PhotoPipeline") -> str:
    """Spells out all that a photo's outcome depends on, besides the photo."""
    from evenface.photos.rows import COLUMNS

    # A callable's identity allows for rounding. To resume, its name and every bit must be the same.
    own_code = pipeline.model_files()[-1] if pipeline.encoder_is_callable else None
    detector = [pipeline.detector_name, *(weights.sha256 for weights in pipeline.detector_weights)]
    versions = provenance((), {}, 0, {}, _PACKAGES).versions
    return repr((pipeline.identity, own_code, detector, versions, COLUMNS))


def _embedded(
    listing: "Listing", pipeline: "PhotoPipeline", journal: "Journal | None", options: EmbedOptions
) -> EmbedResult:
    """Runs every photo through the pipeline, and gathers the outcomes into a result."""
    from evenface.photos.batches import run_photos
    from evenface.photos.findings import model_findings, photo_findings, separation_findings
    from evenface.photos.preview import mask_preview
    from evenface.photos.rows import tabulate

    outcomes = run_photos(pipeline, listing.photos, journal)
    vectors, measured = tabulate(outcomes, len(listing.photos), pipeline.encoder.dimension)
    faces = listing.faces.hstack(measured)
    statuses = {status: int((faces["status"] == status).sum()) for status in get_args(Status)}
    return EmbedResult(
        photos=len(faces),
        people=faces["person"].n_unique(),
        dimension=pipeline.encoder.dimension,
        statuses=statuses,
        encoder=pipeline.identity,
        detector=pipeline.detector_name,
        flip=pipeline.flip,
        views=pipeline.views,
        models=pipeline.model_files(),
        findings=(
            *separation_findings(pipeline, vectors, faces["person"]),
            *model_findings(pipeline),
            *listing.findings,
            *photo_findings(faces, statuses),
        ),
        provenance=_provenance(listing, pipeline, options),
        _vectors=vectors,
        _faces=faces,
        _pairs=listing.pairs,
        _masks=mask_preview(listing.photos, measured) if options.mask_preview else None,
        _root=listing.root,
        _input_paths=_guarded_inputs(listing, options),
    )


def _provenance(listing: "Listing", pipeline: "PhotoPipeline", options: EmbedOptions) -> Provenance:
    """Records the run. The hash is of the list of photos, and not of their pixels."""
    from evenface.photos.skin import MASK_RULE

    digest = hashlib.sha256(listing.faces.write_csv().encode()).hexdigest()
    models = {"detector": pipeline.detector_name, "encoder": pipeline.encoder_weights.path.name}
    return provenance(
        inputs=[input_file("list of photos", "photos", digest, len(listing.faces), listing.note)],
        options=options.recorded() | models,
        seed=0,
        rules={"several faces": SUBJECT_RULE, "skin mask": MASK_RULE, "vectors": "normalised to length 1"},
        packages=_PACKAGES,
    )
