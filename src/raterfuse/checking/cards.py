"""A report card for each rater. Lag, gain, bias, noise and inversion are those that `consensus` fits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from raterfuse.agreement.draws import SIGNIFICANCE
from raterfuse.agreement.draws.chance import openings
from raterfuse.agreement.pairwise import SELECTIVE_THRESHOLD
from raterfuse.agreement.summary import Agreement
from raterfuse.checking.aligned import AlignedPanel
from raterfuse.checking.flags import FLAGS, IdleStretch, flat_raters, idle_raters, idle_shares, idle_stretches
from raterfuse.checking.traces import centred, is_flat, mean_of_others
from raterfuse.fusion.consensus import ConsensusFit
from raterfuse.ratings import Array, Corpus, Ratings

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, kw_only=True)
class Cards:
    raters: pd.DataFrame  # a row a rater
    traces: pd.DataFrame  # a row a rater and clip
    idle: pd.DataFrame  # a row a stretch


class _Moments(NamedTuple):
    """Sums over time, for each rater, of their aligned trace and the mean of the others."""

    own: Array  # of squares
    others: Array
    products: Array  # (raters, 1 + draws): as they are, then under random rotations

    def correlations(self) -> Array:
        """0 for a flat rater, and NaN where there is nobody to compare with."""
        norm = np.sqrt(
            np.where(self.own > 0, self.own, np.inf) * np.where(self.others > 0, self.others, np.nan)
        )
        return (self.products / norm[:, None]).clip(-1, 1)


def make_cards(
    corpus: Corpus,
    fit: ConsensusFit,
    panels: Sequence[tuple[AlignedPanel, Agreement]],
    *,
    idle_s: float,
    draws: int,
    rng: np.random.Generator,
) -> Cards:
    """Each rater is measured within their panel. Weight and inversion are those of `fuse`'s `fit`."""
    import pandas as pd

    inverted = {name for name, rater in fit.raters.items() if rater.inverted}
    stretches = list(idle_stretches(corpus, inverted, idle_s))
    idle = pd.DataFrame(stretches, columns=list(IdleStretch._fields)).astype(
        {"start_s": float, "end_s": float}
    )
    lengths = (idle["end_s"] - idle["start_s"]).groupby([idle["rater"], idle["clip"]])

    measured = [_measure(panel, agreement, draws, rng) for panel, agreement in panels]
    followed, traces = (pd.concat(tables) for tables in zip(*measured, strict=True))
    idle_by_trace = lengths.sum().reindex(pd.MultiIndex.from_frame(traces[["rater", "clip"]]), fill_value=0.0)
    traces.insert(traces.columns.get_loc("flat") + 1, "idle_s", idle_by_trace.to_numpy())

    finite = traces.assign(rated=traces["rated_s"] > 0).replace([np.inf, -np.inf], np.nan)
    raters = finite.groupby("rater", sort=False).agg(
        clips=("rated", "sum"),
        flat_clips=("flat", "sum"),
        rated_s=("rated_s", "sum"),
        share_rated=("share_rated", "mean"),
        spearman_change=("spearman_change", "mean"),
        reliability_change=("reliability_change", "mean"),
    )
    names = raters.index
    raters = raters.assign(
        idle_share=pd.Series(idle_shares(corpus, stretches), dtype=float),
        idle_stretches=lengths.size().groupby(level=0).sum().reindex(names, fill_value=0),
        longest_idle_s=lengths.max().groupby(level=0).max().reindex(names, fill_value=0.0),
    ).join(followed)
    raters = raters.assign(
        weight=pd.Series({name: rater.weight for name, rater in fit.raters.items()}),
        inverted=names.isin(inverted),
        flat=names.isin(flat_raters(corpus)),
        idle=names.isin(idle_raters(corpus, stretches=stretches)),
    )
    return Cards(raters=_flagged(raters).reset_index(), traces=traces.reset_index(drop=True), idle=idle)


