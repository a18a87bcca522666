"""What the stress paper reports of its ratings before any fusion: sections 3, 4.1 and 5.1."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from raterfuse.agreement.pairwise import SELECTIVE_THRESHOLD, fisher_mean, pairs, spearman_matrix
from raterfuse.dataset import Dataset
from raterfuse.errors import require
from raterfuse.evaluation import significance
from raterfuse.evaluation.trial import Evaluation, Outcome, Trial
from raterfuse.fusion.em.gaussian import skew_by_moments, skew_mean
from raterfuse.fusion.mean import weighted_mean
from raterfuse.metrics import is_flat, midranks
from raterfuse.ratings import Array, Corpus, Ratings, Signal, panel
from raterfuse.timegrid import onto, thin

if TYPE_CHECKING:
    import pandas as pd

RATING_MEASURES = ("Mean", "Standard deviation")
ACOUSTIC_MEASURES = {
    "F0 (Hz)": "F0semitoneFrom27.5Hz_sma3nz_amean",
    "F1 (Hz)": "F1frequency_sma3nz_amean",
    "F2 (Hz)": "F2frequency_sma3nz_amean",
    "F3 (Hz)": "F3frequency_sma3nz_amean",
    "Jitter": "jitterLocal_sma3nz_amean",
    "Shimmer (dB)": "shimmerLocaldB_sma3nz_amean",
    "Loudness peaks a second": "loudnessPeaksPerSec",
}
THRESHOLDS = np.arange(30, 71, 5) / 100
_MOST_LEVELS, _MOST_POINTS = 21, 1500  # of a histogram, and of an example's trace


@dataclass(frozen=True, kw_only=True)
class Profile(Evaluation):
    """Does not look at the gold standard, so one run of a sweep is enough."""

    threshold: float = SELECTIVE_THRESHOLD  # a clip's agreement is high if some pair's rho exceeds this
    shifts: int = 10  # random circular shifts of each clip's traces, for the chance level

    def validate(self) -> None:
        require(-1 < self.threshold < 1, f"threshold is {self.threshold}; give a rho between -1 and 1.")
        require(1 <= self.shifts <= 1000, f"shifts is {self.shifts}; give 1 to 1000.")

    def uses_features(self, dataset: Dataset) -> bool:
        return bool(dataset.audio or dataset.features)

    def check(self, dataset: Dataset) -> None:
        paired = any((clip.rated.sum(axis=0) > 1).any() for clip in dataset.corpus.values())
        require(paired, f"No moment of {dataset.name} has two raters, so there is no agreement to describe.")

    def evaluate(self, trial: Trial) -> Outcome:
        import pandas as pd

        dataset, rng = trial.dataset, np.random.default_rng(trial.seed)
        corpus = {
            name: clip.select([r for r, row in zip(clip.raters, clip.rated, strict=True) if row.any()])
            for name, clip in dataset.corpus.items()
            if clip.rated.any()
        }
        rho = {name: spearman_matrix(clip.values) for name, clip in corpus.items()}
        clips = pd.DataFrame(_describe(name, clip, rho[name], dataset) for name, clip in corpus.items())
        judged = clips.dropna(subset="best_rho")
        high = judged["best_rho"] > self.threshold
        progress = tqdm(judged["clip"], desc="Chance level", unit="clip", delay=2, leave=False, disable=None)
        chance = np.array([self._by_chance(corpus[name], rng) for name in progress])
        curve = {
            "threshold": THRESHOLDS,
            "high": [(judged["best_rho"] > level).sum() for level in THRESHOLDS],
            "low": [(judged["best_rho"] <= level).sum() for level in THRESHOLDS],
            "high_by_chance": [(chance > level).sum() / self.shifts for level in THRESHOLDS],
        }
        ranked = judged.sort_values("rho", kind="stable")["clip"]
        traces = _by_rater(corpus)
        tables = {
            "clips": clips,
            "thresholds": pd.DataFrame(curve),
            "pairs": _agreeing_pairs(corpus, rho, self.threshold),
            "contrasts": _contrasts(judged, high.to_numpy()),
            "levels": _levels(traces),
            "shapes": pd.DataFrame({"rater": name, **skew_normal(trace)} for name, trace in traces.items()),
            "examples": _examples({name: corpus[name] for name in (ranked.iloc[-1], ranked.iloc[0])}),
        }
        metrics = {
            "clips": len(clips),
            "participants": clips["participant"].nunique(),
            "raters": len(traces),
            "duration_s": clips["duration_s"].sum(),
            "rho": judged["rho"].mean(),
            "high_clips": high.sum(),
            "high_clips_by_chance": (chance > self.threshold).sum() / self.shifts,
            "high_rho": judged["rho"][high].mean(),
        }
        alone = len(dataset.corpus) - len(judged)
        notes = (f"{alone} clip(s) have no two raters at once, and count as neither high nor low agreement.",)
        return Outcome(
            metrics={name: float(value) for name, value in metrics.items()},
            tables=tables,
            notes=notes if alone else (),
        )

    def _by_chance(self, clip: Ratings, rng: np.random.Generator) -> list[float]:
        """The best pair's rho once the raters no longer share a clock.

        Each trace is ranked once, not for each pair and shift, which differs only where there are gaps.
        """
        ranks, rated = np.zeros(clip.values.shape), clip.rated
        for row, trace, known in zip(ranks, clip.values, rated, strict=True):
            row[known] = midranks(trace[known]) - (known.sum() + 1) / 2
        best = []
        for offsets in rng.integers(clip.samples, size=(self.shifts, len(ranks), 1)):
            moved = (np.arange(clip.samples) + offsets) % clip.samples
            x = np.take_along_axis(ranks, moved, 1)
            squares = x**2 @ np.take_along_axis(rated, moved, 1).T.astype(float)
            best.append(_best(x @ x.T / np.sqrt(squares * squares.T).clip(min=1e-12)))
        return best


def skew_normal(values: Array) -> dict[str, float]:
    """The Gaussian and the skew-normal distribution with the moments of `values`.

    By moments, because on a few levels the likelihood often grows without end with the shape.
    """
    mean, sd = values.mean(), 0.0 if is_flat(values) else values.std()
    shape = skew_by_moments((values - mean) / sd) if sd else 0.0
    offset = skew_mean(shape)
    scale = sd / np.sqrt(1 - offset**2)
    return {"mean": mean, "sd": sd, "shape": shape, "location": mean - scale * offset, "scale": scale}


def _best(rho: Array) -> float:
    return float(np.fmax.reduce(pairs(rho), initial=np.nan))


def _describe(name: str, clip: Ratings, rho: Array, dataset: Dataset) -> dict[str, Any]:
    mean = weighted_mean(clip.values)
    return {
        "clip": name,
        "participant": dataset.participant(name),
        "duration_s": clip.duration_s,
        "rho": fisher_mean(pairs(rho)),
        "best_rho": _best(rho),
        **dict(zip(RATING_MEASURES, (np.nanmean(mean), np.nanstd(mean)), strict=True)),
        **(_voice(dataset.features[name], clip) if name in dataset.features else {}),
    }


def _voice(features: Signal, clip: Ratings) -> dict[str, float]:
    """Each acoustic measure's mean over the clip."""
    means = {}
    rows = dict(zip(features.names, onto(features, clip), strict=True))
    for measure, name in ACOUSTIC_MEASURES.items():
        if name in rows:
            # openSMILE writes 0 for a measure of voiced sound ("nz") where nothing is voiced.
            values = rows[name][rows[name] > 0 if "nz" in name else ~np.isnan(rows[name])]
            values = 27.5 * 2 ** (values / 12) if "semitone" in name else values
            means[measure] = float(values.mean()) if values.size else np.nan
    return means


