import numpy as np
import pytest

import raterfuse as rf
from raterfuse.agreement.correlation import Concordance
from raterfuse.agreement.differential import Differential
from raterfuse.agreement.draws import estimate
from raterfuse.agreement.draws.chance import rotated
from raterfuse.agreement.icc import Intraclass, spearman_brown
from raterfuse.agreement.krippendorff import LEVELS, IntervalLevel
from raterfuse.agreement.reliability import between_panels, raters_needed
from raterfuse.agreement.statistic import join
from raterfuse.agreement.summary import MAX_RATERS, STATISTICS
from raterfuse.simulation.raters import simulate, wander
from tests.support.panels import as_corpus, drifting, from_level_one, likert_panel, random_walks

KINDS = [Concordance, Intraclass, *LEVELS.values()]


def slow_panel(rng, shared, raters=4, samples=240, width=4.0):
    """Slow traces whose correlation is `shared`."""
    own = np.array([wander(samples, width, rng) for _ in range(raters)])
    return np.sqrt(shared) * wander(samples, width, rng) + np.sqrt(1 - shared) * own


@pytest.mark.parametrize(("gaps", "period"), [(0.0, 30), (0.1, 30), (0.0, 15)])
@pytest.mark.parametrize("kind", KINDS)
def test_a_rotation_equals_the_statistic_of_traces_rolled_after_their_opening(kind, gaps, period):
    rng = np.random.default_rng(0)
    values = np.where(rng.random((6, 30)) < gaps, np.nan, rng.integers(0, 20, (6, 30)))
    opening = np.arange(30) % period < np.c_[[0, 3, 7, 0, 1, 5]]
    turning, rolled = ~np.isnan(values) & ~opening, values.copy()
    for row, shift in enumerate(np.random.default_rng(1).integers(0, turning.sum(axis=1))):
        rolled[row, turning[row]] = np.roll(values[row, turning[row]], -shift)
    found = rotated(kind(values), opening, 3, np.random.default_rng(1))
    np.testing.assert_allclose(found[:, 0], kind(rolled).values())


@pytest.mark.parametrize(
    "kind", [Concordance, Intraclass, IntervalLevel, lambda values: Differential(values, 0)]
)
def test_sums_over_parts_add_up_to_the_whole(kind):
    values = np.random.default_rng(0).integers(1, 6, (5, 40)).astype(float)
    values[0, :25] = np.nan
    statistic = kind(values)
    parts = [statistic.sums(statistic.traces[:, span], span) for span in (slice(0, 13), slice(13, None))]
    np.testing.assert_allclose(statistic.of(tuple(map(np.add, *parts))), statistic.values())


def claims(make, clips, count, statistic="spearman"):
    """The share of `count` corpora whose raters are said to agree."""
    rng = np.random.default_rng(0)
    corpora = (as_corpus(make(rng) for _ in range(clips)) for _ in range(count))
    found = (rf.measure_agreement(corpus, draws=59, only=[statistic]).overall for corpus in corpora)
    return np.mean([overall[statistic].beyond_chance for overall in found])


@pytest.mark.parametrize("make", [lambda rng: likert_panel(rng, 0), random_walks, from_level_one])
def test_independent_raters_of_one_clip_are_said_to_agree_about_one_time_in_twenty(make):
    assert 0.005 <= claims(make, 1, 300) <= 0.075


@pytest.mark.parametrize("statistic", ["spearman", "icc_3_1", "alpha_nominal"])
@pytest.mark.parametrize("make", [from_level_one, drifting])
def test_what_raters_do_whatever_the_clip_is_not_agreement(make, statistic):
    assert claims(make, 8, 20, statistic) <= 0.15


def test_a_common_start_is_not_agreement_when_clips_are_joined_either():
    rng = np.random.default_rng(0)
    corpora = (as_corpus(from_level_one(rng) for _ in range(5)) for _ in range(20))
    found = [rf.measure_agreement(corpus, joined=True, only=()).overall["spearman"] for corpus in corpora]
    assert np.mean([each.beyond_chance for each in found]) <= 0.15


def test_real_agreement_shows_through_a_common_start_and_on_a_drifting_signal():
    assert claims(lambda rng: from_level_one(rng, shared=0.5), 8, 10) == 1
    assert claims(lambda rng: random_walks(rng)[0] + 3 * slow_panel(rng, 0, samples=238), 1, 50) >= 0.9


def test_a_large_panel_drawn_in_groups_has_its_exact_values_and_a_fair_chance_level():
    assert claims(lambda rng: slow_panel(rng, 0, raters=60, samples=60), 1, 40) <= 0.15
    values = slow_panel(np.random.default_rng(0), 0.3, raters=120, samples=100)
    found = rf.measure_agreement(as_corpus([values]), draws=19).overall["ccc"]
    assert found.value == pytest.approx(rf.mean_ccc(values))
    assert found.beyond_chance and found.lower < found.value < found.upper


