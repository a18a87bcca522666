"""Every agreement statistic of a corpus, each with an interval and a chance level."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from raterfuse.agreement.correlation import Concordance, Spearman
from raterfuse.agreement.differential import MARGIN, Differential
from raterfuse.agreement.icc import STEPPED_UP, Intraclass, spearman_brown
from raterfuse.agreement.krippendorff import LEVELS
from raterfuse.agreement.resampling import BLOCKS, p_value, quantile, resampled, resampled_mean, shifted
from raterfuse.agreement.statistic import Statistic
from raterfuse.errors import require
from raterfuse.ratings import Array, Corpus, Ratings, as_corpus

STATISTICS = {
    "spearman": "Spearman's rho",
    "ccc": "Lin's CCC",
    "icc_1_1": "ICC(1,1)",
    "icc_2_1": "ICC(2,1)",
    "icc_3_1": "ICC(3,1)",
    "icc_1_k": "ICC(1,k)",
    "icc_2_k": "ICC(2,k)",
    "icc_3_k": "ICC(3,k)",
    "cronbach": "Cronbach's alpha",
    **{f"alpha_{level}": f"Krippendorff's alpha, {level}" for level in LEVELS},
    "sda": "Signed differential agreement",
    "sda_kappa": "Signed differential agreement, kappa",
}
DRAWS, MAX_DRAWS = 199, 10_000
SIGNIFICANCE = 0.05
MAX_RATERS = 1000  # on one clip: time and memory grow with the number of pairs

Progress: TypeAlias = Callable[[float], object]  # is told each share of the work as it is done

_OF_THE_MEAN = STEPPED_UP | {"cronbach": "icc_3_1"}
_FEWEST_SHIFTS = 19


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A statistic with its 95% interval, and what unrelated raters with the same traces would reach."""

    value: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    chance: float = np.nan  # the median over circular shifts
    chance_95: float = np.nan  # 5% of the shifts exceed this
    p: float = np.nan

    @property
    def beyond_chance(self) -> bool:
        return self.p <= SIGNIFICANCE

    def of_the_mean(self, raters: float) -> Estimate:
        """From the reliability of one rater to that of the mean of several."""
        parts = ("value", "lower", "upper", "chance", "chance_95")
        return replace(self, **{part: float(spearman_brown(getattr(self, part), raters)) for part in parts})


@dataclass(frozen=True, kw_only=True)
class ClipAgreement:
    raters: float  # for each sample that has two or more, as a harmonic mean
    values: Mapping[str, float]  # of each of `STATISTICS`
    spearman: Estimate
    spearman_without: Mapping[str, float]  # with this rater left out
    reliability_without: Mapping[str, float]  # ICC(3,k), likewise


@dataclass(frozen=True, kw_only=True)
class Agreement:
    overall: Mapping[str, Estimate]  # of each of `STATISTICS`: the mean over clips
    clips: Mapping[str, ClipAgreement]
    raters: float  # the k of the overall ICCs
    over_clips: bool  # whether intervals come from resampling clips, and not blocks within each


@dataclass(frozen=True)
class _Draws:
    value: float
    errors: Array
    by_chance: Array


