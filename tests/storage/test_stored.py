"""The files in stored_v1 are as format version 1 wrote them, from simulated raters. Never write them anew."""

import json
from pathlib import Path

import pytest

from raterfuse.storage.fits import dump_fit, load_fit

STORED = sorted(Path(__file__).with_name("stored_v1").glob("*.json"))


@pytest.mark.parametrize("file", STORED, ids=lambda file: file.stem)
def test_raters_saved_in_version_1_open_whole(file):
    assert json.loads(dump_fit(load_fit(file)))["fit"] == json.loads(file.read_bytes())["fit"]
