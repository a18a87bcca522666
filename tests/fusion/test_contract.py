"""What every fusion method promises, whatever it does inside."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

import raterfuse as rf
from raterfuse import fusion
from raterfuse.metrics import pearson
from raterfuse.simulation.raters import LIKERT, simulate
from raterfuse.storage.fits import load_fit, save_fit

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

VARIANTS = {name: (name, {}) for name in fusion.names()} | {
    "em-skew": ("em", {"distribution": "skew_normal", "initialization": "selective", "max_iter": 4}),
    "ewe-muse": ("ewe", {"definition": "muse"}),
    "treated": ("mean", {"smooth_before_s": 5, "standardize": "corpus", "smooth_after_s": 3}),
}
CORPUS, TRUTH = simulate(3, 80, seed=1)
CORPUS = {name: replace(clip, stimulus=rf.Signal(TRUTH[name], rate_hz=1.0)) for name, clip in CORPUS.items()}
CLIP = CORPUS["clip01"]
WAVE = 3 + 1.5 * np.sin(np.arange(60) / 4)


@pytest.fixture(params=VARIANTS, scope="module")
def method(request):
    return fusion.build(*VARIANTS[request.param])


@pytest.fixture(scope="module")
def fit(method):
    return method.fit(CORPUS)


def clip_of(values, rate_hz=1.0, scale=LIKERT, **more):
    samples = np.shape(values)[1]
    stimulus = rf.Signal(np.resize(WAVE, samples), rate_hz=rate_hz, start_s=more.get("start_s", 0.0))
    return rf.Ratings(values, rate_hz=rate_hz, scale=scale, stimulus=stimulus, **more)


def assert_sound(gold, clip):
    """On the clip's clock and scale, with a value exactly where someone rated."""
    assert (gold.rate_hz, gold.start_s) == (clip.rate_hz, clip.start_s)
    assert_array_equal(np.isnan(gold.values), ~clip.rated.any(axis=0))
    if clip.scale:
        assert not ((gold.values < clip.scale[0]) | (gold.values > clip.scale[1])).any()


def fused(method, clip):
    gold = rf.fuse({"clip": clip}, method)["clip"]
    assert_sound(gold, clip)
    return gold.values


def test_the_gold_standard_follows_the_truth(fit):
    assert np.mean([pearson(gold.values, TRUTH[name]) for name, gold in fit.fuse_all(CORPUS).items()]) > 0.6


def test_the_order_of_raters_and_clips_does_not_change_the_gold_standard(method, fit):
    turned = {name: clip.select(clip.raters[::-1]) for name, clip in reversed(CORPUS.items())}
    for name, gold in rf.fuse(turned, method).items():
        assert_allclose(gold.values, fit.fuse(CORPUS[name]).values, atol=1e-5)


def test_the_order_of_two_raters_does_not_change_the_gold_standard(method):
    one, other = CLIP.select(["sim1", "sim2"]), CLIP.select(["sim2", "sim1"])
    assert_allclose(fused(method, one), fused(method, other), atol=1e-5)


def test_a_clip_fused_alone_equals_the_same_clip_fused_among_others(fit):
    assert_allclose(fit.fuse(CLIP).values, fit.fuse_all(CORPUS)["clip01"].values, atol=1e-5)


def test_other_units_give_the_same_gold_standard_in_those_units(method, fit):
    scaled = {name: replace(c, values=64 * c.values, scale=(64, 320)) for name, c in CORPUS.items()}
    assert_allclose(rf.fuse(scaled, method)["clip01"].values / 64, fit.fuse(CLIP).values, atol=1e-3)


def test_gaps_leave_a_value_wherever_someone_rated(method):
    values = CLIP.values.copy()
    values[0, 10:30] = values[1, :5] = values[2, ::2] = values[1:, 50:55] = values[:, 40:44] = np.nan
    assert pearson(fused(method, replace(CLIP, values=values)), fused(method, CLIP)) > 0.7


def test_a_rater_who_rated_nothing_changes_nothing(method):
    values = np.vstack([CLIP.values, np.full(CLIP.samples, np.nan)])
    wider = replace(CLIP, values=values, raters=(*CLIP.raters, "absent"))
    assert_allclose(fused(method, wider), fused(method, CLIP), atol=1e-5)


