from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import raterfuse as rf
from raterfuse.checking.flags import quick_flags
from raterfuse.metrics import pearson
from raterfuse.simulation.raters import SimulatedRater, simulate, wander
from raterfuse.timegrid import advance, onto
from tests.support.panels import as_corpus, camp_panel, from_level_one

RATERS = {
    **{f"good{i}": SimulatedRater(noise=0.2, likert=False) for i in range(4)},
    "late": SimulatedRater(lag_s=2.0, noise=0.2, likert=False),
    "high": SimulatedRater(bias=0.6, gain=0.5, noise=0.1, likert=False),
    "inverted": SimulatedRater(gain=-1.0, noise=0.2, likert=False),
    "flat": SimulatedRater(gain=0.0, noise=0.0),
    "random": SimulatedRater(gain=0.0, noise=0.8, likert=False),
    "idle": SimulatedRater(noise=0.2, likert=False),
}


@pytest.fixture(scope="module")
def faulty():
    corpus = simulate(4, 300, raters=RATERS)[0]
    for name, clip in corpus.items():
        values = clip.values.copy()
        values[-1, 20:170] = values[-1, 20]
        corpus[name] = replace(clip, values=values)
    return rf.check(corpus)


def test_each_faulty_rater_gets_their_flag_and_nobody_else_gets_one(faulty):
    flags = faulty.tables["raters"].set_index("rater")["flags"]
    assert flags[flags != ""].to_dict() == {
        "inverted": "inverted",
        "flat": "flat",
        "random": "weak",
        "idle": "idle",
    }


def test_the_quick_flags_are_those_of_the_check(faulty):
    assert quick_flags(faulty.corpus) == {name: (name,) for name in ("flat", "idle", "inverted")}
    assert quick_flags({}) == {}


def test_one_inverted_rater_of_five_is_no_reason_to_rate_again():
    raters = {f"r{i}": SimulatedRater(gain=-1.0 if i == 0 else 1.0, lag_s=i, noise=0.4) for i in range(5)}
    found = rf.check(simulate(4, 200, raters=raters)[0])
    assert found.agreement.overall["icc_3_k"].value < 0.6
    assert repr(found).startswith("The raters agree beyond chance")
    assert not found.clips["rate_again"].any() and found.tables["next"].empty


def test_each_camp_is_judged_by_itself():
    found = rf.check(camp_panel(np.random.default_rng(0), [6, 5], clips=3, random=1))
    cards = found.to_frame().set_index("rater").sort_index()
    assert cards["camp"].fillna(0).tolist() == [1] * 6 + [2] * 5 + [0]
    assert cards.index[cards["weak"]].tolist() == ["x0"]
    assert repr(found).startswith("The raters form 2 camps")
    assert found.clips["aligned_spearman"].mean() > 0.55 > 0.35 > found.clips["spearman"].mean()


def test_a_common_start_does_not_hide_that_independent_raters_are_weak():
    rng = np.random.default_rng(0)
    found = rf.check(as_corpus(from_level_one(rng) for _ in range(10)))
    assert repr(found).startswith("The raters do not agree")
    assert found.to_frame()["weak"].sum() >= 3


def test_the_next_ratings_come_from_the_panel_and_then_from_newcomers():
    corpus = simulate(3, 300, raters={f"r{i}": SimulatedRater(noise=0.3) for i in range(4)})[0]
    corpus["clip02"] = corpus["clip02"].select(["r0"])
    assert rf.check(corpus).tables["next"].values.tolist() == [
        list(pair) for pair in rf.assign(corpus, clips=["clip02"], raters=["r0", "r1", "r2", "r3"])
    ]
    asked = rf.check({"clip01": corpus["clip01"]}, target=0.99).tables["next"]
    assert asked["rater"].tolist() == [f"new rater {number}" for number in range(1, 11)]


def test_a_check_prints_briefly_and_draws_a_bar_for_each_rater(faulty):
    assert faulty.fit.shift_note in repr(faulty) and len(repr(faulty)) < 2000
    assert "<table>" in faulty._repr_html_()
    assert {label.get_text() for label in faulty.plot().get_yticklabels()} == set(RATERS)
    assert set(faulty.to_frame()["camp"]) == {1}


def test_the_cards_recover_lag_gain_bias_and_noise(faulty):
    cards = faulty.tables["raters"].set_index("rater")
    good = cards.loc[[f"good{i}" for i in range(4)], ["lag_s", "gain", "bias", "noise"]].mean()
    assert cards["lag_s"]["late"] - good["lag_s"] == pytest.approx(2.0, abs=0.4)
    assert cards["gain"]["high"] / good["gain"] == pytest.approx(0.5, abs=0.1)
    means = np.hstack([clip.values for clip in faulty.corpus.values()]).mean(axis=1)
    assert cards["bias"]["high"] - good["bias"] == pytest.approx(means[5] - means[:4].mean(), abs=0.1)
    assert cards["noise"]["random"] > 2 * good["noise"]
    assert cards["reliability_change"].idxmax() == cards["spearman_change"].idxmax() == "random"


