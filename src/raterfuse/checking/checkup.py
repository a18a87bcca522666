"""What `raterfuse check` finds: agreement, rater cards, clips to rate again and the reliability curve."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from raterfuse.agreement.reliability import between_panels, raters_needed
from raterfuse.agreement.statistic import join
from raterfuse.agreement.summary import DRAWS, Agreement, Progress, check_draws, measure_agreement
from raterfuse.checking.cards import Cards, make_cards
from raterfuse.checking.traces import Comparer
from raterfuse.errors import require
from raterfuse.fusion.consensus import Consensus
from raterfuse.ratings import Corpus, Ratings, as_corpus
from raterfuse.settings import Settings, configure

if TYPE_CHECKING:
    import pandas as pd

JOINED = "all clips joined"
_SHORTEST_CURVE, _LONGEST_CURVE = 10, 50  # raters


@dataclass(frozen=True, kw_only=True)
class Check(Settings):
    target: float = 0.8  # the reliability that a clip's mean should have
    idle_s: float = 10.0  # the shortest hold that can count as idle
    clips: Literal["apart", "joined"] = "apart"  # joined, the statistics also reward each clip's level
    draws: int = DRAWS  # circular shifts, and bootstrap resamples
    seed: int = 0

    def validate(self) -> None:
        require(0 < self.target < 1, f"target is {self.target:g}; give a reliability between 0 and 1.")
        require(self.idle_s > 0, f"idle_s is {self.idle_s:g}; give a positive number of seconds.")
        require(self.seed >= 0, f"seed is {self.seed}; give 0 or more.")
        check_draws(self.draws)

    def run(
        self, corpus: Corpus, method: Consensus | None = None, progress: Progress | None = None
    ) -> Checkup:
        require(
            any((clip.rated.sum(axis=0) > 1).any() for clip in corpus.values()),
            "No moment of any clip has two raters, so there is no agreement to check. "
            "Give the raters' files together, as one folder or one table.",
        )
        by_clip = measure_agreement(corpus, draws=self.draws, seed=self.seed, progress=progress)
        measured, agreement = corpus, by_clip
        if self.clips == "joined":
            # The rate only labels the samples here, and no statistic uses it.
            names, values = join([(clip.raters, clip.values) for clip in corpus.values()])
            scales = {clip.scale for clip in corpus.values()}
            scale = scales.pop() if len(scales) == 1 else None
            measured = {JOINED: Ratings(values, raters=names, rate_hz=1.0, scale=scale)}
            agreement = measure_agreement(measured, draws=self.draws, seed=self.seed)
        rng = np.random.default_rng(self.seed)
        fit = (method or Consensus()).fit(corpus)
        comparer = Comparer(corpus, fit.raters)
        return Checkup(
            settings=self,
            corpus=corpus,
            comparer=comparer,
            anchor=fit.anchor,
            agreement=agreement,
            cards=make_cards(corpus, comparer, by_clip, idle_s=self.idle_s, draws=self.draws, rng=rng),
            clips=_clips(corpus, by_clip, self.target),
            reliability=_reliability(measured, agreement, self.target, rng),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Checkup:
    settings: Check
    corpus: Corpus
    comparer: Comparer
    anchor: str  # what fixed the part of the lag that all raters share
    agreement: Agreement
    cards: Cards
    clips: pd.DataFrame  # those that most need rating again come first
    reliability: pd.DataFrame

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        import pandas as pd

        overall = [{"statistic": name, **asdict(found)} for name, found in self.agreement.overall.items()]
        return {
            "agreement": pd.DataFrame(overall),
            "raters": self.cards.raters,
            "clips": self.clips,
            "reliability": self.reliability,
            "traces": self.cards.traces,
            "idle": self.cards.idle,
        }


def check(corpus: Corpus | Ratings, **settings: Any) -> Checkup:
    """Everything that `raterfuse check` reports.

    Args:
        corpus: A mapping of clip names to `Ratings`, or one clip.
        **settings: The fields of `Check`, such as ``target=0.9``.

    Returns:
        A `Checkup`, whose `tables` are the command's CSV files as data frames.

    Example:
        >>> check(Ratings([[1, 2, 4], [1, 3, 4]], rate_hz=1.0)).tables["raters"]["rater"].tolist()
        ['rater1', 'rater2']
    """
    return configure(Check, settings).run(as_corpus(corpus))


def _clips(corpus: Corpus, agreement: Agreement, target: float) -> pd.DataFrame:
    import pandas as pd

    rows = []
    for name, found in agreement.clips.items():
        reliability = found.values["icc_3_k"]
        reasons = {
            "fewer than two raters": np.isnan(found.raters),
            "nobody moves": np.isnan(reliability),
            "no better than chance": not found.spearman.beyond_chance,
            "below the target": reliability < target,
        }
        more = raters_needed(found.values["icc_3_1"], target) - round(np.nan_to_num(found.raters))
        more = 0.0 if reliability >= target else max(more, 1)
        rows.append(
            {
                "clip": name,
                "rate_again": next((reason for reason, holds in reasons.items() if holds), ""),
                "raters": int(corpus[name].rated.any(axis=1).sum()),
                "duration_s": corpus[name].duration_s,
                "reliability": reliability,
                "more_raters": more if found.spearman.beyond_chance else np.nan,
                **found.values,
                **{
                    f"spearman_{part}": value
                    for part, value in asdict(found.spearman).items()
                    if part != "value"
                },
            }
        )
    table = pd.DataFrame(rows).sort_values("reliability", na_position="first", kind="stable")
    return table.sort_values("rate_again", key=lambda reason: reason == "", kind="stable", ignore_index=True)


def _reliability(
    corpus: Corpus, agreement: Agreement, target: float, rng: np.random.Generator
) -> pd.DataFrame:
    import pandas as pd

    single = agreement.overall["icc_3_1"]
    wanted = np.fmax(1.5 * agreement.raters, 1.25 * raters_needed(single.value, target))
    largest = int(max(np.clip(wanted, _SHORTEST_CURVE, _LONGEST_CURVE), np.ceil(agreement.raters)))
    means = [single.of_the_mean(raters) for raters in range(1, largest + 1)]
    return pd.DataFrame(
        {
            "raters": range(1, largest + 1),
            "reliability": [mean.value for mean in means],
            "lower": [mean.lower for mean in means],
            "upper": [mean.upper for mean in means],
            "measured": pd.Series(between_panels(corpus, min(largest, _LONGEST_CURVE), rng)).reindex(
                range(largest)
            ),
        }
    )
