"""Every agreement statistic of a corpus, each with an interval and a chance level."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from raterfuse.agreement.correlation import Concordance, Spearman
from raterfuse.agreement.differential import MARGIN, Differential
from raterfuse.agreement.draws import DRAWS, Draws, Estimate, Kind, chance, draw, mean_of
from raterfuse.agreement.draws.plots import plot_estimates
from raterfuse.agreement.draws.resampling import BLOCKS, block_weights
from raterfuse.agreement.icc import STEPPED_UP, Intraclass, spearman_brown
from raterfuse.agreement.krippendorff import LEVELS
from raterfuse.agreement.statistic import Statistic, join
from raterfuse.errors import require
from raterfuse.messages import plural
from raterfuse.notebook import Shown
from raterfuse.ratings import Array, Corpus, Ratings, as_corpus

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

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
JOINED = "all clips joined"
MAX_DRAWS = 10_000
MAX_RATERS = 1000  # on one clip: memory grows with the number of pairs

Progress: TypeAlias = Callable[[float], object]  # is told each share of the work as it is done

_OF_THE_MEAN = STEPPED_UP | {"cronbach": "icc_3_1"}
_COUNTED = ("alpha_nominal", *Differential.names)  # these count matches, and the rest are correlations
_FEWEST_ROTATIONS = 19


@dataclass(frozen=True, kw_only=True)
class ClipAgreement:
    raters: float  # for each sample that has two or more, as a harmonic mean
    values: Mapping[str, float]  # of each of `STATISTICS`
    spearman: Estimate
    spearman_without: Mapping[str, float]  # with this rater left out
    reliability_without: Mapping[str, float]  # ICC(3,k), likewise


@dataclass(frozen=True, repr=False, kw_only=True)
class Agreement(Shown):
    overall: Mapping[str, Estimate]  # of each of `STATISTICS`: the mean over clips
    clips: Mapping[str, ClipAgreement]
    raters: float  # the k of the overall ICCs
    over_clips: bool  # whether intervals come from resampling clips, and not blocks within each
    between_clips: float  # Spearman's rho between traces of different clips; 0 for fewer than three clips

    def to_frame(self) -> pd.DataFrame:
        """A row for each statistic: its value, interval, chance level and p."""
        import pandas as pd

        return pd.DataFrame(list(self._rows()))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each statistic with its interval, against what chance reaches."""
        return plot_estimates({STATISTICS[name]: found for name, found in self.overall.items()}, ax)

    def _headline(self) -> str:
        return (
            f"Agreement on {plural(len(self.clips), 'clip')}. Spearman's rho is {self.overall['spearman']}."
        )

    def _rows(self) -> Iterable[Mapping[str, object]]:
        return ({"statistic": name, **asdict(found)} for name, found in self.overall.items())


