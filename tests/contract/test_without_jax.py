"""A Python that has every installed package but JAX's and pillow-heif: neither modules nor metadata."""

import json
import os
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import numpy as np
import pillow_heif
import polars as pl
import pytest
from packaging.requirements import Requirement
from PIL import Image

import evenface
from evenface.leakage.attackers import ATTACKERS, PAPER

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
ABSENT = ("jax", "optax", "pillow_heif", "_pillow_heif")
NUMPY_METHODS = ["transport", "leace", "hubness", "group-threshold", "faircal", "fsn", "cohort"]
INPUT = "x.npy --faces faces.csv"
COMMANDS = {
    "audit": f"audit {INPUT} --fmr 0.1 -o audit",
    "check": f"check {INPUT}",
    **{name: f"fit {INPUT} --method {name} --fmr 0.1 -o {name}.safetensors" for name in NUMPY_METHODS},
    "apply": "apply transport.safetensors x.npy -o z.npy",
    "export": "export transport.safetensors -o fix.onnx",
    "probe": f"probe {INPUT} -o probe",
    "compare": f"compare {INPUT} --fmr 0.1",
    "adversarial": f"fit {INPUT} --method adversarial -o adversarial.safetensors",
    "compare adversarial": f"compare {INPUT} --fmr 0.1 --method adversarial",
    "gpu": f"audit {INPUT} --device gpu",
}
RUN = """
import contextlib, importlib.metadata, importlib.util, io, json, sys
from evenface.cli.app import main
assert not importlib.util.find_spec("jax") and not list(importlib.metadata.distributions(name="jax"))
done = {}
for name, command in json.loads(sys.argv[1]).items():
    sys.argv[1:], code = [*command.split(), "--json"], 0
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        try:
            main()
        except SystemExit as exit:
            code = exit.code or 0
    done[name] = code, out.getvalue(), err.getvalue()
print(json.dumps(done))
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Simulated: 80 people in two groups that the vectors show plainly."""
    folder, rng, person = tmp_path_factory.mktemp("work"), np.random.default_rng(0), np.arange(320) // 4
    centres = rng.normal(size=(80, 16)) + 4 * np.eye(16)[np.arange(80) % 2]
    np.save(folder / "x.npy", centres[person] + 0.5 * rng.normal(size=(320, 16)))
    pl.DataFrame({"person": person, "group": np.array(["a", "b"])[person % 2]}).write_csv(
        folder / "faces.csv"
    )
    return folder


@pytest.fixture(scope="module")
def python(tmp_path_factory, folder):
    packages = tmp_path_factory.mktemp("packages")
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not entry.name.startswith(ABSENT):
            (packages / entry.name).symlink_to(entry)
    env = os.environ | {
        "PYTHONPATH": os.pathsep.join([str(Path(evenface.__file__).parents[1]), str(packages)])
    }

    def run(code, *arguments):
        command = [sys.executable, "-S", "-c", code, *arguments]
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture(scope="module")
def done(python):
    return python(RUN, json.dumps(COMMANDS))


def result_of(done, name):
    code, out, err = done[name]
    assert code == 0, err
    return json.loads(out)


def test_what_needs_no_training_gives_the_same_answers(done, folder):
    for name in ("check", *NUMPY_METHODS, "apply", "export"):
        assert "jax" not in result_of(done, name).get("provenance", {}).get("versions", {})
    given = {"faces": folder / "faces.csv", "fmr": 0.1}
    assert (
        result_of(done, "audit")["systems"] == evenface.audit(folder / "x.npy", **given).to_dict()["systems"]
    )
    expected = evenface.apply(evenface.fit(folder / "x.npy", **given), folder / "x.npy").vectors
    np.testing.assert_allclose(np.load(folder / "z.npy"), expected, atol=1e-5)


def test_probe_and_compare_say_what_they_left_out(done, folder):
    probed, compared = result_of(done, "probe"), result_of(done, "compare")
    exposure = probed["attributes"]["group"]
    assert {attack["attacker"] for attack in exposure["leak"]["attacks"]} == set(ATTACKERS) - {"mlp", PAPER}
    assert exposure["leak"]["above_chance"] and exposure["confusion"]["attacker"] == "linear"
    (page,) = (path.read_text() for path in (folder / "probe").glob("*.html"))
    assert "The linear attacker" in page and "leak may be understated" in page
    assert {method["name"] for method in compared["methods"][1:]} == set(NUMPY_METHODS)
    for result, code in ((probed, "attackers-left-out"), (compared, "method-not-tried")):
        assert code in {each["code"] for each in result["findings"] if each["severity"] == "warning"}


@pytest.mark.parametrize("name", ["adversarial", "compare adversarial", "gpu"])
def test_what_needs_jax_is_refused_clearly(done, name):
    code, out, err = done[name]
    assert code == 2 and "needs JAX" in " ".join((out + err).split())


def test_every_photo_but_heic_is_read_without_pillow_heif(python, folder):
    image = Image.new("RGB", (64, 64), "red")
    names = ["a.jpg", "a.png", "a.webp", "a.avif", "a.tif", "a.bmp"]
    for name in names:
        image.save(folder / name)
    pillow_heif.from_pillow(image).save(folder / "a.heic")
    code = """
import json, pathlib, sys
from evenface.core.extras import require_extra
from evenface.photos.images import UnusablePhoto, read_picture
require_extra("dataset")
def read(name):
    try:
        return read_picture(pathlib.Path(name)).pixels.shape
    except UnusablePhoto as error:
        return str(error)
print(json.dumps([read(name) for name in sys.argv[1:]]))
"""
    *shapes, heic = python(code, *names, "a.heic")
    assert shapes == [[64, 64, 3]] * len(names) and "pillow-heif" in heic


@pytest.mark.parametrize(
    ("system", "machine", "has_wheel"),
    [
        ("linux", "x86_64", True),
        ("linux", "aarch64", True),
        ("darwin", "arm64", True),
        ("win32", "AMD64", True),
        ("darwin", "x86_64", False),
        ("win32", "ARM64", False),
        ("linux", "ppc64le", False),
        ("freebsd14", "amd64", False),
    ],
)
def test_jax_is_a_default_dependency_wherever_it_has_a_wheel(system, machine, has_wheel):
    listed = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    platform = {"sys_platform": system, "platform_machine": machine}
    names = {each.name for each in listed if each.marker is None or each.marker.evaluate(platform)}
    assert ("jax" in names, "optax" in names) == (has_wheel, has_wheel)
