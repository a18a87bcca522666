from dataclasses import dataclass, replace

import numpy as np
import pytest

import raterfuse as rf
from raterfuse import fusion
from raterfuse.dataset import Dataset
from raterfuse.evaluation.referee import HeldOut, SplitHalf
from raterfuse.evaluation.trial import Trial
from raterfuse.fusion.mean import Mean, weighted_mean
from raterfuse.fusion.method import PerClip, gold_of
from raterfuse.metrics import pearson
from raterfuse.simulation.raters import SimulatedRater, simulate, wander
from raterfuse.timegrid import advance

both = pytest.mark.parametrize("referee", [HeldOut(), SplitHalf()], ids=lambda referee: referee.name)


@dataclass(frozen=True, kw_only=True)
class Altered(PerClip):
    change: object

    def fuse(self, clip):
        return gold_of(replace(clip, scale=None), self.change(weighted_mean(clip.values)))


def judged(referee, corpus, method):
    return referee.evaluate(
        Trial(dataset=Dataset(name="test", corpus=corpus), method=method, gold={}, folds=())
    )


@pytest.fixture(scope="module")
def corpus():
    return simulate(6, 150)[0]


def test_held_out_is_the_correlation_with_the_rater_left_out():
    rng = np.random.default_rng(0)
    values = rng.normal(size=300) + rng.normal(size=(3, 300))  # white, so the best shift is 0
    table = judged(HeldOut(), {"clip": rf.Ratings(values, rate_hz=2.0)}, Mean()).tables["scores"]
    expected = [np.corrcoef(values[i], np.delete(values, i, 0).mean(axis=0))[0, 1] for i in range(3)]
    assert table.sort_values("rater")["r"].tolist() == pytest.approx(expected)
    assert table["mean_r"].tolist() == table["r"].tolist()


@both
def test_clips_that_the_data_set_aside_for_testing_play_no_part(referee, corpus):
    dataset = Dataset(name="test", corpus=corpus, split={"clip01": "test", "clip02": "validation"})
    outcome = referee.evaluate(Trial(dataset=dataset, method=Mean(), gold={}, folds=()))
    others = {name: clip for name, clip in corpus.items() if name != "clip01"}
    assert outcome.metrics == judged(referee, others, Mean()).metrics


def test_split_half_reliability_is_that_of_test_theory():
    rng = np.random.default_rng(0)
    values = rng.normal(size=20_000) + rng.normal(size=(4, 20_000))  # each rater's reliability is 1/2
    outcome = judged(SplitHalf(), {"clip": rf.Ratings(values, rate_hz=2.0)}, Mean())
    assert (outcome.metrics["r"], outcome.metrics["reliability"]) == pytest.approx((2 / 3, 4 / 5), abs=0.01)
    assert len(outcome.tables["scores"]) == 6  # three ways to halve four, each in both directions


@both
def test_shrinking_or_shifting_wins_nothing(referee, corpus):
    assert judged(referee, corpus, Altered(change=lambda t: 3 + t / 100)).metrics["gain"] == pytest.approx(0)
    assert abs(judged(referee, corpus, Altered(change=lambda t: advance(t, 1))).metrics["gain"]) < 0.002
    assert judged(referee, corpus, Altered(change=np.zeros_like)).metrics["r"] == 0


@both
def test_smoothing_wins_only_where_it_brings_the_result_nearer_to_the_truth(referee):
    corpus, truth = simulate(6, 150, raters=dict.fromkeys("abcd", SimulatedRater(noise=0.5)))
    methods = [fusion.build("mean", {"smooth_after_s": width}) for width in (0, 4, 16, 64)]
    true = [np.mean([pearson(g.values, truth[n]) for n, g in rf.fuse(corpus, m).items()]) for m in methods]
    said = [judged(referee, corpus, method).metrics["r"] for method in methods]
    assert np.argsort(said).tolist() == np.argsort(true).tolist()
    assert said[3] < said[2] < said[1]