def _contrasts(clips: pd.DataFrame, high: NDArray[np.bool_]) -> pd.DataFrame:
    """Table 4: clips of high against clips of low agreement."""
    import pandas as pd

    rows = []
    for measure in (name for name in (*RATING_MEASURES, *ACOUSTIC_MEASURES) if name in clips):
        values = clips[measure]
        test = significance.t_test(values[high], values[~high])
        row = {"measure": measure}
        for side, group in (("high", values[high]), ("low", values[~high])):
            row |= {f"{side}_clips": group.count(), f"{side}_mean": group.mean(), f"{side}_sd": group.std()}
        by_person = significance.clustered_p(values.to_numpy(), high, clips["participant"].to_numpy(str))
        rows.append(row | {"t": test.statistic, "df": test.df[0], "p": test.p, "participant_p": by_person})
    table = pd.DataFrame(rows)
    return table.assign(
        **{f"{p}_bonferroni": significance.bonferroni(table[p]) for p in ("p", "participant_p")}
    )


def _agreeing_pairs(corpus: Corpus, rho: Mapping[str, Array], threshold: float) -> pd.DataFrame:
    """In how many clips two raters agree. A rater with themselves: in how many they agree with anyone."""
    import pandas as pd

    names = panel(corpus)
    place = {name: index for index, name in enumerate(names)}
    counts: dict[tuple[int, int], int] = defaultdict(int)
    for name, clip in corpus.items():
        above = rho[name] > threshold
        np.fill_diagonal(above, False)
        np.fill_diagonal(above, above.any(axis=1))
        for i, j in np.argwhere(~np.isnan(rho[name])):
            counts[place[clip.raters[i]], place[clip.raters[j]]] += int(above[i, j])
    rows = [(names[i], names[j], count) for (i, j), count in sorted(counts.items())]
    return pd.DataFrame(rows, columns=["rater", "other", "clips"])


def _by_rater(corpus: Corpus) -> dict[str, Array]:
    pieces = defaultdict(list)
    for clip in corpus.values():
        for name, trace, rated in zip(clip.raters, clip.values, clip.rated, strict=True):
            pieces[name].append(trace[rated])
    return {name: np.concatenate(pieces[name]) for name in sorted(pieces)}


def _levels(traces: Mapping[str, Array]) -> pd.DataFrame:
    """Each rater's histogram: a bin for each whole level, or else equal bins."""
    import pandas as pd

    everything = np.concatenate(list(traces.values()))
    low, high = everything.min(), everything.max()
    if high - low < _MOST_LEVELS and np.mean(everything == np.rint(everything)) > 0.9:
        edges = np.arange(np.rint(low) - 0.5, np.rint(high) + 1)
    else:
        edges = np.histogram_bin_edges(everything, _MOST_LEVELS)
    return pd.concat(
        pd.DataFrame(
            {"rater": name, "low": edges[:-1], "high": edges[1:]}
            | {"share": np.histogram(trace, edges)[0] / len(trace)}
        )
        for name, trace in traces.items()
    )


def _examples(corpus: Corpus) -> pd.DataFrame:
    import pandas as pd

    thinned = {name: thin(clip, _MOST_POINTS) for name, clip in corpus.items()}
    return pd.concat(
        pd.DataFrame({"clip": name, "rater": rater, "time": clip.times, "value": trace})
        for name, clip in thinned.items()
        for rater, trace in zip(corpus[name].raters, clip.values, strict=True)
    )