def test_an_idle_stretch_has_its_times(faulty):
    stretches = faulty.tables["idle"].query("rater == 'idle'")
    assert stretches["start_s"].tolist() == [20] * 4
    assert stretches["end_s"].tolist() == [min(170, clip.duration_s) for clip in faulty.corpus.values()]


def test_a_hold_while_everyone_holds_is_not_idle():
    step = np.repeat([1.0, 5.0, 1.0], 60)
    assert rf.check(rf.Ratings([step] * 3, rate_hz=1.0)).tables["idle"].empty


def test_clips_to_rate_again_come_first_with_their_reason():
    rng = np.random.default_rng(1)
    corpus = simulate(2, 400, raters={f"rater{i}": SimulatedRater(noise=0.2) for i in (1, 2, 3)})[0] | {
        "unrelated": rf.Ratings([wander(400, 3, rng) for _ in range(3)], rate_hz=1.0),
        "noisy": rf.Ratings([wander(2000, 1, rng) for _ in range(3)] + wander(2000, 1, rng), rate_hz=1.0),
        "still": rf.Ratings(np.ones((3, 50)), rate_hz=1.0),
        "alone": rf.Ratings([np.arange(50)], rate_hz=1.0),
    }
    clips = rf.check(corpus, target=0.85).tables["clips"].set_index("clip")
    assert list(clips["rate_again"].items())[:4] == [
        ("still", "nobody moves"),
        ("alone", "fewer than two raters"),
        ("unrelated", "no better than chance"),
        ("noisy", "below the target"),
    ]
    # One rater's reliability is 0.5, so 0.85 takes six.
    assert clips["more_raters"][["noisy", "clip01", "clip02"]].tolist() == [3, 0, 0]
    assert clips["more_raters"][:3].isna().all()


def test_the_curve_passes_through_the_panels_own_reliability(faulty):
    curve = faulty.tables["reliability"].set_index("raters")["reliability"]
    counted = faulty.verdicts[0].counted
    assert counted.raters == len(RATERS) - 2  # without the flat and the random rater
    assert curve[len(RATERS) - 2] == pytest.approx(counted.overall["cronbach"].value)


def test_joined_clips_are_measured_as_one_long_clip():
    corpus = simulate(3, 100)[0]
    corpus["clip02"] = corpus["clip02"].select(corpus["clip02"].raters[::-1])
    joined = np.hstack([clip.select(corpus["clip01"].raters).values for clip in corpus.values()])
    assert rf.check(corpus, clips="joined").agreement.overall["ccc"].value == pytest.approx(
        rf.mean_ccc(joined)
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=60)
@given(
    st.lists(
        arrays(
            float,
            array_shapes(min_dims=2, max_dims=2, max_side=12),
            elements=st.sampled_from([0, 0.1, 7, np.nan]),
        ),
        min_size=1,
        max_size=3,
    )
)
def test_any_small_corpus_gets_a_card_for_each_rater_or_a_clear_refusal(clips):
    corpus = {str(i): rf.Ratings(values, rate_hz=1.0) for i, values in enumerate(clips)}
    if not any((clip.rated.sum(axis=0) > 1).any() for clip in corpus.values()):
        with pytest.raises(rf.InputError, match="two raters"):
            rf.check(corpus)
        return
    tables = rf.check(corpus, draws=19).tables
    assert len(tables["raters"]) == max(map(len, clips))
    assert not (tables["agreement"]["value"] > 1 + 1e-9).any()


def test_on_pitch_the_inverted_and_flat_traces_are_flagged_without_the_truth(real_data):
    (clip,) = rf.read(real_data / "pitch/ratings.csv").values()
    cards = rf.check(clip).tables["raters"].set_index("rater").loc[list(clip.raters)]
    truth = onto(rf.Signal(pd.read_csv(real_data / "pitch/truth.csv")["Value"], rate_hz=60.0), clip)[0]
    r = np.array([pearson(advance(trace, 0.5 * clip.rate_hz), truth) for trace in clip.values])
    assert cards["inverted"][r < -0.7].all() and (r[cards["inverted"]] < 0).all()
    assert set(cards.index[cards["inverted"]]) == set(rf.fuse({"pitch": clip})["pitch"].inverted)
    assert (
        cards["flat"].tolist() == (np.nanmax(clip.values, axis=1) == np.nanmin(clip.values, axis=1)).tolist()
    )
    assert cards["inverted"].any() and cards["flat"].any()
    assert not cards["flags"][r > 0.7].any()