def test_a_method_that_ignores_the_ratings_is_perfectly_reliable_and_scores_nothing(corpus):
    fixed = Altered(change=lambda trace: wander(len(trace), 2, np.random.default_rng(0)))
    metrics = judged(SplitHalf(), corpus, fixed).metrics
    assert metrics["reliability"] == pytest.approx(1)
    assert metrics["r"] < 0.2 < 0.5 < metrics["mean_r"]


@both
def test_a_better_method_wins_and_unrelated_raters_score_near_zero(referee, corpus):
    assert judged(referee, corpus, rf.Consensus()).metrics["gain"] > 0.01
    unrelated, _ = simulate(10, 150, raters=dict.fromkeys("abcd", SimulatedRater(gain=0.0, noise=0.6)))
    assert judged(referee, unrelated, rf.Consensus()).metrics["r"] < 0.1


def test_the_time_control_scores_only_where_clips_share_a_course(corpus):
    rising = {
        n: replace(c, values=c.values + np.arange(c.samples) / 20, scale=None) for n, c in corpus.items()
    }
    assert judged(HeldOut(), corpus, Mean()).metrics["time_r"] < 0.2
    assert judged(HeldOut(), {"one": rising["clip01"]}, Mean()).metrics["time_r"] > 0.7
    assert judged(HeldOut(), rising, Mean()).metrics["time_r"] > 0.5


def test_a_held_out_rater_is_hidden_from_the_method_in_every_form(corpus):
    seen = []

    class Spy(Mean):
        def fuse(self, clip):
            assert clip.comparisons.reference_s.tolist() == [judges.index(r) for r in clip.comparisons.raters]
            assert clip.comparisons.raters[-1] == "no trace"
            seen.append((clip.raters, clip.changes.raters, clip.comparisons.raters[:-1]))
            return super().fuse(clip)

    clip = corpus["clip01"]
    judges, times = (*clip.raters, "no trace"), np.arange(len(clip.raters) + 1)
    answers = rf.Comparisons(
        reference_s=times, nearer_s=times + 9, farther_s=times + 20, excerpt_s=2, raters=judges
    )
    judged(HeldOut(), {"clip": replace(clip, changes=clip, comparisons=answers)}, Spy())
    assert sorted(seen) == sorted((tuple(r for r in clip.raters if r != out),) * 3 for out in clip.raters)


def test_a_large_panel_is_left_out_in_groups_and_everyone_is_scored_once():
    corpus, _ = simulate(1, 60, raters={f"r{i}": SimulatedRater() for i in range(25)})
    assert sorted(judged(HeldOut(folds=3), corpus, Mean()).tables["scores"]["rater"]) == sorted(
        corpus["clip01"].raters
    )


@both
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["mean", "ewe", "em", "dba", "consensus"])
def test_any_method_is_judged_on_gaps_flat_raters_and_partial_panels(referee, name):
    corpus, _ = simulate(3, 50)
    values = corpus["clip01"].values.copy()
    values[0], values[1, :20], values[2] = 3, np.nan, np.nan
    corpus |= {
        "clip01": replace(corpus["clip01"], values=values),
        "clip02": corpus["clip02"].select(["sim4"]),
    }
    outcome = judged(referee, corpus, fusion.build(name, {}))
    assert set(outcome.tables["scores"]["clip"]) == {"clip01", "clip03"}
    assert np.isfinite(list(outcome.metrics.values())).all()


@both
def test_flat_ratings_give_a_note_and_too_few_raters_are_refused(referee, corpus):
    outcome = judged(referee, {"clip": rf.Ratings(np.ones((4, 20)), rate_hz=1.0)}, Mean())
    assert (outcome.metrics, len(outcome.notes)) == ({}, 1)
    with pytest.raises(rf.InputError, match="has at most 2"):
        referee.check(Dataset(name="test", corpus={"clip": corpus["clip01"].select(["sim1", "sim2"])}))
