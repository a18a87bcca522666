"""The packaged configs teach, so they must tell the truth."""

import re

import pytest
import yaml

from raterfuse import fusion
from raterfuse.app.config.command_line import CONF
from raterfuse.app.config.instantiate import settings_of
from raterfuse.app.config.schema import Root, plain
from raterfuse.settings import defaults

FILES = [
    file
    for group in ("data", "fusion", "evaluation", "split", "model", "tracking")
    for file in sorted((CONF / group).glob("*.yaml"))
    if "_target_" in file.read_text()
] + [CONF / "features" / f"{name}.yaml" for name in ("auto", "egemaps", "shuffled", "time")]


@pytest.mark.parametrize("file", FILES, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_a_file_shows_the_python_defaults_and_explains_them(file):
    text = file.read_text()
    node = yaml.safe_load(text)
    node = node[file.stem] if file.parent.name == "evaluation" else node
    usual = settings_of(file.parent.name, node.pop("_target_"))
    shown = {key: value for key, value in node.items() if "${" not in str(value)}
    assert shown == {key: plain(usual[key]) for key in shown}
    assert text.startswith("# ")


def test_the_em_shows_the_four_settings_of_the_papers_grid_with_a_comment_each():
    text = (CONF / "fusion/em.yaml").read_text()
    assert {"distribution", "initialization", "w_d", "w_a"} <= set(re.findall(r"^(\w+): \S+  # ", text, re.M))


def test_the_main_config_has_the_python_defaults_and_the_mean_as_baseline():
    shown = yaml.safe_load((CONF / "config.yaml").read_text())
    del shown["defaults"]
    assert shown == plain(defaults(Root)) | {"baselines": ["mean"]}


def test_every_method_has_its_config():
    assert sorted(file.stem for file in (CONF / "fusion").iterdir()) == fusion.names()


def test_packaged_grids_are_mappings():
    presets = [yaml.safe_load(file.read_text()) for file in (CONF / "experiment").iterdir()]
    assert {type(grid) for preset in presets for grid in preset.get("grids", ())} == {dict}
