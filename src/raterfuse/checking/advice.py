"""What to do next: the clips to rate again, who should rate them, and how many raters are enough."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from raterfuse.agreement.draws import Estimate
from raterfuse.agreement.reliability import between_panels, raters_needed
from raterfuse.agreement.summary import JOINED, Agreement, ClipAgreement, join_clips
from raterfuse.checking.assignment import Forecast
from raterfuse.ratings import Corpus

if TYPE_CHECKING:
    import pandas as pd

MOST_PAIRS, MOST_FOR_A_CLIP = 500, 10
_SHORTEST_CURVE, _LONGEST_CURVE = 10, 50  # raters


@dataclass(frozen=True, eq=False, kw_only=True)
class Verdict:
    """How far one aligned panel agrees."""

    everyone: Agreement  # judged against chance: leaving weak raters out would keep only the lucky ones
    counted: (
        Agreement  # without the weak raters, to whom `fuse` gives little weight; it gives the reliability
    )
    corpus: Corpus  # what `counted` measured

    @property
    def rho(self) -> Estimate:
        return self.everyone.overall["spearman"]


def clips_table(corpus: Corpus, given: Agreement, verdicts: Sequence[Verdict], target: float) -> pd.DataFrame:
    """A row a clip, the most doubtful first. With camps, the advice is for the camp that is worst off."""
    import pandas as pd

    rows = []
    for name, found in given.clips.items():
        by_camp = [
            _advice(found, verdict.everyone.clips[name], verdict.counted.clips[name], target)
            for verdict in verdicts
            if name in verdict.everyone.clips
        ]
        rho = {f"spearman_{part}": value for part, value in asdict(found.spearman).items() if part != "value"}
        about = {"raters": int(corpus[name].rated.any(axis=1).sum()), "duration_s": corpus[name].duration_s}
        rows.append({"clip": name, **min(by_camp, key=_doubt), **about, **found.values, **rho})
    return pd.DataFrame(sorted(rows, key=_doubt))


def _advice(
    given: ClipAgreement, everyone: ClipAgreement, counted: ClipAgreement, target: float
) -> dict[str, Any]:
    reliability, rho = counted.values["icc_3_k"], everyone.spearman
    reasons = {
        "fewer than two raters": np.isnan(given.raters),
        "nobody moves": np.isnan(given.values["icc_3_k"]),
        "fewer than two raters move": np.isnan(reliability),
        "no better than chance": not rho.beyond_chance,
        "below the target": reliability < target,
    }
    more = raters_needed(counted.values["icc_3_1"], target) - round(np.nan_to_num(counted.raters))
    return {
        "rate_again": next((reason for reason, holds in reasons.items() if holds), ""),
        "reliability": reliability,
        "more_raters": np.nan if not rho.beyond_chance else 0.0 if reliability >= target else max(more, 1.0),
        "aligned_spearman": rho.value,
        "aligned_chance_95": rho.chance_95,
        "aligned_p": rho.p,
    }


def _doubt(row: dict[str, Any]) -> tuple[bool, float]:
    return not row["rate_again"], -np.inf if np.isnan(row["reliability"]) else row["reliability"]


def next_table(forecast: Forecast, clips: pd.DataFrame, raters: Sequence[str]) -> pd.DataFrame:
    """The pairs that `assign` chooses for the clips to rate again. If `raters` run out, newcomers follow."""
    import pandas as pd

    again = clips[clips["rate_again"] != ""]
    more = again["more_raters"].fillna(1).clip(1, MOST_FOR_A_CLIP).astype(int)
    wanted = Counter(dict(zip(again["clip"], more, strict=True)))
    count = min(wanted.total(), MOST_PAIRS)
    pairs = forecast.next_pairs(clips=list(wanted), raters=raters, count=count)
    unmet = wanted - Counter(clip for clip, _ in pairs)
    for number in range(1, MOST_FOR_A_CLIP + 1):
        pairs += [(clip, f"new rater {number}") for clip, lacking in unmet.items() if lacking >= number]
    return pd.DataFrame(pairs[:count], columns=["clip", "rater"])


def reliability_table(
    verdict: Verdict, target: float, rng: np.random.Generator, *, joined: bool
) -> pd.DataFrame:
    """The reliability of the mean of 1, 2, 3 and more raters: as predicted, and as measured."""
    import pandas as pd

    single, now = verdict.counted.overall["icc_3_1"], np.nan_to_num(verdict.counted.raters)
    wanted = np.fmax(1.5 * now, 1.25 * raters_needed(single.value, target))
    largest = int(max(np.clip(wanted, _SHORTEST_CURVE, _LONGEST_CURVE), np.ceil(now)))
    means = [single.of_the_mean(raters) for raters in range(1, largest + 1)]
    corpus = {JOINED: join_clips(verdict.corpus)} if joined else verdict.corpus
    measured = between_panels(corpus, min(largest, _LONGEST_CURVE), rng)
    return pd.DataFrame(
        {
            "raters": range(1, largest + 1),
            "reliability": [mean.value for mean in means],
            "lower": [mean.lower for mean in means],
            "upper": [mean.upper for mean in means],
            "measured": pd.Series(measured).reindex(range(largest)),
        }
    )