def _measure(
    panel: AlignedPanel, agreement: Agreement, draws: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """How each rater follows the others, over all clips and in each. An inverted rater's r is negative."""
    import pandas as pd

    fitted = panel.fit.raters
    place = {name: row for row, name in enumerate(fitted)}
    signs = np.array([-1.0 if rater.inverted else 1.0 for rater in fitted.values()])
    totals = _Moments(np.zeros(len(place)), np.zeros(len(place)), np.zeros((len(place), draws + 1)))
    traces: list[dict[str, Any]] = []
    for name, clip in panel.corpus.items():
        moments, rows = _moments(clip.values, draws, rng), [place[rater] for rater in clip.raters]
        for total, part in zip(totals, moments, strict=True):
            total[rows] += part
        traces += _trace_rows(name, panel.given[name], signs[rows] * moments.correlations()[:, 0], agreement)
    r = totals.correlations()
    chance, chance_95 = np.quantile(r[:, 1:], [0.5, 1 - SIGNIFICANCE], axis=1)
    columns = {"r": signs * r[:, 0], "r_chance": chance, "r_chance_95": chance_95}
    for field in ("lag_s", "gain", "bias", "noise"):
        columns[field] = np.array([getattr(rater, field) for rater in fitted.values()])
    return pd.DataFrame(columns, index=list(fitted)), pd.DataFrame(traces)


def _moments(aligned: Array, draws: int, rng: np.random.Generator) -> _Moments:
    moves, samples = centred(aligned), aligned.shape[1]
    others = mean_of_others(moves)
    flat = np.isnan(moves).all(axis=1, keepdims=True)
    both = ~np.isnan(others) & (flat | ~np.isnan(moves))
    own, others = (np.nan_to_num(centred(np.where(both, part, np.nan))) for part in (moves, others))
    # As in the agreement statistics, a rater's opening stays in place while the rest is rotated.
    turning = np.where(both & ~openings(aligned), own, np.nan)
    turning = np.nan_to_num(centred(turning))
    circular = np.fft.irfft(np.fft.rfft(turning) * np.fft.rfft(others).conj(), samples)
    products = circular[:, [0, *rng.integers(0, samples, draws)]] + np.vecdot(own - turning, others)[:, None]
    return _Moments(np.vecdot(own, own), np.vecdot(others, others), products)


def _trace_rows(name: str, clip: Ratings, r: Array, agreement: Agreement) -> Iterator[dict[str, Any]]:
    found, rated_s, flat = agreement.clips[name], clip.rated.sum(axis=1) / clip.rate_hz, is_flat(clip)
    for row, rater in enumerate(clip.raters):
        yield {
            "rater": rater,
            "clip": name,
            "rated_s": rated_s[row],
            "share_rated": rated_s[row] / clip.duration_s,
            "r": r[row] if rated_s[row] else np.nan,
            "flat": flat[row],
            "spearman_change": found.spearman_without.get(rater, np.nan) - found.values["spearman"],
            "reliability_change": found.reliability_without.get(rater, np.nan) - found.values["icc_3_k"],
        }


def _flagged(raters: pd.DataFrame) -> pd.DataFrame:
    raters.loc[raters["clips"] == 0, ["r", "r_chance", "r_chance_95"]] = np.nan
    # On a short clip chance reaches far, so an r well above its median will do too.
    follows_nobody = raters["r"] <= raters["r_chance_95"].clip(upper=raters["r_chance"] + SELECTIVE_THRESHOLD)
    raters["weak"] = follows_nobody & ~raters["flat"] & ~raters["inverted"]
    # A trace that follows nothing has no timing, and one with nobody beside it has no fit at all.
    raters.loc[raters["flat"] | raters["weak"], "lag_s"] = np.nan
    raters.loc[raters["r"].isna(), ["lag_s", "gain", "noise"]] = np.nan
    held = raters[list(FLAGS)].to_numpy()
    raters.insert(0, "flags", [", ".join(np.compress(row, list(FLAGS))) for row in held])
    return raters
