"""The files in stored_v1 are as format version 1 wrote them, from simulated raters. Never write them anew."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from raterfuse.fusion.mean import weighted_mean
from raterfuse.metrics import pearson
from raterfuse.ratings import Signal
from raterfuse.simulation.raters import simulate
from raterfuse.storage.fits import dump_fit, fitted_dimension, load_fit

STORED = sorted(Path(__file__).with_name("stored_v1").glob("*.json"))


def unnamed(part):
    """The stored numbers and text alone."""
    if isinstance(part, dict):
        return {key: unnamed(item) for key, item in part.items() if key != "@class"}
    return part


def assert_holds(new, old):
    for key, item in old.items():
        if isinstance(item, dict):
            assert_holds(new[key], item)
        elif key not in ("course", "course_hz"):
            assert new[key] == item


@pytest.mark.parametrize("file", STORED, ids=lambda file: file.stem)
def test_raters_saved_in_version_1_open_whole_and_fuse(file):
    fit = load_fit(file)
    assert_holds(unnamed(json.loads(dump_fit(fit))["fit"]), unnamed(json.loads(file.read_bytes())["fit"]))
    assert fitted_dimension(file) == ""
    corpus, truth = simulate(1, 120)
    clip = replace(corpus["clip01"], stimulus=Signal(truth["clip01"], rate_hz=1.0))
    assert pearson(fit.fuse(clip).values, weighted_mean(clip.values)) > 0.4
