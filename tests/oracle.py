"""The definitions, written out by brute force with nothing in common with the product."""

import numpy as np
import polars as pl


def threshold_for(target, genuine, impostor):
    candidates = sorted({*genuine, *impostor})
    allowed = [t for t in candidates if sum(s >= t for s in impostor) / len(impostor) <= target]
    return allowed[0] if allowed else float(np.nextafter(candidates[-1], np.inf))


def eer(genuine, impostor):
    genuine, impostor = np.sort(genuine), np.sort(impostor)
    thresholds = np.append(np.unique(np.concatenate([genuine, impostor])), np.inf)
    fmr = 1 - np.searchsorted(impostor, thresholds) / len(impostor)
    fnmr = np.searchsorted(genuine, thresholds) / len(genuine)
    after = int(np.argmax(fmr <= fnmr + 1e-15))
    return float(np.interp(0, (fnmr - fmr)[after - 1 : after + 1], fmr[after - 1 : after + 1]))


def population(seed, people=30, groups=3, dimension=12, most=5, kind="smooth"):
    """Simulated embeddings and faces, with unequal photos, blanks, a missing face and shuffled rows."""
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), rng.integers(1, most + 1, people))
    group = rng.integers(groups, size=people)[person]
    centres = (
        rng.standard_normal((people, dimension))[person]
        + 0.6 * rng.standard_normal((groups, dimension))[group]
    )
    vectors = centres + 0.7 * rng.standard_normal(centres.shape)
    if kind == "binary":
        vectors = np.sign(vectors)
    elif kind == "constant":
        vectors = np.ones_like(vectors) * vectors[0]
    names = np.array([f"g{code}" for code in group], object)
    names[person == 0] = None
    names[np.flatnonzero(person == person[-1])[0]] = "g0"  # perhaps a person in two groups
    vectors[rng.integers(len(vectors))] = np.nan
    order = rng.permutation(len(person))
    faces = pl.DataFrame(
        {"person": [f"p{code:03d}" for code in person[order]], "group": names[order].tolist()}
    )
    return vectors[order].astype(np.float32), faces


def all_pairs(vectors, faces, metric="cosine"):
    """The full matrix in float64, as a pair table."""
    x, (i, j) = vectors.astype(np.float64), np.triu_indices(len(vectors), 1)
    if metric == "cosine":
        squares = (x * x).sum(axis=1)
        score = (x[i] * x[j]).sum(axis=1) / np.sqrt(squares[i] * squares[j])
    else:
        score = ((x[i] - x[j]) ** 2).sum(axis=1) ** (0.5 if metric == "euclidean" else 1)
    columns = {
        f"{name}{side}": faces[name][rows] for name in ("person", "group") for side, rows in ((1, i), (2, j))
    }
    return pl.DataFrame({"score": score, **columns})
