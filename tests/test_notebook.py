from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal

import raterfuse as rf
from raterfuse import fusion
from raterfuse.ratings import Clips
from raterfuse.simulation.raters import SimulatedRater, simulate

CORPUS = Clips(simulate(30, 40, raters=dict.fromkeys(map(str, range(30)), SimulatedRater()))[0])
FIT = rf.Consensus().fit(CORPUS)
GOLDS = FIT.fuse_all(CORPUS)
SHOWN = {"corpus": CORPUS, "clip": CORPUS["clip01"], "golds": GOLDS, "gold": GOLDS["clip01"], "fit": FIT}


@pytest.mark.parametrize("name", SHOWN)
def test_each_object_prints_in_a_few_lines(name):
    assert len(repr(SHOWN[name]).splitlines()) <= 13 and len(repr(SHOWN[name])) < 1200
    assert SHOWN[name]._repr_html_().count("<tr>") <= 12


@pytest.mark.parametrize("name", SHOWN)
def test_each_object_draws_itself_on_the_axes_that_it_is_given(name):
    axes = Figure().subplots()
    assert SHOWN[name].plot(ax=axes) is axes and axes.has_data()


def test_names_stay_text_in_html():
    html = rf.Ratings([[1, 2]], raters=("<b>ana</b>",), rate_hz=1.0)._repr_html_()
    assert "<td>&lt;b&gt;ana&lt;/b&gt;</td>" in html


def test_the_table_of_a_corpus_has_a_row_for_each_rater_and_sample():
    clip = rf.Ratings([[1, np.nan], [3, 4]], raters=("ana", "ben"), rate_hz=2.0, start_s=5, scale=(1, 5))
    frame = Clips(talk=clip, song=clip.select(["ben"])).to_frame()
    assert frame.fillna(0).to_numpy().tolist() == [
        ["talk", "ana", 5, 1],
        ["talk", "ana", 5.5, 0],
        ["talk", "ben", 5, 3],
        ["talk", "ben", 5.5, 4],
        ["song", "ben", 5, 3],
        ["song", "ben", 5.5, 4],
    ]
    assert frame.attrs == {"rate_hz": 2, "scale": (1, 5)}
    assert Clips(talk=clip, song=replace(clip, rate_hz=1.0)).to_frame().attrs == {"scale": (1, 5)}


def test_the_table_of_gold_standards_has_the_same_columns_with_and_without_a_band():
    banded, plain = GOLDS.to_frame(), rf.fuse(CORPUS, "mean").to_frame()
    assert list(banded) == list(plain) == ["clip", "time", "gold", "lower", "upper"]
    assert_array_equal(banded.query("clip == 'clip02'")["upper"], GOLDS["clip02"].upper)
    assert plain["lower"].isna().all()


def test_a_gold_standard_is_not_drawn_over_the_ratings_of_another_clip():
    with pytest.raises(rf.InputError, match="another clip"):
        GOLDS["clip01"].plot(CORPUS["clip02"])


def test_a_method_that_learns_nothing_says_so_when_plotted():
    with pytest.raises(rf.InputError, match="learns no lags"):
        fusion.build("mean", {}).fit(CORPUS).plot()
