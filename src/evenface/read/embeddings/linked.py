"""Finds the people that no table names, from a list of labelled pairs."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from evenface.core.arrays import Ints
from evenface.core.data import Faces, Labels
from evenface.core.estimates import Finding
from evenface.findings.reading import people_linked_by_genuine_pairs
from evenface.read.codes import relabel
from evenface.read.pairs.lists import PairFile
from evenface.read.pairs.matching import face_rows


def people_from_pairs(
    face: Labels, lists: Sequence[PairFile], findings: list[Finding], *, templates: bool = False
) -> Labels:
    """Takes faces for one person if genuine pairs link them, or if LFW's list gives them one name."""
    links, listed_rows = [], []
    for listed in lists:
        if listed.genuine is None:
            remedy = "Add them, or name the people in a column 'person' of --faces TABLE."
            raise listed.origin.error("it has no labels", remedy, code="no-labels")
        rows = face_rows(listed, Faces(person=face, face=face), findings)
        listed_rows.append(rows)
        links.append(_namesakes(listed, rows) if listed.numbered else rows[listed.genuine])
    linked = np.concatenate(links)
    first, second = linked[linked.min(axis=1) >= 0].T  # a photo that is missing links nothing
    graph = sparse.coo_array((np.ones(len(first)), (first, second)), shape=(len(face.codes),) * 2)
    count, component = connected_components(graph, directed=False)
    rows = np.concatenate(listed_rows)
    in_pairs = len(np.unique(component[rows[rows >= 0]]))
    findings.append(people_linked_by_genuine_pairs(people=in_pairs, templates=templates))
    return relabel(component, [f"person {number + 1}" for number in range(count)])


def _namesakes(listed: PairFile, rows: Ints) -> Ints:
    """Links each listed face to the first that has the same person's name."""
    owner = relabel(listed.face.codes, [name.rpartition("/")[0] for name in listed.face.names]).codes.ravel()
    owner, found = owner[rows.ravel() >= 0], rows[rows >= 0]
    _, first, which = np.unique(owner, return_index=True, return_inverse=True)
    return np.stack([found, found[first[which]]], axis=1)
