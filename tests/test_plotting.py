import matplotlib.pyplot as plt
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from raterfuse.colours import colour
from raterfuse.plotting import plot_by_rater, plot_clip, plot_filters, shortened
from raterfuse.plotting.fonts import family_of


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def drawn(raters, values=None, **more):
    values = np.random.default_rng(0).normal(size=(len(raters), 20)) if values is None else values
    return plot_clip(np.arange(np.shape(values)[1]), ratings=values, raters=raters, **more)


def test_a_rater_keeps_their_colour_whoever_else_is_drawn():
    first, second = drawn(["ann", "bo"]), drawn(["zed", "cy", "ann"])
    filters = plot_filters({"ann": ([0.5], [1.0])})
    assert {axes.lines[row].get_color() for axes, row in ((first, 0), (second, 2), (filters, -1))} == {
        colour("ann")
    }


@pytest.mark.parametrize("name", ["p{}", "an annotator with a long name, number {} of the laboratory"])
def test_the_legend_names_83_raters_within_the_figure(name):
    axes = drawn([name.format(i) for i in range(83)], gold=np.zeros(20))
    figure, (legend,) = axes.figure, axes.figure.legends
    figure.draw_without_rendering()
    assert len({text.get_text() for text in legend.get_texts()}) == 84
    assert all(figure.bbox.contains(*corner) for corner in legend.get_window_extent().corners())
    assert axes.bbox.height / figure.dpi > 2


def test_likert_raters_on_one_level_do_not_hide_each_other():
    levels = [line.get_ydata()[0] for line in drawn(list("abc"), [[2, 2, 2, 3, 3]] * 3).lines]
    assert len(set(levels)) == 3 and np.ptp(levels) < 0.2


def test_continuous_ratings_are_drawn_where_they_are():
    values = np.random.default_rng(0).normal(size=(3, 20))
    np.testing.assert_array_equal([line.get_ydata() for line in drawn(list("abc"), values).lines], values)


def test_names_that_matplotlib_would_interpret_stay_text():
    names = ["_first", r"$\oops$"]
    for axes in (drawn(names, title=names[1]), drawn(names, ax=plt.subplots()[1])):
        axes.figure.draw_without_rendering()
        legend = axes.get_legend() or axes.figure.legends[0]
        assert [text.get_text() for text in legend.get_texts()] == names
    plot_by_rater(names, [1, 2], "lag").figure.draw_without_rendering()


@pytest.mark.filterwarnings("error")  # matplotlib warns of each letter that it draws as a box
@pytest.mark.skipif(not family_of("田"), reason="no installed font has Japanese")
def test_names_in_other_scripts_find_a_font():
    names = ["Женя", "田中さん"]
    for axes in (drawn(names, title=names[1]), plot_by_rater(names, [1, 2], "lag")):
        axes.figure.draw_without_rendering()


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text("ab", max_size=20), unique=True))
def test_shortened_names_stay_distinct(names):
    assert len(set(shortened(names, 7))) == len(names)
