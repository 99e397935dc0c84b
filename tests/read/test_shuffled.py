"""Whatever carries the faces' names is joined by them, so shuffling it changes no count."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from safetensors.numpy import save_file
from scipy.io import savemat

import evenface
from evenface import InputError
from tests.read.samples import read, spelled

COUNT, THRESHOLD = 36, 0.4
_RNG = np.random.default_rng(0)
PERSON = np.repeat([f"p{number}" for number in range(12)], 3)
GENDER = np.where(np.arange(COUNT) < 18, "f", "m")
NAMES = np.array([f"{person}/{person}_{row}.jpg" for row, person in enumerate(PERSON)])
IDS = 1001 + 7 * np.arange(COUNT)
VECTORS = np.repeat(_RNG.normal(size=(12, 6)), 3, axis=0) + 0.9 * _RNG.normal(size=(COUNT, 6))
VECTORS /= np.linalg.norm(VECTORS, axis=1, keepdims=True)
SCORES = VECTORS @ VECTORS.T
FACES = pd.DataFrame({"face": NAMES, "person": PERSON, "gender": GENDER})
STEMS = np.array([name.partition("/")[2].removesuffix(".jpg") for name in NAMES])
EVERY_PAIR = ~np.tri(COUNT, dtype=bool)
IS_PROBE = np.arange(COUNT) % 3 > 0


def right(cells=EVERY_PAIR):
    """Counts each group's false matches and false non-matches among these cells of the matrix."""
    same, accepted = PERSON[:, None] == PERSON, SCORES >= THRESHOLD
    within = {name: cells & np.outer(name == GENDER, name == GENDER) for name in "fm"}
    return {
        name: ((at & accepted & ~same).sum(), (at & ~accepted & same).sum()) for name, at in within.items()
    }


def counts(system):
    return {
        name: (each.fmr.errors, each.fnmr.errors) for name, each in system.operating_points[0].groups.items()
    }


def audit(*inputs, group="gender", **options):
    return evenface.audit(*inputs, group=group, threshold=THRESHOLD, **options)


def shuffles(seed, count=3):
    rng = np.random.default_rng(seed)
    return [rng.permutation(COUNT) for _ in range(count)]


def saved(path, write):
    write(path)
    return path


def pickled(folder, value):
    return saved(folder / "stored.pkl", lambda path: path.write_bytes(pickle.dumps(value)))


