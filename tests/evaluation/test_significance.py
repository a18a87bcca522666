import numpy as np
import pytest
from scipy import stats

from raterfuse.evaluation import significance
from raterfuse.evaluation.moments import ccc_of_sums

GROUPS = [np.random.default_rng(n).normal(0.1 * n, 0.3, 6 + n) for n in range(4)]


def against_first(total):
    """Sums are (methods, [sum, count]); the differences of means from method 0, for one seed."""
    means = total[..., 0] / total[..., 1]
    return (means[..., 1:] - means[..., :1])[..., None]


def intervals(scores):
    return significance.simultaneous(np.stack([scores, np.ones_like(scores)], axis=-1), against_first)


def test_t_test_matches_statsmodels_and_leaves_out_gaps():
    from statsmodels.stats.weightstats import ttest_ind

    test = significance.t_test([*GROUPS[0], np.nan], GROUPS[3])
    assert (test.statistic, test.p, *test.df) == pytest.approx(ttest_ind(GROUPS[0], GROUPS[3]))


def test_anova_matches_statsmodels():
    from statsmodels.stats.oneway import anova_oneway

    test, expected = significance.anova(GROUPS), anova_oneway(GROUPS, use_var="equal")
    assert (test.statistic, test.p, *test.df) == pytest.approx(
        (expected.statistic, expected.pvalue, *expected.df)
    )


def test_tukey_matches_scipy_with_unequal_groups():
    expected = stats.tukey_hsd(*GROUPS[:3])
    high = expected.confidence_interval().high
    pairs = significance.tukey(GROUPS[:3])
    assert list(pairs) == [(0, 1), (0, 2), (1, 2)]
    for pair, (gap, margin, p) in pairs.items():
        assert (gap, gap + margin, p) == pytest.approx(
            (expected.statistic[pair], high[pair], expected.pvalue[pair])
        )


def test_bonferroni_matches_statsmodels():
    from statsmodels.stats.multitest import multipletests

    p = [0.001, 0.04, 0.5]
    assert significance.bonferroni(p) == pytest.approx(multipletests(p, method="bonferroni")[1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("groups", [([1.0], [2.0]), ([], [1.0, 2.0]), ([1.0, 1.0], [2.0, 2.0])])
def test_too_few_values_or_no_spread_give_no_verdict(groups):
    assert np.isnan(significance.t_test(*groups).p)
    assert np.isnan(significance.anova(groups).p)
    assert significance.tukey(groups) == {}


def test_repeating_a_persons_clips_adds_no_evidence():
    values, first, people = np.concatenate(GROUPS[::3]), np.arange(15) < 6, np.arange(15)
    once = significance.clustered_p(values, first, people)
    assert significance.clustered_p(*(np.tile(a, 10) for a in (values, first, people))) == pytest.approx(once)
    assert once == pytest.approx(stats.ttest_ind(*GROUPS[::3], equal_var=False).pvalue, rel=0.3)


def test_clustered_p_keeps_its_level_where_the_t_test_does_not():
    rng, people = np.random.default_rng(0), np.repeat(np.arange(20), 8)
    first, false_alarms = people < 10, []
    for _ in range(300):
        values = rng.normal(size=20)[people] + 0.3 * rng.normal(size=len(people))
        plain = significance.t_test(values[first], values[~first]).p
        false_alarms.append([significance.clustered_p(values, first, people) < 0.05, plain < 0.05])
    clustered, plain = np.mean(false_alarms, axis=0)
    assert 0.02 < clustered < 0.08
    assert plain > 0.3


@pytest.mark.filterwarnings("error")
def test_a_group_of_one_person_has_no_clustered_p():
    assert np.isnan(significance.clustered_p(np.arange(4.0), [1, 1, 0, 0], ["a", "a", "b", "c"]))


def test_one_difference_of_means_gets_the_paired_t_interval():
    scores = np.random.default_rng(1).normal(size=(9, 2))
    found = intervals(scores)
    expected = stats.ttest_rel(scores[:, 1], scores[:, 0]).confidence_interval()
    assert found.difference + found.alone == pytest.approx(expected.high)
    assert found.difference - found.together == pytest.approx(expected.low)


def test_copies_of_one_method_cost_no_width():
    scores = np.random.default_rng(2).normal(size=(12, 2))[:, [0] + [1] * 30]
    found = intervals(scores)
    assert found.together == pytest.approx(found.alone, rel=0.02)


def test_the_best_of_many_equal_methods_is_seldom_called_better(monkeypatch):
    """Pooled CCC of 60 methods against a 61st, for 21 people with 1 to 10 clips, as on VerBIO's test part."""
    monkeypatch.setattr(significance, "_ROTATIONS", 1000)
    rng, wrong = np.random.default_rng(3), []

    def scatter(of_people, of_methods, of_seeds):
        shapes = [(21, 1, 1), (21, 61, 1), (21, 61, 3)]
        return sum(
            rng.normal(0, sd, shape)
            for sd, shape in zip((of_people, of_methods, of_seeds), shapes, strict=True)
        )

    def differences(total):
        ccc = ccc_of_sums(total)
        return ccc[..., 1:, :] - ccc[..., :1, :]

    for _ in range(300):
        y, r = scatter(0.7, 0.2, 0), np.tanh(0.3 + scatter(0.2, 0.1, 0.1))
        x = 0.3 * y + scatter(0.4, 0.2, 0.15)
        means = np.stack([np.ones_like(x), x, y, x * x + 0.5, y * y + 0.5, x * y + 0.5 * r], axis=-1)
        found = significance.simultaneous(rng.choice([1, 4, 10], (21, 1, 1, 1)) * means, differences)
        wrong.append([(abs(found.difference) > margin).any() for margin in (found.together, found.alone)])
    together, alone = np.mean(wrong, axis=0)
    assert 0.015 < together < 0.08
    assert alone > 0.5


def test_noise_between_seeds_widens_the_interval():
    by_seed = np.array([[0.1, 0.3, 0.5, 0.7]])
    same_for_everyone = np.ones((10, 1, 1))
    found = significance.simultaneous(same_for_everyone, lambda total: 0 * total + by_seed)
    assert found.difference == pytest.approx(0.4)
    assert found.alone == pytest.approx(stats.t.ppf(0.975, 9) * stats.sem(by_seed[0]))


@pytest.mark.filterwarnings("error")
def test_one_person_gives_a_difference_but_no_interval():
    found = intervals(np.array([[1.0, 3.0]]))
    assert found.difference == pytest.approx([2])
    assert np.isnan(found.together).all()
