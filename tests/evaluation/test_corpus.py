import numpy as np
import pytest
from scipy import stats

import raterfuse as rf
from raterfuse.dataset import Dataset
from raterfuse.evaluation.corpus import ACOUSTIC_MEASURES, Profile, skew_normal
from raterfuse.evaluation.trial import Trial
from raterfuse.fusion.mean import Mean
from raterfuse.simulation.raters import SimulatedRater, simulate

pytestmark = pytest.mark.filterwarnings("error")
UP, DOWN, FLAT, GAP = [1, 2, 3, 4], [4, 3, 2, 1], [2, 2, 2, 2], [np.nan] * 4


def clip(**traces):
    return rf.Ratings(list(traces.values()), raters=tuple(traces), rate_hz=1.0)


def profile(corpus, **known):
    dataset = Dataset(name="test", corpus=corpus, **known)
    Profile().check(dataset)
    return Profile().evaluate(Trial(dataset=dataset, method=Mean(), gold={}, folds=()))


def test_counts_follow_a_hand_worked_corpus():
    outcome = profile(
        {
            "x": clip(a=UP, b=UP, c=DOWN),
            "y": clip(c=UP, a=[1, 2, 4, 3], b=FLAT),  # rho 0.8, 0 and 0
            "z": clip(a=UP, b=DOWN, c=GAP),
            "alone": clip(a=UP),
            "unrated": clip(a=GAP),
        },
        participants={"x": "p", "y": "p"},
    )
    counts = outcome.tables["pairs"].pivot(index="rater", columns="other", values="clips")
    assert counts.to_numpy().tolist() == [[2, 1, 1], [1, 1, 0], [1, 0, 1]]
    assert outcome.tables["clips"]["rho"][1] == pytest.approx(np.tanh(np.arctanh(0.8) / 3))
    assert outcome.tables["thresholds"][["high", "low"]].to_numpy().tolist() == [[2, 1]] * 9
    assert [outcome.metrics[name] for name in ("clips", "participants", "high_clips")] == [4, 3, 2]
    assert list(outcome.tables["examples"]["clip"].unique()) == ["y", "z"]
    assert outcome.tables["levels"].query("rater == 'b'")["share"].tolist() == [
        2 / 12,
        6 / 12,
        2 / 12,
        2 / 12,
    ]
    assert outcome.notes[0].startswith("2 clip(s)")


def test_contrasts_match_scipy_and_pitch_is_in_hertz_where_voiced():
    corpus, _ = simulate(30, 40, raters=dict.fromkeys("ab", SimulatedRater(noise=0.8)))
    semitones = {name: 24.0 + 12 * (index % 2) for index, name in enumerate(corpus)}
    names = (ACOUSTIC_MEASURES["F0 (Hz)"],)
    features = {n: rf.Signal([0, pitch, pitch], rate_hz=1.0, names=names) for n, pitch in semitones.items()}
    outcome = profile(corpus, features=features)
    assert outcome.tables["clips"]["F0 (Hz)"].tolist() == [110, 220] * 15
    high = np.array([stats.spearmanr(*ratings.values).statistic > 0.4 for ratings in corpus.values()])
    spread = np.array([ratings.values.mean(axis=0).std() for ratings in corpus.values()])
    expected = stats.ttest_ind(spread[high], spread[~high])
    row = outcome.tables["contrasts"].set_index("measure").loc["Standard deviation"]
    assert (row["t"], row["df"], row["p"]) == pytest.approx((expected.statistic, 28, expected.pvalue))
    assert row["p_bonferroni"] == pytest.approx(min(1, 3 * expected.pvalue))


def test_the_chance_level_tells_shared_from_independent_traces():
    shared = profile(simulate(40, 240)[0]).metrics
    assert shared["high_clips"] > 35 > 25 > shared["high_clips_by_chance"]
    guessing = dict.fromkeys("abcd", SimulatedRater(gain=0, noise=0.1, drift=1))
    apart = profile(simulate(200, 240, raters=guessing)[0]).metrics
    assert apart["high_clips_by_chance"] == pytest.approx(apart["high_clips"], rel=0.15)
    assert apart["high_clips_by_chance"] > 100


@pytest.mark.parametrize("shape", [-4, 2])
def test_the_skew_normal_has_the_moments_of_the_data(shape):
    values = stats.skewnorm.rvs(shape, 1, 2, size=20_000, random_state=0)
    fit = skew_normal(values)
    moments = stats.skewnorm.stats(fit["shape"], fit["location"], fit["scale"], moments="mvs")
    assert moments == pytest.approx((values.mean(), values.var(), stats.skew(values)))
    assert fit["shape"] == pytest.approx(shape, rel=0.15)


def test_one_clip_of_flat_raters_is_described_without_a_test():
    outcome = profile({"x": clip(a=FLAT, b=FLAT)})
    assert outcome.metrics["rho"] == outcome.metrics["high_clips"] == 0
    assert outcome.tables["contrasts"]["p"].isna().all()


def test_ratings_that_never_overlap_are_refused():
    with pytest.raises(rf.InputError, match="two raters"):
        profile({"x": clip(a=[1, np.nan], b=[np.nan, 2])})