def files(folder, names, vectors):
    for name, vector in zip(names, vectors, strict=True):
        (folder / "features" / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(folder / "features" / f"{name}.npy", vector)
    return folder / "features"


def keyed(at, vectors=VECTORS):
    return dict(zip(NAMES[at].tolist(), vectors[at], strict=True))


def wide(at, names=NAMES):
    return pd.DataFrame(VECTORS[at], index=names[at])


def listed(column, names):
    return pl.DataFrame({column: names, "embedding": VECTORS.tolist()})


def parquet_shards(folder, at):
    for number, part in enumerate(np.split(at, 2)):
        listed("face", NAMES)[part].write_parquet(folder / f"part-{number}.parquet")
    return folder


def from_embed(folder, at):
    (folder / "embed.json").write_text("{}")
    FACES.iloc[at].to_csv(folder / "faces.csv", index=False)
    return saved(folder / "embeddings.npy", lambda path: np.save(path, VECTORS[at]))


# Each writes the vectors of the rows `at` into a folder, under the faces' names.
NAMED_VECTORS = {
    "files of (d,)": lambda to, at: files(to, STEMS[at], VECTORS[at]),
    "files of (1, d), with the extension": lambda to, at: files(to, STEMS[at] + ".jpg", VECTORS[at, None]),
    "files in folders": lambda to, at: files(to, NAMES[at], VECTORS[at]),
    "files in capitals": lambda to, at: files(to, np.char.upper(NAMES[at]), VECTORS[at]),
    "a pattern of files": lambda to, at: files(to, NAMES[at], VECTORS[at]) / "*" / "*.npy",
    "embed's folder": from_embed,
    "shards with names": parquet_shards,
    "dict": lambda to, at: keyed(at),
    "dict of (1, d)": lambda to, at: keyed(at, VECTORS[:, None]),
    "dict of lists": lambda to, at: {name: list(each) for name, each in keyed(at).items()},
    "pickled dict": lambda to, at: pickled(to, keyed(at)),
    "pickled dict of stems": lambda to, at: pickled(to, dict(zip(STEMS[at], VECTORS[at], strict=True))),
    "pickled lists": lambda to, at: pickled(to, {"names": list(STEMS[at]), "encodings": VECTORS[at]}),
    "pickled frame": lambda to, at: pickled(to, wide(at)),
    "JSON by name": lambda to, at: saved(
        to / "v.json", lambda path: path.write_text(json.dumps(keyed(at), default=list))
    ),
    "npz by name": lambda to, at: saved(to / "v.npz", lambda path: np.savez(path, **keyed(at))),
    "npz with a list": lambda to, at: saved(
        to / "v.npz", lambda path: np.savez(path, features=VECTORS[at], paths=NAMES[at])
    ),
    "safetensors by name": lambda to, at: saved(
        to / "v.safetensors", lambda path: save_file(keyed(at), path)
    ),
    "mat": lambda to, at: saved(
        to / "v.mat", lambda path: savemat(path, {"X": VECTORS[at], "files": NAMES[at]})
    ),
    "frame": lambda to, at: wide(at),
    "series": lambda to, at: pd.Series(keyed(at)),
    "CSV with an index": lambda to, at: saved(to / "v.csv", wide(at).to_csv),
    "CSV without a header": lambda to, at: saved(
        to / "v.csv", lambda path: wide(at).to_csv(path, header=False)
    ),
    "Parquet with an index": lambda to, at: saved(to / "v.parquet", wide(at).rename(columns=str).to_parquet),
    "column id": lambda to, at: listed("id", STEMS)[at],
    "other slashes": lambda to, at: listed("path", ["C:\\" + name.replace("/", "\\") for name in NAMES])[at],
}


@pytest.mark.parametrize("seed, kind", list(enumerate(NAMED_VECTORS)))
def test_named_vectors(tmp_path, seed, kind):
    ours, theirs, _ = shuffles(seed)
    part = read(NAMED_VECTORS[kind](tmp_path, ours), faces=FACES.iloc[theirs]).parts[0]
    assert spelled(part.faces.face) == NAMES[theirs].tolist()
    np.testing.assert_allclose(part.systems[0].vectors, VECTORS[theirs], atol=1e-6)


@pytest.mark.parametrize("kind", ["files in folders", "dict", "npz by name", "frame", "series"])
def test_names_alone_can_say_who_is_who(tmp_path, kind):
    source, people = NAMED_VECTORS[kind](tmp_path, shuffles(0)[0]), FACES[["person", "gender"]]
    assert counts(audit(source, person_from="^(.*)/", people=people).systems[0]) == right()


@pytest.mark.slow
@pytest.mark.parametrize(
    "vectors, faces, options",
    [
        (listed("id", IDS), FACES.assign(face=IDS), {}),
        (listed("id", IDS), FACES.assign(id=IDS), {}),
        (listed("nr", IDS), FACES.drop(columns="face").assign(nr=IDS), {"map": "face=nr"}),
        (listed("id", IDS), FACES.assign(face=[f"{each:06}.jpg" for each in IDS]), {}),
        (listed("shot", IDS), FACES.drop(columns="face").assign(shot=IDS), {}),
        (listed("id", NAMES), FACES.rename(columns={"face": "shot"}), {}),
        (listed("id", NAMES), FACES.set_index("face").rename_axis(None), {}),
        (
            listed("face", [f"{person}/{row % 3}" for row, person in enumerate(PERSON)]),
            FACES.assign(face=[f"{row % 3}.jpg" for row in range(COUNT)]),
            {},
        ),
    ],
)
def test_the_column_that_has_the_names_is_found(vectors, faces, options):
    ours, theirs, _ = shuffles(1)
    assert counts(audit(vectors[ours], faces=faces.iloc[theirs], **options).systems[0]) == right()


def square(down, across, names=NAMES):
    return pd.DataFrame(SCORES[np.ix_(down, across)], index=names[down], columns=names[across])


def named_last(frame):
    return pl.from_pandas(
        frame.rename(columns=str).assign(probe=frame.index.to_numpy()).reset_index(drop=True)
    )


NAMED_MATRICES = {
    "pandas": lambda to, frame: frame,
    "pandas, a named index": lambda to, frame: frame.rename_axis("face"),
    "Polars, names last": lambda to, frame: named_last(frame),
    "CSV": lambda to, frame: saved(to / "m.csv", frame.to_csv),
    "CSV, names last": lambda to, frame: saved(to / "m.csv", named_last(frame).write_csv),
    "CSV with a corner": lambda to, frame: saved(to / "m.csv", frame.rename_axis("face").to_csv),
    "Parquet": lambda to, frame: saved(to / "m.parquet", frame.rename(columns=str).to_parquet),
    "Arrow": lambda to, frame: saved(to / "m.arrow", frame.rename(columns=str).reset_index().to_feather),
    "Excel": lambda to, frame: saved(to / "m.xlsx", frame.to_excel),
    "pickle": pickled,
    "npz": lambda to, frame: saved(
        to / "m.npz", lambda path: np.savez(path, s=frame, rows=list(frame.index), cols=list(frame))
    ),
    "mat": lambda to, frame: saved(
        to / "m.mat",
        lambda path: savemat(path, {"s": frame.values, "probes": list(frame.index), "gallery": list(frame)}),
    ),
}


def pairs_of(matrix, faces):
    """Reads a matrix as the score of each pair of people and groups, in the order in which it is read."""
    part = read(matrix, faces=faces, format="matrix", group="gender").parts[0]
    return spelled(part.pairs.person), spelled(part.pairs.group), part.systems[0].values.round(9).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("names", [NAMES, IDS], ids=["paths", "numbers"])
@pytest.mark.parametrize("seed, kind", list(enumerate(NAMED_MATRICES)))
def test_a_named_matrix(tmp_path, seed, kind, names):
    down, across, theirs = shuffles(seed)
    faces = FACES.assign(face=names).iloc[theirs]
    matrix = NAMED_MATRICES[kind](tmp_path, square(down, across, names))
    assert pairs_of(matrix, faces) == pairs_of(SCORES[np.ix_(theirs, theirs)], faces)

    probes, references = down[IS_PROBE[down]], across[~IS_PROBE[across]]
    matrix = NAMED_MATRICES[kind](tmp_path, square(probes, references, names))
    result = audit(matrix, faces=faces, format="matrix")
    assert counts(result.systems[0]) == right(np.outer(IS_PROBE, ~IS_PROBE))


@pytest.mark.slow
def test_a_square_that_names_one_side_or_none(tmp_path):
    at, theirs, _ = shuffles(2)
    frame, faces = square(at, at), FACES.iloc[theirs]
    frame.to_csv(tmp_path / "rows.csv", header=False)
    frame.to_csv(tmp_path / "r.txt", sep=" ", index_label=False)
    np.savez(tmp_path / "m.npz", scores=frame, names=NAMES[at])
    for matrix in (pl.from_pandas(frame), tmp_path / "rows.csv", tmp_path / "r.txt", tmp_path / "m.npz"):
        assert counts(audit(matrix, faces=faces, format="matrix").systems[0]) == right()
    savemat(tmp_path / "m.mat", {"scores": SCORES})
    pd.DataFrame(SCORES).to_csv(tmp_path / "m.csv")
    for matrix in (pickled(tmp_path, SCORES), tmp_path / "m.mat", tmp_path / "m.csv", pl.DataFrame(SCORES)):
        assert counts(audit(matrix, faces=FACES, format="matrix").systems[0]) == right()


def celeba(path, at, male):
    rows = [f"{NAMES[row]} {male[row]:2}  1" for row in at]
    path.write_text("\n".join([str(len(at) + 1), "Male Young ", *rows, "other.jpg -1 -1", ""]))
    return path


@pytest.mark.slow
def test_attributes_by_photo(tmp_path):
    at, theirs, _ = shuffles(3)
    male = np.where(GENDER == "m", 1, -1)
    male[0] = 1  # one person's photos disagree
    expected = audit(VECTORS, faces=FACES.assign(Male=male), group="Male")
    table = FACES.assign(Male=male).iloc[at]
    one, other = np.nonzero(EVERY_PAIR)
    pairs = {"face1": NAMES[one], "face2": NAMES[other], "score": SCORES[one, other]}
    of_pairs = audit(pairs | {"Male1": male[one], "Male2": male[other]}, person_from="^(.*)/", group="Male")
    for people in (
        celeba(tmp_path / "attributes.txt", at, male),
        table[["face", "person", "Male"]],
        table.assign(image_id=STEMS[at])[["Male", "image_id"]],
        table.set_index("face").rename_axis(None)[["Male"]],
    ):
        given = {"people": people, "group": "Male"}
        result = audit(VECTORS[theirs], faces=FACES.iloc[theirs], **given)
        assert counts(result.systems[0]) == counts(expected.systems[0])
        assert [each.code for each in result.findings] == [each.code for each in expected.findings]
        assert len(read(VECTORS, faces=FACES, people=people, where="Male=1").parts[0].faces) == 19
        assert counts(audit(pairs, person_from="^(.*)/", **given).systems[0]) == counts(of_pairs.systems[0])


@pytest.mark.slow
def test_several_systems_and_a_baseline():
    one, other, theirs = shuffles(4)
    own = pl.from_pandas(FACES).hstack(listed("face", NAMES)[["embedding"]])
    for inputs, options in (
        ((keyed(one), wide(other)), {"faces": FACES.iloc[theirs]}),
        ((own[one], own[other]), {}),
        ((square(one, other), square(other, one)), {"faces": FACES.iloc[theirs], "format": "matrix"}),
    ):
        assert len(read(*inputs, **options).parts) == 1  # so they are compared pair by pair
        result = audit(*inputs, **options)
        assert [counts(system) for system in result.systems] == [right()] * 2
        result = audit(inputs[0], baseline=audit(inputs[1], **options), **options)
        assert counts(result.systems[0]) == right()


@pytest.mark.parametrize("faces", [FACES, None])
def test_templates(faces):
    templates = pl.DataFrame({"image": NAMES, "template": np.arange(COUNT) // 3, "media": IDS})
    pairs = pl.DataFrame({"face1": [0, 1, 2], "face2": [1, 2, 3], "label": [int(faces is None), 0, 0]})
    expected, got = (
        read(vectors, faces=faces, templates=templates, pairs=pairs).parts[0].systems[0].vectors
        for vectors in (VECTORS, keyed(shuffles(5)[0]))
    )
    np.testing.assert_allclose(got, expected, atol=1e-6)


@pytest.mark.slow
def test_other_commands(tmp_path, cli):
    from evenface.dataset.proposing.inputs import read_embedded
    from evenface.mitigate.also import read_also

    at, theirs, _ = shuffles(6)
    features, faces = files(tmp_path, NAMES, VECTORS), FACES.iloc[theirs]
    faces.to_csv(tmp_path / "faces.csv")
    np.testing.assert_allclose(read_embedded(features, faces, "", None).unit, VECTORS[theirs], atol=1e-6)
    main = read(-VECTORS, faces=FACES.assign(person=np.char.upper(PERSON)), group="gender").parts[0]
    np.testing.assert_allclose(read_also(keyed(at), faces, main, None).vectors, VECTORS[theirs], atol=1e-6)

    cli("enroll", "gallery", "features", "--faces", "faces.csv", "--threshold", 0.99, cwd=tmp_path)
    (decision,) = evenface.verify(tmp_path / "gallery", VECTORS[5], person=PERSON[5]).decisions
    assert decision.score == pytest.approx(SCORES[5, 3:6].mean(), abs=1e-6)

    fitted = evenface.fit(keyed(at), faces=faces, group="gender", method="leace")
    for source in (features, keyed(at), listed("id", IDS)):
        with pytest.raises(InputError) as caught:
            evenface.apply(fitted, source, out=tmp_path / "mapped.npy")
        assert caught.value.code == "no-faces"
    mapped = evenface.apply(fitted, features, faces=faces)
    np.testing.assert_allclose(mapped.vectors, evenface.apply(fitted, VECTORS[theirs]).vectors, atol=1e-6)


def test_a_cluster_does_not_reopen_a_file_that_is_in_another_order(tmp_path):
    from evenface.auditing.execution import _stored
    from evenface.options.auditing import AuditOptions

    for at, reopened in ((np.arange(COUNT), 1), (shuffles(7)[0], 0)):
        path = saved(tmp_path / "v.csv", wide(at).to_csv)
        reading = read(path, faces=FACES)
        assert len(_stored(AuditOptions(inputs=(path,)), reading, reading.parts[0])) == reopened


EVERY = np.arange(COUNT)
RENAMED = np.array(["stranger.jpg", *NAMES[1:]])
TWICE = np.array([NAMES[1], *NAMES[1:]])


@pytest.mark.slow
@pytest.mark.parametrize("as_matrix", [False, True])
@pytest.mark.parametrize(
    "at, names, faces, code, named",
    [
        (EVERY[1:], NAMES, FACES, "missing-face", NAMES[0]),
        (EVERY, NAMES, FACES[1:], "unknown-face", NAMES[0]),
        (EVERY, RENAMED, FACES, "unknown-face", "stranger.jpg"),
        (EVERY, np.char.add("x", STEMS), FACES, "unknown-face", "xp0_0"),
        (EVERY, TWICE, FACES, "bad-face-name", NAMES[1]),
        (EVERY, STEMS, FACES.assign(face=["a/p0_1.jpg", *NAMES[1:]]), "unknown-face", STEMS[0]),
        (EVERY[1:], STEMS, FACES.assign(face=["a/p0_1.jpg", *NAMES[1:]]), "ambiguous-face", STEMS[1]),
    ],
)
def test_names_that_do_not_match_are_refused_and_listed(at, names, faces, code, named, as_matrix):
    source, layout = (square(at, at, names), "matrix") if as_matrix else (wide(at, names), None)
    with pytest.raises(InputError) as caught:
        read(source, faces=faces, format=layout)
    assert (caught.value.code, caught.value.fields["faces"][0]) == (code, named)


def test_other_refusals_and_their_remedies(tmp_path):
    def code(source, **options):
        with pytest.raises(InputError) as caught:
            read(source, **options)
        return caught.value.code

    assert code(files(tmp_path, NAMES, VECTORS), faces=FACES[["person"]]) == "no-face-names"
    assert (
        code(
            VECTORS,
            faces=FACES,
            people=FACES[["face", "gender"]][1:].rename(columns={"gender": "g"}),
            group="g",
        )
        == "unknown-face"
    )
    assert code(pl.from_pandas(square(EVERY[:8], EVERY[8:])), faces=FACES, format="matrix") == "no-face-names"
    assert (
        code(saved(tmp_path / "one.csv", FACES[["face"]].to_csv), faces=FACES, format="matrix")
        == "not-a-matrix"
    )
    assert code(pl.DataFrame({"score": SCORES[0]}), faces=FACES, format="matrix") == "unknown-face"

    down, across, _ = shuffles(9)
    assert code(square(down, across), faces=FACES) == "scores-or-embeddings"
    np.savez(tmp_path / "v.npz", embeddings=VECTORS[down], labels=PERSON[down])
    assert code(tmp_path / "v.npz", faces=FACES) == "other-order"

    numbered = FACES.assign(face=EVERY).iloc[shuffles(8)[0]]
    for values, layout in ((VECTORS, None), (SCORES, "matrix")):
        frame, path = pd.DataFrame(values), tmp_path / "numbered.csv"
        assert code(saved(path, frame.to_csv), faces=numbered, format=layout) == "numbers-or-names"
        frame.rename_axis("face").to_csv(path)
        assert counts(audit(path, faces=numbered, format=layout).systems[0]) == right()

    without_one = audit(keyed(EVERY[1:]) | {NAMES[0]: np.full(6, np.nan)}, faces=FACES)
    assert without_one.systems[0].operating_points[0].overall.fmr.errors