def test_the_interval_of_a_clip_with_few_ups_and_downs_still_holds_the_true_agreement():
    rng = np.random.default_rng(0)
    corpora = (as_corpus([slow_panel(rng, 0.5, width=12.0)]) for _ in range(150))
    found = [rf.measure_agreement(corpus, draws=59, only=()).overall["icc_3_1"] for corpus in corpora]
    assert np.mean([each.lower <= 0.5 <= each.upper for each in found]) >= 0.93


def test_agreement_prints_briefly_and_becomes_a_frame_and_a_figure():
    found = rf.measure_agreement(simulate(30, 40)[0], draws=19)
    assert "30 clips" in repr(found) and len(repr(found)) < 1500 and "<table>" in found._repr_html_()
    assert found.to_frame().set_index("statistic")["value"]["ccc"] == found.overall["ccc"].value
    assert [label.get_text() for label in found.plot().get_yticklabels()] == list(STATISTICS.values())


def test_a_few_rotations_of_many_clips_give_the_chance_level_of_their_mean():
    rng = np.random.default_rng(0)
    by_chance = [rf.mean_ccc(slow_panel(rng, 0)) for _ in range(400)]
    found = rf.measure_agreement(as_corpus(slow_panel(rng, 0.5) for _ in range(25))).overall["ccc"]
    assert found.chance_95 - found.chance == pytest.approx(1.645 * np.std(by_chance) / 5, rel=0.3)
    assert found.beyond_chance


def test_the_interval_holds_the_true_agreement_of_slow_raters_about_95_times_in_100():
    rng = np.random.default_rng(0)
    found = [estimate(Intraclass(slow_panel(rng, 0.5, samples=480)), rng) for _ in range(200)]
    assert 0.9 <= np.mean([each.lower <= 0.5 <= each.upper for each in found]) <= 0.99


@pytest.mark.parametrize("clips", [1, 3, 9])
def test_every_statistic_has_its_value_inside_an_interval_and_above_chance(clips):
    corpus = simulate(clips, 600)[0]
    overall = rf.measure_agreement(corpus).overall
    assert list(overall) == list(STATISTICS)
    for found in overall.values():
        assert found.lower < found.value < found.upper <= 1
        assert found.chance < found.chance_95
    assert overall["alpha_ordinal"].value == pytest.approx(
        np.mean([rf.krippendorff_alpha(clip, "ordinal") for clip in corpus.values()])
    )
    assert overall["cronbach"].beyond_chance


def test_one_clip_gives_the_values_of_the_single_functions():
    clip = simulate(1, 100)[0]["clip01"]
    values = {name: found.value for name, found in rf.measure_agreement(clip).overall.items()}
    expected = rf.icc(clip) | {
        "spearman": rf.mean_spearman(clip),
        "sda": rf.signed_differential_agreement(clip),
    }
    assert {name: values[name] for name in expected} == pytest.approx(expected)


def test_the_units_of_the_scale_change_no_statistic():
    values = slow_panel(np.random.default_rng(0), 0.5) + 10
    small, large = (rf.measure_agreement(as_corpus([values * unit])).overall for unit in (1e-4, 1e4))
    assert [found.value for found in small.values()] == pytest.approx(
        [found.value for found in large.values()]
    )


def test_negative_ratings_have_no_ratio_alpha():
    overall = rf.measure_agreement(as_corpus([slow_panel(np.random.default_rng(0), 0.5)])).overall
    assert [name for name, found in overall.items() if np.isnan(found.value)] == ["alpha_ratio"]


def test_two_measured_panels_agree_as_spearman_and_brown_predict():
    rng = np.random.default_rng(0)
    corpus = as_corpus([slow_panel(rng, 0.3, raters=11, samples=20_000, width=1.0)])
    np.testing.assert_allclose(
        between_panels(corpus, 50, rng), spearman_brown(0.3, np.arange(1, 6)), atol=0.02
    )
    assert raters_needed(0.3, 0.8) == 10
    assert np.isnan(raters_needed(-0.1, 0.8))


def test_inputs_past_the_limits_are_refused():
    with pytest.raises(rf.InputError, match="raters are rows"):
        rf.measure_agreement(rf.Ratings(np.zeros((MAX_RATERS + 1, 4)), rate_hz=1.0))
    with pytest.raises(rf.InputError, match="too many to join"):
        join([((f"rater{i}",), np.zeros((1, 100))) for i in range(1000)])
    with pytest.raises(rf.InputError, match="Give Ratings"):
        rf.measure_agreement(np.zeros((2, 4)))