def measure_agreement(
    corpus: Corpus | Ratings,
    *,
    draws: int = DRAWS,
    seed: int = 0,
    progress: Progress | None = None,
    only: Collection[str] = STATISTICS,
    joined: bool = False,
) -> Agreement:
    """Every agreement statistic, computed within each clip and averaged over the clips.

    Args:
        corpus: A mapping of clip names to `Ratings`, or one clip.
        draws: The number of random draws behind each chance level and interval.
        seed: The seed of those draws.
        progress: Called with each share of the work as it is done.
        only: The statistics that are wanted. To save time, others may be left as NaN.
        joined: Whether to put the clips end to end, which also rewards agreeing on a clip's level.

    Returns:
        An `Agreement`, whose `overall` maps each statistic's name to an `Estimate`.

    Example:
        >>> clip = Ratings([[t**2 for t in range(40)], list(range(40))], rate_hz=1.0)
        >>> round(measure_agreement(clip).overall["spearman"].value, 6)
        1.0
    """
    corpus = as_corpus(corpus)
    check_draws(draws)
    rng = np.random.default_rng(seed)
    corpus, habits = _end_to_end(corpus) if joined else (corpus, _habits(corpus))
    for name, clip in corpus.items():
        require(
            len(clip.raters) <= MAX_RATERS,
            f"Clip {name!r} has {len(clip.raters)} raters, and the limit is {MAX_RATERS}. "
            "Check that raters are rows and samples are columns.",
        )
    shared = sum(bool((clip.rated.sum(axis=0) > 1).any()) for clip in corpus.values())
    over_clips = shared >= BLOCKS
    # The mean over many clips needs only a few rotations of each, because they combine freely.
    rotations = max(_FEWEST_ROTATIONS, -(-draws // max(shared, 1)))
    kinds = _kinds(corpus, only)

    clips, drawn, drifting = {}, list[dict[str, Draws]](), list[Array]()
    for (name, clip), (opening, shapes, course) in zip(corpus.items(), habits, strict=True):
        weights = block_weights(BLOCKS, draws, rng)
        statistics, own = {}, dict[str, Draws]()
        for kind in kinds:
            statistics[kind] = kind(clip.values)
            in_full = kind is Spearman  # it has an interval and a chance level for each clip
            own |= draw(
                statistics[kind],
                kind,
                clip.values,
                opening,
                rotations=draws if in_full else rotations,
                weights=weights if in_full or not over_clips else None,
                rng=rng,
            )
            if progress:
                progress(1 / (len(kinds) * len(corpus)))
        rho = Estimate()
        if "spearman" in own:
            drifting.append(course + chance.with_random_signs(shapes, draws, rng))
            rho = own["spearman"].at_least(drifting[-1]).estimate()
        clips[name] = _clip(clip, statistics, own, rho, shapes.stretches)
        drawn.append(own)

    found = ((name, [own[name] for own in drawn if name in own]) for name in STATISTICS)
    means = {name: mean_of(each, over_clips, draws, rng) for name, each in found if each}
    if plain := means.get("spearman"):
        # Drift is measured on rho, and raises the chance level of every statistic alike.
        raised = plain.at_least(np.mean(drifting, axis=0))
        means = {name: each.raised_like(plain, raised) for name, each in means.items()} | {"spearman": raised}
    sizes = [clip.raters for clip in clips.values() if not np.isnan(clip.raters)]
    raters = len(sizes) / sum(1 / size for size in sizes) if sizes else np.nan
    overall = {name: means[name].estimate() if name in means else Estimate() for name in STATISTICS}
    stretches = len(habits) ** 2 / sum(1 / clip.shapes.stretches for clip in habits)
    overall |= {
        name: overall[name].for_slow_traces(stretches, raters) for name in overall if name not in _COUNTED
    }
    overall |= {name: overall[one].of_the_mean(raters) for name, one in _OF_THE_MEAN.items()}
    return Agreement(
        overall=overall,
        clips=clips,
        raters=raters,
        over_clips=over_clips,
        between_clips=float(np.mean([clip.course for clip in habits])),
    )


def check_draws(draws: int) -> None:
    require(
        _FEWEST_ROTATIONS <= draws <= MAX_DRAWS, f"draws is {draws}; give {_FEWEST_ROTATIONS} to {MAX_DRAWS}."
    )


def span_of(corpus: Corpus) -> float:
    """The length of the rating scale or, where none is known, the range of the ratings."""
    ends = [
        clip.scale or (np.fmin.reduce(clip.values, None), np.fmax.reduce(clip.values, None))
        for clip in corpus.values()
    ]
    return float(np.nan_to_num(np.fmax.reduce(ends, None) - np.fmin.reduce(ends, None)))


class _Habits(NamedTuple):
    """What a clip's chance level must allow for."""

    opening: NDArray[np.bool_]
    shapes: chance.Shapes
    course: float


def _habits(corpus: Corpus) -> list[_Habits]:
    shapes = [chance.Shapes.of(clip.values) for clip in corpus.values()]
    courses = chance.common_course([each.mean for each in shapes], [clip.rate_hz for clip in corpus.values()])
    return list(map(_Habits, (chance.openings(clip.values) for clip in corpus.values()), shapes, courses))


def _end_to_end(corpus: Corpus) -> tuple[Corpus, list[_Habits]]:
    """The corpus as one clip, which has an opening wherever one of its parts starts."""
    clips = list(corpus.values())
    whole = join_clips(corpus)
    opening = join([(clip.raters, chance.openings(clip.values).astype(float)) for clip in clips])[1] == 1
    shapes = chance.Shapes.of(whole.values)
    parts = np.split(shapes.mean, np.cumsum([clip.samples for clip in clips[:-1]], dtype=np.intp))
    course = chance.common_course(parts, [clip.rate_hz for clip in clips]).mean()
    return {JOINED: whole}, [_Habits(opening, shapes, course)]


def join_clips(corpus: Corpus) -> Ratings:
    """The clips end to end. The rate only labels the samples."""
    names, values = join([(clip.raters, clip.values) for clip in corpus.values()])
    scales = {clip.scale for clip in corpus.values()}
    return Ratings(values, raters=names, rate_hz=1.0, scale=scales.pop() if len(scales) == 1 else None)


def _kinds(corpus: Corpus, only: Collection[str]) -> list[Kind]:
    """Rho and the ICCs, which the rest depends on, and the others that are wanted and defined."""
    signed = any((clip.values < 0).any() for clip in corpus.values())
    others: list[type[Statistic]] = [Concordance]
    others += [kind for level, kind in LEVELS.items() if not (signed and level == "ratio")]
    kinds: list[Kind] = [Spearman, Intraclass, *(kind for kind in others if kind.names[0] in only)]
    if any(name in only for name in Differential.names):
        kinds.append(partial(Differential, margin=MARGIN * span_of(corpus)))
    return kinds


def _clip(
    clip: Ratings,
    statistics: Mapping[Kind, Statistic],
    drawn: Mapping[str, Draws],
    rho: Estimate,
    stretches: float,
) -> ClipAgreement:
    spearman, intraclass = statistics[Spearman], statistics[Intraclass]
    assert isinstance(spearman, Spearman) and isinstance(intraclass, Intraclass)
    raters, names = intraclass.raters_per_sample(), [clip.raters[row] for row in spearman.rows]
    values = {name: drawn[name].value if name in drawn else np.nan for name in STATISTICS}
    values |= {name: float(spearman_brown(values[one], raters)) for name, one in _OF_THE_MEAN.items()}
    can_spare = len(names) > 2
    return ClipAgreement(
        raters=raters,
        values=values,
        spearman=rho.for_slow_traces(stretches, raters),
        spearman_without=dict(zip(names, spearman.without_each(), strict=True)) if can_spare else {},
        reliability_without=dict(zip(names, intraclass.without_each(), strict=True)) if can_spare else {},
    )
