"""Large simulated inputs for the speed benchmark."""

from pathlib import Path

import numpy as np
import polars as pl

GROUPS = [ethnicity + gender for ethnicity in "ABIW" for gender in "FM"]
BFW_PAIRS, BFW_GENUINE = 921_379, 240_000


def pair_table(path: Path, times: int) -> None:
    """BFW's layout and shape, once for each of `times`: 800 more people, 25 photos each, in five folds."""
    with path.open("wb") as file:
        for part in range(times):
            _pairs(np.random.default_rng(part), 800 * part).write_csv(file, include_header=not part)


def _pairs(rng: np.random.Generator, offset: int) -> pl.DataFrame:
    first, second = np.triu_indices(25, 1)
    drawn = BFW_PAIRS - BFW_GENUINE
    a = rng.integers(800, size=drawn)
    group = np.where(rng.random(drawn) < 0.41, a // 100, (a // 100 + rng.integers(1, 8, drawn)) % 8)
    b = group * 100 + a % 100 // 20 * 20 + (a + rng.integers(1, 20, drawn)) % 20
    person = [np.append(np.repeat(np.arange(800), 300), side) for side in (a, b)]
    photo = [np.append(np.tile(side, 800), rng.integers(25, size=drawn)) for side in (first, second)]
    genuine, own = person[0] == person[1], rng.standard_normal(800)
    alike = (person[0] // 100 == person[1] // 100) * (0.15 + 0.01 * (person[0] // 100))
    mean = np.where(
        genuine, 0.7 + 0.07 * own[person[0]], 0.15 + alike + 0.02 * (own[person[0]] + own[person[1]])
    )
    columns: dict[str, object] = {"fold": person[0] % 100 // 20 + 1}
    names = [pl.Series(GROUPS)[side // 100] for side in person]
    folders = ["simulated_" + name for name in names]
    for side in (0, 1):
        ids, numbers = pl.Series(person[side] + offset).cast(str), pl.Series(photo[side]).cast(str)
        columns[f"p{side + 1}"] = (
            folders[side] + "/n" + ids.str.zfill(6) + "/" + numbers.str.zfill(4) + "_01.jpg"
        )
    columns |= {"label": genuine.astype(int), "id1": person[0] + offset, "id2": person[1] + offset}
    columns |= {"att1": folders[0], "att2": folders[1]}
    for system, noise in (("vgg16", 0.16), ("resnet50", 0.12), ("senet50", 0.11)):
        columns[system] = (
            (mean + noise * rng.standard_normal(BFW_PAIRS)).astype(np.float32).astype(np.float64)
        )
    for stem, start, length in (("a", 0, 2), ("g", 1, 1), ("e", 0, 1)):
        columns |= {f"{stem}{side + 1}": names[side].str.slice(start, length) for side in (0, 1)}
    return pl.DataFrame(columns)


def embeddings(path: Path, faces: int, photos: int = 25) -> None:
    """512-d unit vectors of eight equal groups, with the faces table beside them."""
    rng = np.random.default_rng(0)
    person = np.arange(faces) // photos
    group = person % 8
    scale = (1 + np.arange(512, dtype=np.float32) / 40) ** -1
    centres = rng.standard_normal((person[-1] + 1, 512), np.float32)[person]
    centres += (
        rng.standard_normal((8, 512), np.float32) * np.linspace(0.3, 0.5, 8, dtype=np.float32)[:, None]
    )[group]
    quality = rng.lognormal(0, 0.3, (faces, 1)).astype(np.float32)
    vectors = (centres + quality * rng.standard_normal((faces, 512), np.float32)) * scale
    np.save(path, vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    pl.DataFrame({"person": person, "group": pl.Series(GROUPS)[group]}).write_csv(path.with_suffix(".csv"))


def regrouped(path: Path, faces: int, groups: int, photos: int) -> None:
    """Another faces table for `embeddings`, with the same people dealt into this many groups."""
    table = pl.DataFrame({"person": np.arange(faces) // photos})
    table.with_columns(group=pl.format("g{}", pl.col("person") % groups)).write_csv(path)
