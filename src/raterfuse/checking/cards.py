"""A report card for each rater. Lag, gain, bias, noise and inversion are those that `consensus` fits."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from raterfuse.agreement.pairwise import SELECTIVE_THRESHOLD
from raterfuse.agreement.summary import SIGNIFICANCE, Agreement
from raterfuse.checking.traces import Comparer
from raterfuse.ratings import Array, Corpus

if TYPE_CHECKING:
    import pandas as pd

IDLE_SHARE = 1 / 3
FLAGS = {
    "inverted": "moves against the others, as if the scale were the other way round",
    "flat": "never moves within a clip",
    "idle": "holds still while the others move, for a third of the time and twice as much as most raters",
    "weak": f"follows the others no better than chance, with r below {SELECTIVE_THRESHOLD}",
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Cards:
    raters: pd.DataFrame  # a row a rater
    traces: pd.DataFrame  # a row a rater and clip
    idle: pd.DataFrame  # a row a stretch


def make_cards(
    corpus: Corpus,
    comparer: Comparer,
    agreement: Agreement,
    *,
    idle_s: float,
    draws: int,
    rng: np.random.Generator,
) -> Cards:
    import pandas as pd

    place = {name: row for row, name in enumerate(comparer.raters)}
    own, others, products = np.zeros(len(place)), np.zeros(len(place)), np.zeros((len(place), draws + 1))
    traces, stretches = [], []
    for name, clip in corpus.items():
        compared, measured = comparer.compare(clip), agreement.clips[name]
        moments = compared.moments(draws, rng)
        for total, part in zip((own, others, products), moments, strict=True):
            total[[place[rater] for rater in clip.raters]] += part
        idle = np.zeros(len(clip.raters))
        for row, start_s, end_s in compared.idle(idle_s):
            stretches.append((clip.raters[row], name, start_s, end_s))
            idle[row] += end_s - start_s
        rated_s, r = clip.rated.sum(axis=1) / clip.rate_hz, _correlation(*moments)[:, 0]
        traces += [
            {
                "rater": rater,
                "clip": name,
                "rated_s": rated_s[row],
                "share_rated": rated_s[row] / clip.duration_s,
                "r": r[row],
                "flat": compared.flat[row],
                "idle_s": idle[row],
                "spearman_change": measured.spearman_without.get(rater, np.nan) - measured.values["spearman"],
                "reliability_change": measured.reliability_without.get(rater, np.nan)
                - measured.values["icc_3_k"],
            }
            for row, rater in enumerate(clip.raters)
        ]
    by_trace = pd.DataFrame(traces)
    idle_table = pd.DataFrame(stretches, columns=["rater", "clip", "start_s", "end_s"])
    r = _correlation(own, others, products)
    fitted = {
        field: [getattr(rater, field) for rater in comparer.raters.values()]
        for field in ("lag_s", "gain", "bias", "noise", "weight", "inverted")
    }
    followed = {"r": r[:, 0], "r_chance_95": np.quantile(r[:, 1:], 1 - SIGNIFICANCE, axis=1)}
    raters = pd.DataFrame(followed | fitted, index=pd.Index(place, name="rater"))
    raters = _flagged(_totals(by_trace, idle_table).join(raters))
    return Cards(raters=raters.reset_index(), traces=by_trace, idle=idle_table)


def _correlation(own: Array, others: Array, products: Array) -> Array:
    """0 for a flat rater, and NaN where there is nobody to compare with."""
    norm = np.sqrt(np.where(own > 0, own, np.inf) * np.where(others > 0, others, np.nan))
    return (products / norm[:, None]).clip(-1, 1)


def _totals(traces: pd.DataFrame, idle: pd.DataFrame) -> pd.DataFrame:
    traces = traces.assign(rated=traces["rated_s"] > 0).replace([np.inf, -np.inf], np.nan)
    totals = traces.groupby("rater", sort=False).agg(
        clips=("rated", "sum"),
        flat_clips=("flat", "sum"),
        rated_s=("rated_s", "sum"),
        share_rated=("share_rated", "mean"),
        idle_share=("idle_s", "sum"),
        spearman_change=("spearman_change", "mean"),
        reliability_change=("reliability_change", "mean"),
    )
    lengths = (idle["end_s"] - idle["start_s"]).astype(float).groupby(idle["rater"])
    return totals.assign(
        idle_share=totals["idle_share"] / totals["rated_s"],
        idle_stretches=lengths.size().reindex(totals.index, fill_value=0),
        longest_idle_s=lengths.max().reindex(totals.index, fill_value=0.0),
    )


def _flagged(raters: pd.DataFrame) -> pd.DataFrame:
    flat = (raters["clips"] > 0) & (raters["flat_clips"] == raters["clips"])
    r, chance = raters["r"], raters["r_chance_95"]
    # Either bar will do beside the fit's own evidence, but a trace that follows nothing may be turned too.
    either, both = chance.clip(upper=SELECTIVE_THRESHOLD), chance.clip(lower=SELECTIVE_THRESHOLD)
    inverted = r < -either.where(raters["inverted"], both).abs()
    flags: Mapping[str, pd.Series] = {
        "inverted": inverted,
        "flat": flat,
        "idle": ~flat & (raters["idle_share"] >= max(IDLE_SHARE, 2 * raters["idle_share"].median())),
        "weak": ~flat & ~inverted & (r <= either),
    }
    raters = raters.assign(**flags)
    # A trace that follows nothing has no timing, and one with nobody beside it has no fit at all.
    raters.loc[flat | raters["weak"], "lag_s"] = np.nan
    raters.loc[raters["r"].isna(), ["lag_s", "gain", "noise"]] = np.nan
    raters.insert(
        0, "flags", [", ".join(np.compress(row, list(flags))) for row in zip(*flags.values(), strict=True)]
    )
    return raters
