import sys

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from hypothesis import given
from hypothesis import strategies as st

from raterfuse import InputError
from raterfuse.app.config.axes import for_hydra, spelt
from raterfuse.app.config.overrides import parse, values_in
from raterfuse.app.config.own_code import find_method
from tests.support.sweeps import write_files

WORDS = st.text("ab01.,-_ []()'\"=:#é%", max_size=8)
VALUES = st.recursive(WORDS | st.integers() | st.booleans() | st.none(), st.lists, max_leaves=5)


def read_by_hydra(text):
    return OverridesParser.create().parse_override(f"key={text}").value()


@given(VALUES)
def test_a_value_that_is_spelt_out_is_read_back_by_hydra_and_by_fuse_alike(value):
    assert repr(read_by_hydra(spelt(value))) == repr(values_in(spelt(value))[0]) == repr(value)


@given(WORDS)
def test_whatever_is_typed_reaches_hydra_as_fuse_reads_it(text):
    assert repr(read_by_hydra(f"[{for_hydra('key', text)}]")) == repr(values_in(text))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("007,'a, b'", ["007", "a, b"]),
        ("{clip}=[1]", ["{clip}=[1]"]),
        ("[[1,2],[]]", [[[1, 2], []]]),
        (",", [","]),
        ("", [""]),
        ("it's", ["it's"]),
        (r"C:\ratings\new", [r"C:\ratings\new"]),
    ],
)
def test_known_values(text, values):
    assert values_in(text) == values


def test_fuse_takes_one_method_and_forgets_a_deleted_setting():
    assert parse(["+fusion.w_d=4", "++fusion.w_a=1", "~fusion.w_d"], ["fusion"]) == (
        None,
        {"fusion": {"w_a": 1}},
    )
    with pytest.raises(InputError, match="raterfuse run -m fusion=mean,em"):
        parse(["fusion=mean,em"], ["fusion"])


def test_fuse_finds_a_users_method_with_the_settings_of_its_file(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    write_files(tmp_path, {"fusion/quick.yaml": "_target_: raterfuse.fusion.em.EM\ntol: 1e-2\nw_d: 1"})
    name, kind, settings = find_method("quick", {"w_d": "2.50"}, tmp_path)
    assert (name, kind.__name__, settings) == ("quick", "EM", {"tol": 0.01, "w_d": 2.5})
