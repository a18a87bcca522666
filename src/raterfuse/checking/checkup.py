"""What `raterfuse check` finds: agreement, camps, rater cards, and what to rate next."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from raterfuse.agreement.draws import DRAWS
from raterfuse.agreement.summary import Agreement, Progress, check_draws, measure_agreement
from raterfuse.checking import advice
from raterfuse.checking.advice import Verdict
from raterfuse.checking.aligned import AlignedPanel, aligned_panels
from raterfuse.checking.assignment import Forecast
from raterfuse.checking.camps import Camps, find_camps
from raterfuse.checking.cards import Cards, make_cards
from raterfuse.checking.findings import findings
from raterfuse.checking.flags import IDLE_S
from raterfuse.errors import require
from raterfuse.fusion.consensus import Consensus, ConsensusFit
from raterfuse.notebook import Shown
from raterfuse.plotting import plot_by_rater
from raterfuse.ratings import Corpus, Ratings, as_corpus
from raterfuse.settings import Settings, configure

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_SHARE_OF_GIVEN = 0.7  # of the time, for the progress bar; the rest goes to the aligned ratings


@dataclass(frozen=True, kw_only=True)
class Check(Settings):
    target: float = 0.8  # the reliability that a clip's mean should have
    idle_s: float = IDLE_S  # the shortest hold that can count as idle
    clips: Literal["apart", "joined"] = "apart"  # joined, the statistics also reward each clip's level
    draws: int = DRAWS  # for each chance level and interval
    seed: int = 0

    def validate(self) -> None:
        require(0 < self.target < 1, f"target is {self.target:g}; give a reliability between 0 and 1.")
        require(self.idle_s > 0, f"idle_s is {self.idle_s:g}; give a positive number of seconds.")
        require(self.seed >= 0, f"seed is {self.seed}; give 0 or more.")
        check_draws(self.draws)

    def run(
        self,
        corpus: Corpus,
        method: Consensus,
        fit: ConsensusFit | None = None,
        progress: Progress = lambda share: None,
    ) -> Checkup:
        """Give the `fit` that `fuse` makes if that is not of the whole corpus, as with test clips."""
        require(
            any((clip.rated.sum(axis=0) > 1).any() for clip in corpus.values()),
            "No moment of any clip has two raters, so there is no agreement to check. "
            "Give the raters' files together, as one folder or one table.",
        )
        measure = partial(measure_agreement, draws=self.draws, seed=self.seed)
        rng = np.random.default_rng(self.seed)
        given = measure(corpus, progress=lambda share: progress(_SHARE_OF_GIVEN * share))
        camps = find_camps(corpus)
        panels = aligned_panels(corpus, camps, method)
        fit = fit or (method.fit(corpus) if camps.members else panels[0].fit)
        rest = (1 - _SHARE_OF_GIVEN) / len(panels)
        aligned = [measure(p.corpus, only=(), progress=lambda share: progress(rest * share)) for p in panels]

        measured = list(zip(panels, aligned, strict=True))
        cards = make_cards(corpus, fit, measured, idle_s=self.idle_s, draws=self.draws, rng=rng)
        raters, forecast = cards.raters, Forecast.of(corpus, camps)
        numbers = raters["rater"].map(camps.numbers() or dict.fromkeys(raters["rater"], 1))
        raters.insert(2, "camp", numbers.astype("Int64"))
        raters["adds_nothing"] = raters["rater"].isin(forecast.adds_nothing)

        weak = set(raters["rater"][raters["weak"]])
        verdicts = [_verdict(panel, everyone, weak, measure) for panel, everyone in measured]
        clips = advice.clips_table(corpus, given, verdicts, self.target)
        if self.clips == "joined":
            measure = partial(measure, joined=True)
            given = measure(corpus)
            verdicts = [_verdict(panel, measure(panel.corpus, only=()), weak, measure) for panel in panels]
        worst = min(verdicts, key=lambda verdict: verdict.counted.overall["icc_3_k"].value)
        useful = raters["rater"][~raters["adds_nothing"] & ~raters["flat"]]
        return Checkup(
            settings=self,
            corpus=corpus,
            fit=fit,
            camps=camps,
            panels=panels,
            verdicts=verdicts,
            least_reliable=worst,
            agreement=given,
            cards=cards,
            clips=clips,
            next_ratings=advice.next_table(forecast, clips, list(useful)),
            reliability=advice.reliability_table(worst, self.target, rng, joined=self.clips == "joined"),
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Checkup(Shown):
    settings: Check
    corpus: Corpus
    fit: ConsensusFit  # what `fuse` would fit
    camps: Camps
    panels: list[AlignedPanel]  # one, or one for each camp
    verdicts: list[Verdict]  # of each of `panels`
    least_reliable: Verdict  # which `reliability` describes
    agreement: Agreement  # of the ratings as given
    cards: Cards
    clips: pd.DataFrame  # those that most need rating again come first
    next_ratings: pd.DataFrame
    reliability: pd.DataFrame

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The CSV files of `raterfuse check`, by name."""
        return {
            "agreement": self.agreement.to_frame(),
            "raters": self.cards.raters,
            "clips": self.clips,
            "next": self.next_ratings,
            "reliability": self.reliability,
            "traces": self.cards.traces,
            "idle": self.cards.idle,
        }

    def to_frame(self) -> pd.DataFrame:
        """The raters' cards, a row a rater."""
        return self.cards.raters.copy()

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each rater's correlation with the others, and the level that chance reaches."""
        raters = self.cards.raters.sort_values(["camp", "r"], ascending=[True, False])
        axes = plot_by_rater(list(raters["rater"]), raters["r"], "r with the others (| marks chance)", ax=ax)
        axes.plot(raters["r_chance_95"], range(len(raters)), "k|")
        for row, card in enumerate(raters.itertuples()):
            words = [
                *filter(None, [card.flags]),
                *([f"camp {card.camp}"] if card.rater in self.camps.numbers() else []),
            ]
            axes.text(1.01, row, ", ".join(words), transform=axes.get_yaxis_transform(), va="center")
        return axes

    def _headline(self) -> str:
        return "\n".join(finding.text for finding in findings(self, python=True))

    def _rows(self) -> Iterable[Mapping[str, object]]:
        shown = self.cards.raters.sort_values("r")[["rater", "flags", "camp", "r", "lag_s", "gain", "weight"]]
        return (card._asdict() for card in shown.itertuples(index=False))


def check(corpus: Corpus | Ratings, **settings: Any) -> Checkup:
    """Everything that `raterfuse check` reports.

    Args:
        corpus: A mapping of clip names to `Ratings`, or one clip.
        **settings: The fields of `Check`, such as ``target=0.9``, and `anchor` as for `Consensus`.

    Returns:
        A `Checkup`. It prints its findings, and its `tables` are the command's CSV files as data frames.

    Example:
        >>> check(Ratings([[1, 2, 4], [1, 3, 4]], rate_hz=1.0)).to_frame()["rater"].tolist()
        ['rater1', 'rater2']
    """
    method = configure(Consensus, {"anchor": settings.pop("anchor", "auto")})
    return configure(Check, settings).run(as_corpus(corpus), method)


def _verdict(
    panel: AlignedPanel, everyone: Agreement, weak: set[str], measure: Callable[..., Agreement]
) -> Verdict:
    counted = panel.without(weak)
    return Verdict(everyone=everyone, counted=measure(counted, only=()) if weak else everyone, corpus=counted)