def measure_agreement(
    corpus: Corpus | Ratings,
    *,
    draws: int = DRAWS,
    seed: int = 0,
    progress: Progress | None = None,
) -> Agreement:
    """Every agreement statistic, computed within each clip and averaged over the clips.

    Args:
        corpus: A mapping of clip names to `Ratings`, or one clip.
        draws: The number of random draws behind each chance level and interval.
        seed: The seed of those draws.
        progress: Called with each share of the work as it is done.

    Returns:
        An `Agreement`, whose `overall` maps each statistic's name to an `Estimate`.

    Example:
        >>> clip = Ratings([np.arange(40.0) ** 2, np.arange(40.0)], rate_hz=1.0)
        >>> round(measure_agreement(clip).overall["spearman"].value, 6)
        1.0
    """
    corpus = as_corpus(corpus)
    check_draws(draws)
    for name, clip in corpus.items():
        require(
            len(clip.raters) <= MAX_RATERS,
            f"Clip {name!r} has {len(clip.raters)} raters, and the limit is {MAX_RATERS}. "
            "Check that raters are rows and samples are columns.",
        )
    rng = np.random.default_rng(seed)
    shared = sum(bool((clip.rated.sum(axis=0) > 1).any()) for clip in corpus.values())
    over_clips = shared >= BLOCKS
    # The mean over many clips needs only a few shifts of each, because they combine freely.
    shifts = max(_FEWEST_SHIFTS, -(-draws // max(shared, 1)))
    margin, signed = MARGIN * span_of(corpus), any((clip.values < 0).any() for clip in corpus.values())

    clips, drawn = {}, []
    for name in corpus:
        statistics = list(_statistics(corpus[name], margin, signed))
        own: dict[str, _Draws] = {}
        for statistic in statistics:
            in_full = isinstance(statistic, Spearman)
            resamples = draws if in_full or not over_clips else 0
            own |= _draw(statistic, draws if in_full else shifts, resamples, rng)
            if progress:
                progress(1 / (len(statistics) * len(corpus)))
        clips[name] = _clip(corpus[name], statistics, own)
        drawn.append(own)

    sizes = [clip.raters for clip in clips.values() if not np.isnan(clip.raters)]
    raters = len(sizes) / sum(1 / size for size in sizes) if sizes else np.nan
    overall = {
        name: _overall([own[name] for own in drawn if name in own], over_clips, draws, rng)
        for name in STATISTICS
    }
    overall |= {name: overall[one].of_the_mean(raters) for name, one in _OF_THE_MEAN.items()}
    return Agreement(overall=overall, clips=clips, raters=raters, over_clips=over_clips)


def estimate(statistic: Statistic, rng: np.random.Generator) -> Estimate:
    """The first of the statistic's values, for one panel."""
    return _estimate(_draw(statistic, DRAWS, DRAWS, rng).get(statistic.names[0]))


def check_draws(draws: int) -> None:
    require(_FEWEST_SHIFTS <= draws <= MAX_DRAWS, f"draws is {draws}; give {_FEWEST_SHIFTS} to {MAX_DRAWS}.")


def span_of(corpus: Corpus) -> float:
    """The length of the rating scale or, where none is known, the range of the ratings."""
    ends = [
        clip.scale or (np.fmin.reduce(clip.values, None), np.fmax.reduce(clip.values, None))
        for clip in corpus.values()
    ]
    return float(np.nan_to_num(np.fmax.reduce(ends, None) - np.fmin.reduce(ends, None)))


def _statistics(clip: Ratings, margin: float, signed: bool) -> Iterator[Statistic]:
    yield from (kind(clip.values) for kind in (Spearman, Intraclass, Concordance))
    yield from (kind(clip.values) for level, kind in LEVELS.items() if not (signed and level == "ratio"))
    yield Differential(clip.values, margin)


def _draw(statistic: Statistic, shifts: int, resamples: int, rng: np.random.Generator) -> dict[str, _Draws]:
    values = statistic.values()
    if not np.isfinite(values).any():
        return {}
    errors = resampled(statistic, resamples, rng) if resamples else np.empty((len(values), 0))
    parts = zip(statistic.names, values.tolist(), errors, shifted(statistic, shifts, rng), strict=True)
    return {name: _Draws(value, *rest) for name, value, *rest in parts if np.isfinite(value)}


def _clip(clip: Ratings, statistics: list[Statistic], drawn: Mapping[str, _Draws]) -> ClipAgreement:
    spearman, intraclass = statistics[:2]
    assert isinstance(spearman, Spearman) and isinstance(intraclass, Intraclass)
    raters, names = intraclass.raters_per_sample(), [clip.raters[row] for row in spearman.rows]
    values = {name: drawn[name].value if name in drawn else np.nan for name in STATISTICS}
    values |= {name: float(spearman_brown(values[one], raters)) for name, one in _OF_THE_MEAN.items()}
    can_spare = len(names) > 2
    return ClipAgreement(
        raters=raters,
        values=values,
        spearman=_estimate(drawn.get("spearman")),
        spearman_without=dict(zip(names, spearman.without_each(), strict=True)) if can_spare else {},
        reliability_without=dict(zip(names, intraclass.without_each(), strict=True)) if can_spare else {},
    )


def _overall(clips: list[_Draws], over_clips: bool, draws: int, rng: np.random.Generator) -> Estimate:
    if len(clips) < 2:
        return _estimate(clips[0] if clips else None)
    values = np.array([clip.value for clip in clips])
    if over_clips:
        errors = resampled_mean(values, draws, rng)
    else:
        errors = np.mean([clip.errors for clip in clips], axis=0)
    shifts = np.array([clip.by_chance for clip in clips])
    by_chance = rng.permuted(shifts[:, np.arange(draws) % shifts.shape[1]], axis=1).mean(axis=0)
    # The centre of n shifts is itself uncertain, and their spread about it is too small.
    centre, count = by_chance.mean(), shifts.shape[1]
    by_chance = centre + (by_chance - centre) * np.sqrt((count + 1) / (count - 1))
    return _estimate(_Draws(float(values.mean()), errors, by_chance))


def _estimate(drawn: _Draws | None) -> Estimate:
    if drawn is None:
        return Estimate()
    # Symmetric, because agreement in a short clip runs low, and percentiles would lean the same way.
    reach = quantile(np.abs(drawn.errors), 1 - SIGNIFICANCE)
    return Estimate(
        value=drawn.value,
        lower=max(drawn.value - reach, min(drawn.value, -1.0)),
        upper=min(drawn.value + reach, 1.0),
        chance=quantile(drawn.by_chance, 0.5),
        chance_95=quantile(drawn.by_chance, 1 - SIGNIFICANCE),
        p=p_value(drawn.value, drawn.by_chance),
    )
