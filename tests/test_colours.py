import re
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.colors import to_rgb

from raterfuse.colours import colour, dashes


def apart(first, second):
    return np.linalg.norm(np.subtract(to_rgb(colour(first)), to_rgb(colour(second))))


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.text(), min_size=1, max_size=6, unique=True))
def test_any_name_has_a_colour_and_a_dash_that_the_order_does_not_change(names):
    assert all(re.fullmatch("#[0-9a-f]{6}", colour(name)) for name in names)
    assert dashes(names) == dashes(names[::-1])[::-1]


@pytest.mark.parametrize("names", [["R1", "R2", "R4", "R5"], list("abcde"), [f"p{i:03}" for i in range(5)]])
def test_a_small_numbered_panel_is_far_apart_and_solid(names):
    assert min(apart(*pair) for pair in combinations(names, 2)) > 0.2
    assert set(dashes(names)) == {()}


def test_83_raters_have_83_colours():
    assert len({colour(f"p{i:03}") for i in range(83)}) == 83


def test_raters_of_like_colour_differ_in_their_dashes():
    names = ["anna", "ben", "chloe", "dev", "Женя", "田中", "fay", "gus", "hal", "ida", "jo", "kim"]
    dash = dict(zip(names, dashes(names), strict=True))
    alike = [(a, b) for a, b in combinations(names, 2) if apart(a, b) < 0.15]
    assert alike and all(dash[a] != dash[b] for a, b in alike)
