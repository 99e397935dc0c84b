"""Which methods a Debiaser takes, which files it may replace, and which fits get advice on hiding."""

import numpy as np
import polars as pl
import pytest
from safetensors.numpy import save

import evenface
from evenface.mitigate.methods import METHODS

X, GROUP = np.random.default_rng(0).normal(size=(60, 8)), ["a", "b"] * 30


def test_the_error_and_the_docstring_name_every_method_that_maps_vectors():
    with pytest.raises(evenface.InputError) as refused:
        evenface.Debiaser("fsn").fit(X, GROUP)
    maps = [name for name, method in METHODS.items() if method.map]
    assert list(refused.value.fields["methods"]) == maps
    assert all(name in evenface.Debiaser.__doc__ for name in maps)


@pytest.mark.parametrize("method", ["cohort", "leace"])
def test_only_a_method_that_hides_is_told_of_a_budget(method):
    result = evenface.fit(X, pl.DataFrame({"person": range(60), "group": GROUP}), method=method)
    assert ("--budget" in result.summary()) == METHODS[method].hides


def test_save_replaces_a_mitigation_and_no_other_file(tmp_path):
    path, debiaser = tmp_path / "m.safetensors", evenface.Debiaser("leace").fit(X, GROUP)
    evenface.Debiaser("leace").fit(X[:50], GROUP[:50]).save(path)
    debiaser.save(path)
    assert np.array_equal(evenface.Debiaser.load(path).transform(X), debiaser.transform(X))
    for content in (b"notes", save({"weights": X})):
        path.write_bytes(content)
        with pytest.raises(evenface.InputError):
            debiaser.save(path)
        assert path.read_bytes() == content