def test_a_flat_rater_does_not_flatten_the_others(method):
    assert pearson(fused(method, clip_of([WAVE, WAVE, np.full(60, 2.0)])), WAVE) > 0.9


@pytest.mark.parametrize("scale", [LIKERT, None])
@pytest.mark.parametrize("levels", [(1.0, 1.0), (2.2, 2.2, 2.2), (1.0, 3.0)])
def test_flat_raters_give_their_mean_level(method, levels, scale):
    gold = fused(method, clip_of(np.outer(levels, np.ones(30)), scale=scale))
    assert_allclose(gold, np.mean(levels), atol=0.02)


def test_opposed_raters_cancel_or_one_of_them_is_followed(method):
    gold = fused(method, clip_of([WAVE, 6 - WAVE]))
    assert np.abs(gold - 3).max() < 0.3 or abs(pearson(gold, WAVE)) > 0.7


def test_one_rater_is_followed(method):
    assert rf.ccc(fused(method, clip_of([WAVE])), WAVE) > 0.9


@pytest.mark.parametrize("samples", [1, 2, 3, 5])
def test_a_clip_shorter_than_any_window_is_fused_near_its_ratings(method, fit, samples):
    clip = clip_of(np.array([[2.0, 3, 3, 4, 3], [3, 3, 4, 4, 2]])[:, :samples], raters=("sim1", "sim2"))
    assert np.abs(fused(method, clip) - 3).max() < 1.5
    assert_sound(fit.fuse(clip), clip)


def test_each_clip_may_have_its_own_panel_rate_and_start_or_no_rating(method):
    corpus = {
        "first": CLIP,
        "other panel": clip_of([WAVE, WAVE[::-1]], raters=("sim2", "new")),
        "faster": clip_of([WAVE, WAVE], rate_hz=2.5, start_s=7.0, raters=("sim1", "new")),
        "unrated": clip_of(np.full((2, 9), np.nan)),
    }
    for name, gold in rf.fuse(corpus, method).items():
        assert_sound(gold, corpus[name])


def test_a_fit_takes_strangers_at_another_rate(fit):
    clip = clip_of(np.repeat([WAVE, WAVE], 4, axis=1), rate_hz=4.0)
    clip = replace(clip, stimulus=rf.Signal(WAVE, rate_hz=1.0))
    assert_sound(gold := fit.fuse(clip), clip)
    assert pearson(gold.values, clip.values[0]) > 0.6


def test_the_input_is_left_unchanged_and_nothing_is_printed(method, capfd):
    values = CLIP.values.copy()
    corpus = {"clip": (clip := replace(CLIP, values=values))}
    rf.fuse(corpus, method)
    assert corpus == {"clip": clip}
    assert_array_equal(clip.values, CLIP.values)
    assert_array_equal(values, CLIP.values)
    assert capfd.readouterr() == ("", "")


def test_aligned_ratings_keep_their_raters_and_clock(fit):
    aligned = fit.aligned(CLIP)
    assert (aligned.raters, aligned.rate_hz, aligned.samples) == (CLIP.raters, CLIP.rate_hz, CLIP.samples)


def test_a_fit_is_shown_briefly_and_has_a_row_for_each_rater_that_it_learned(fit):
    assert len(repr(fit)) < 600 and len(fit._repr_html_()) < 1500
    assert list(fit.to_frame()["rater"]) == list(fit.filters())


def test_a_saved_fit_gives_the_same_gold_standard(fit, tmp_path):
    save_fit(fit, tmp_path / "raters.json")
    assert_array_equal(load_fit(tmp_path / "raters.json").fuse(CLIP).values, fit.fuse(CLIP).values)


@settings(max_examples=15)
@given(
    arrays(
        float,
        st.tuples(st.integers(1, 4), st.integers(1, 40)),
        elements=st.sampled_from([1, 2, 3.3, 5, np.nan]),
    )
)
def test_any_ratings_give_a_sound_gold_standard(method, values):
    values[0, 0] = 2
    fused(method, clip_of(values))


@pytest.mark.parametrize("name", fusion.names())
def test_each_method_has_a_config_that_names_it(name):
    config = yaml.safe_load((Path(__file__).parents[2] / "conf" / "fusion" / f"{name}.yaml").read_text())
    kind = fusion.find(name)
    assert config["_target_"] == f"{kind.__module__}.{kind.__name__}"
