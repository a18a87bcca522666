import json
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest

import raterfuse as rf
from raterfuse import fusion
from raterfuse.fusion.method import Fit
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
class Own(Fit):
    weights: dict[str, float]

    def fuse(self, clip):
        raise NotImplementedError


def test_a_users_own_fit_keeps_odd_names_and_infinities(tmp_path):
    fit = Own({"@class": float("inf"), "Zoë": 0.1})
    rf.save_fit(fit, tmp_path / "raters.json")
    assert rf.load_fit(tmp_path / "raters.json") == fit


def record(fit, version=1):
    return json.dumps({"format": "raterfuse fit", "version": version, "fit": fit})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (record({"@class": "raterfuse.fusion.mean.Mean"}, version=2), "version 2; upgrade"),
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
