import json
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest

import raterfuse as rf
from raterfuse import fusion
from raterfuse.fusion.method import Fit
from raterfuse.storage.fits import fitted_dimension
from tests.support.samples import RATERS, put, ratings


@pytest.mark.parametrize("name", ["mean", "ewe", "em", "consensus", "feature_em", "lagged_mean"])
def test_a_saved_fit_fuses_an_unseen_clip_as_the_original_does(name, tmp_path):
    seen, unseen = (rf.Ratings(values, raters=RATERS, rate_hz=1) for values in ratings().values())
    seen, unseen = (replace(c, stimulus=rf.Signal(c.values.mean(axis=0), rate_hz=1)) for c in (unseen, seen))
    fit = fusion.build(name, {"smooth_after_s": 2.0}).fit({"seen": seen})
    rf.save_fit(fit, tmp_path / "raters.json")
    np.testing.assert_array_equal(
        rf.load_fit(tmp_path / "raters.json").fuse(unseen).values, fit.fuse(unseen).values
    )


@dataclass(frozen=True)
class Rater:
    weight: float


@dataclass(frozen=True)
class Own(Fit):
    weights: dict[str, float]

    def fuse(self, clip):
        raise NotImplementedError


def test_a_users_own_fit_keeps_odd_names_and_infinities(tmp_path):
    fit = Own({"@class": float("inf"), "Zoë": 0.1})
    rf.save_fit(fit, tmp_path / "raters.json")
    assert rf.load_fit(tmp_path / "raters.json") == fit


@pytest.mark.parametrize("name", fusion.names())
def test_a_saved_fit_names_its_dimension_and_no_module(name, tmp_path):
    clip = rf.Ratings(next(iter(ratings().values())), raters=RATERS, rate_hz=1)
    clip = replace(clip, stimulus=rf.Signal(clip.values[0], rate_hz=1))
    rf.save_fit(fusion.build(name, {}).fit({"clip": clip}), tmp_path / "raters.json", "arousal")
    assert "raterfuse." not in (tmp_path / "raters.json").read_text()
    assert fitted_dimension(tmp_path / "raters.json") == "arousal"


def test_a_fit_is_applied_with_the_constants_that_it_was_saved_with(tmp_path):
    class Other(rf.Consensus):
        constants = replace(rf.Consensus.constants, name="other", even_out=0.1)

    clip = rf.Ratings(next(iter(ratings().values())), raters=RATERS, rate_hz=1)
    rf.save_fit(Other().fit({"clip": clip}), tmp_path / "raters.json")
    assert rf.load_fit(tmp_path / "raters.json").constants == Other.constants != rf.Consensus.constants


def test_a_users_class_may_have_the_name_of_one_of_ours(tmp_path):
    fit = Own({"ana": Rater(0.5)})
    rf.save_fit(fit, tmp_path / "raters.json")
    assert rf.load_fit(tmp_path / "raters.json") == fit


def test_a_users_own_fit_in_version_1_opens(tmp_path):
    text = record({"@class": f"{__name__}.Own", "weights": {"ana": 0.5}})
    assert rf.load_fit(put(tmp_path / "raters.json", text)) == Own({"ana": 0.5})


def record(fit, version=1):
    return json.dumps({"format": "raterfuse fit", "version": version, "fit": fit})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (record({"@class": "raterfuse.fusion.mean.Mean"}, version=3), "version 3; upgrade"),
        (record({"@class": "colorsys.Anything"}), "no part of a fusion method"),
        (record({"@class": "raterfuse.fusion.mean.np"}), "no part of a fusion method"),
        (record({"@class": "raterfuse.fusion.mean.Mean", "extra": 1}), "holds no fitted raters"),
        (record({"@class": f"{__name__}.Own", "weights": 3}), "weights is not of the type"),
        (record([1, 2]), "holds no fitted raters"),
        (record({})[:-9], "holds no fitted raters"),
        ("[" * 100_000, "holds no fitted raters"),
    ],
    ids=range(8),
)
def test_other_files_are_refused_and_import_nothing(text, message, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "colorsys", raising=False)
    with pytest.raises(rf.InputError, match=message):
        rf.load_fit(put(tmp_path / "raters.json", text))
    assert "colorsys" not in sys.modules
