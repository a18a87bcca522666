from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.signal import savgol_filter

import raterfuse as rf
from raterfuse import fusion
from raterfuse.fusion.method import PerClip, gold_of
from raterfuse.fusion.progress import shown_by


@dataclass(frozen=True, kw_only=True)
class Quantile(PerClip):
    share: float = 0.5

    def fuse(self, clip):
        return gold_of(clip, np.nanquantile(clip.values, self.share, axis=0))


def fused(values, rate_hz=1.0, method="mean", **settings):
    return rf.fuse({"clip": rf.Ratings(values, rate_hz=rate_hz)}, method, **settings)["clip"]


@given(st.integers(0, 999), st.sampled_from([(1.0, 5), (2.0, 11), (5.0, 25)]))
def test_smoothing_before_equals_scipys_savitzky_golay_over_that_many_seconds(seed, clock):
    values, (rate_hz, window) = np.random.default_rng(seed).normal(size=(2, 30)), clock
    assert_allclose(
        fused(values, rate_hz, smooth_before_s=5).values, savgol_filter(values, window, 3).mean(0)
    )


def test_smoothing_after_is_a_centred_average_that_skips_gaps():
    assert_allclose(fused([[0, 3, 6, np.nan, 9]], 2.0, smooth_after_s=1.5).values, [1.5, 3, 4.5, np.nan, 9])


def test_standardized_raters_count_equally_and_keep_the_panels_scale():
    assert_allclose(fused([[1, 3, 1, 3], [0, 0, 6, 6]], standardize="clip").values, [0.5, 2.5, 2.5, 4.5])


def test_standardizing_over_the_corpus_keeps_the_levels_of_clips_with_other_panels():
    low = rf.Ratings([[1, 2], [3, 4]], raters=("mild", "harsh"), rate_hz=1.0)
    high = rf.Ratings([[5, 6], [7, 8]], raters=("mild", "harsh"), rate_hz=1.0)
    fit = fusion.build("mean", {"standardize": "corpus"}).fit({"low": low, "high": high})
    assert_allclose(fit.fuse(high.select(["mild"])).values, [6, 7])


def test_a_users_own_method_gets_the_common_settings():
    assert {"share", "smooth_after_s", "standardize"} <= fusion.settings_of(Quantile).keys()
    assert_allclose(
        fused([[0, 0, 0], [0, 6, 0]], method=Quantile, share=1, smooth_after_s=3).values, [3, 2, 3]
    )


def test_without_common_settings_the_method_is_returned_as_it_is():
    assert fusion.build("em", {"w_d": 4, "smooth_after_s": 0}) == rf.EM(w_d=4)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"smooth_after": 3}, "Did you mean 'smooth_after_s'"),
        ({"smooth_before_s": -1}, "0 or more"),
        ({"standardize": "z"}, "'corpus'"),
    ],
)
def test_a_bad_common_setting_is_refused(setting, cause):
    with pytest.raises(rf.InputError, match=cause):
        fusion.build("mean", setting)


def test_a_caller_sees_the_progress_only_within_the_block():
    seen, corpus = [], {name: rf.Ratings([[1, 2]], rate_hz=1.0) for name in "ab"}
    with shown_by(lambda items, desc, unit: seen.append((len(items), unit)) or items):
        rf.fuse(corpus, "mean")
        rf.fuse(corpus, "em", max_iter=3)
    rf.fuse(corpus, "mean")
    assert seen == [(2, "clip"), (3, "round")]
