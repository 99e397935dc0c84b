"""Reads pairs that name no faces: rows 2k and 2k + 1 of the embeddings are pair k, as in InsightFace."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evenface.core.arrays import Floats
from evenface.core.data import Faces, Labels
from evenface.core.errors import InputError
from evenface.core.estimates import Finding
from evenface.options.inputs import InputOptions
from evenface.options.types import Source
from evenface.read.codes import relabel
from evenface.read.embeddings.faces import naming_columns
from evenface.read.pairs.lists import PairFile
from evenface.read.table import Stream


def is_nameless(inputs: Sequence[Source], lists: Sequence[PairFile], options: InputOptions) -> bool:
    """Tells whether the pairs are interleaved, and no table says anything of their faces."""
    if all(listed.interleaved is None for listed in lists):
        return False
    if len(lists) > 1 or options.templates is not None:
        raise InputError(
            "a list of labels alone is for all the embeddings' rows, two by two",
            "Give one such list and no --templates, or write 'face1 face2 label' on each line.",
            code="conflicting-options",
        )
    first = inputs[0]
    if options.faces is not None or (isinstance(first, Stream) and _describes_faces(first, options)):
        return False
    chooses = options.where or options.max_faces
    if options.described() or chooses or options.person_from or options.people is not None:
        raise InputError(
            "these pairs name no faces, people or groups",
            "Add --faces TABLE, with a row for each embedding.",
            code="no-faces",
        )
    return True


def _describes_faces(table: Stream, options: InputOptions) -> bool:
    return table.headed and any(naming_columns(table.head, options))


def check_count(lists: Sequence[PairFile], embeddings: int, file: str) -> None:
    """Refuses a bare list of labels that does not have one for every two embeddings."""
    for listed in lists:
        if listed.interleaved is not None and 2 * listed.interleaved != embeddings:
            raise listed.origin.error(
                f"it has {listed.interleaved:,} labels and names no faces, but {file} has {embeddings:,} "
                "embeddings",
                "Give two rows for each label, so that rows 2k and 2k + 1 are pair k; or write "
                "'face1 face2 label' on each line.",
                code="row-count",
            )


def nameless_faces(vectors: Floats, listed: PairFile) -> Faces:
    """Names each face after the first row that has its vector, since a photo recurs in many pairs."""
    first_row: dict[bytes, int] = {}
    codes = [
        row if np.isnan(vector[0]) else first_row.setdefault(hashlib.sha256(vector.tobytes()).digest(), row)
        for row, vector in enumerate(vectors)
    ]
    photos, codes_of_photos = np.unique(codes, return_inverse=True)
    face = relabel(codes_of_photos, [f"row {row + 1}" for row in photos])
    return Faces(person=linked_people(face, listed, []), face=face)


def linked_people(face: Labels, listed: PairFile, findings: list[Finding]) -> Labels:
    """Takes rows for one person if genuine pairs link them, or if they have one face."""
    from evenface.read.embeddings.linked import people_from_pairs  # SciPy is slow to import

    assert listed.placed is not None
    photos = Labels(np.arange(len(face.names), dtype=np.int32), face.names)
    of_photos = replace(listed, placed=face.codes[listed.placed])
    return people_from_pairs(photos, [of_photos], findings).take(face.codes)
