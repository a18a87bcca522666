"""Agreement, doubtful raters, traces and comparisons so far. This runs in the worker process."""

import math
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from raterfuse.agreement.correlation import mean_spearman
from raterfuse.agreement.differential import MARGIN, directions
from raterfuse.agreement.krippendorff import Level, krippendorff_alpha
from raterfuse.agreement.windows import accumulated, window_means
from raterfuse.checking.assignment import Forecast
from raterfuse.checking.flags import FLAGS, quick_flags
from raterfuse.errors import require
from raterfuse.ratings import Ratings
from raterfuse.report.viewer import ClipView, encode
from raterfuse.studio.store.collected import Answer, Collected, LiveCorpus
from raterfuse.studio.store.database import snapshot
from raterfuse.studio.store.selection import Selection
from raterfuse.studio.store.tools import Tool

_WINDOW_S = 3.0
_MOST_VALUES = 100_000  # of a drawn clip
_MOST_ANSWERS = 500  # that are listed for one clip


class _Board:
    """The figures of one tool and dimension. Only those of changed clips are worked out again."""

    def __init__(self, tool: str, dimension: str) -> None:
        self._tool = tool
        self.corpus = LiveCorpus(tool, dimension)
        self.handed_in = LiveCorpus(tool, dimension, handed_in=True)
        self.figures: dict[str, list[float | None]] = {}
        self.flags: dict[str, tuple[str, ...]] = {}

    def update(self, collected: Collected) -> None:
        if changed := self.corpus.update(collected):
            clips = self.corpus.clips
            for name in changed & clips.keys():
                self.figures[name] = _agreement(collected.tools[self._tool], clips[name])
            self.flags = quick_flags(clips) if clips else {}


@cache
def _board(store: Path, tool: str, dimension: str) -> _Board:
    """One board for each store, tool and dimension, kept for as long as the process lives."""
    return _Board(tool, dimension)


def agreement(store: Path, tool: str, dimension: str, with_reliability: bool) -> dict[str, Any]:
    """A table with a row for each clip, and the raters whom `check` would flag."""
    with snapshot(store) as db:
        selection = _selection(Collected(db), tool, dimension)
        if selection.meaning.kind == "comparisons":
            return _comparisons_table(selection)
        board = _board(store, tool, dimension)
        board.update(selection.collected)
        if with_reliability:
            board.handed_in.update(selection.collected)
    meaning, columns = selection.meaning, ["Raters", "Alpha", "Rho"]
    rows = {name: [len(clip.raters), *board.figures[name]] for name, clip in board.corpus.clips.items()}
    of = "the traces" if meaning.scale else f"the direction of change in windows of {_WINDOW_S:g} s"
    measures = (
        f"Alpha is Krippendorff's {_level(meaning)} alpha of {of}. Rho is Spearman's, averaged over pairs."
    )
    if with_reliability:
        reliability = Forecast.of(board.handed_in.clips).reliability
        columns.append("Reliability")
        rows = {name: [*row, reliability.get(name)] for name, row in rows.items()}
        measures += " Reliability is the estimate by which clips are assigned."
    flagged = [
        {"flag": flag, "meaning": meaning_of_flag, "raters": raters}
        for flag, meaning_of_flag in FLAGS.items()
        if (raters := [rater for rater, flags in board.flags.items() if flag in flags])
    ]
    return {"columns": columns, "clips": list(rows.items()), "measures": measures, "flagged": flagged}


def clip_view(store: Path, tool: str, dimension: str, clip: str, recording: str | None) -> dict[str, Any]:
    """What the clip viewer draws, or the answers of a tool of comparisons."""
    with snapshot(store) as db:
        selection = _selection(Collected(db), tool, dimension)
        collected = selection.collected
        require(clip in collected.clips, "There is no such clip.")
        if selection.meaning.kind == "comparisons":
            answers = collected.answers(tool, clip)
            listed = zip(answers[:_MOST_ANSWERS], _fit_the_traces(selection, clip, answers), strict=False)
            return {
                "answers": [{**answer._asdict(), "fits": fits} for answer, fits in listed],
                "count": len(answers),
                "duration_s": collected.clips[clip]["duration_s"],
            }
        ratings = collected.ratings(tool, dimension, clip)
    require(ratings, "Nobody has rated this clip with this tool.")
    assert ratings
    flags = _board(store, tool, dimension).flags
    view = ClipView(
        clip,
        ratings,
        inverted=[rater for rater in flags if "inverted" in flags[rater]],
        idle={rater: () for rater in flags if {"idle", "flat"} & set(flags[rater])},
        recording=recording,
        label=f"running sum of changes in {dimension}"
        if selection.meaning.kind == "affectrank"
        else dimension,
    )
    return {"traces": encode(view, _MOST_VALUES)}


def _selection(collected: Collected, tool: str, dimension: str) -> Selection:
    require((tool, dimension) in collected.rated, "Nobody has rated this dimension with this tool.")
    return Selection(collected, tool, dimension)


def _agreement(tool: Tool, clip: Ratings) -> list[float | None]:
    """Alpha and rho."""
    values = clip.values
    if tool.kind == "affectrank":
        # Sums start at 0, so the first window has a direction too.
        values = directions(np.pad(accumulated(clip, clip, _WINDOW_S), [(0, 0), (1, 0)]), MARGIN)
    elif not tool.scale:  # unbounded traces share no level, only how they move
        values = directions(window_means(clip, clip, _WINDOW_S), MARGIN)
    if len(clip.raters) < 2 or not values.size:
        return [None, None]
    figures = krippendorff_alpha(values, _level(tool)), mean_spearman(clip.values)
    return [None if math.isnan(figure) else figure for figure in figures]


def _level(tool: Tool) -> Level:
    return "interval" if tool.kind == "feeltrace" and tool.bounded else "ordinal"


def _comparisons_table(selection: Selection) -> dict[str, Any]:
    rows = []
    for clip, answers in selection.answers.items():
        judged = [fits for fits in _fit_the_traces(selection, clip, answers) if fits is not None]
        share = sum(judged) / len(judged) if judged else None
        rows.append((clip, [len({answer.rater for answer in answers}), len(answers), share]))
    measures = "Fit is the share of answers that the mean trace would also give, where the clip has traces."
    return {"columns": ["Raters", "Answers", "Fit"], "clips": rows, "measures": measures, "flagged": []}


def _fit_the_traces(selection: Selection, clip: str, answers: list[Answer]) -> list[bool | None]:
    """For each answer, whether the raters' mean trace agrees. None where it is missing or undecided."""
    collected, dimension = selection.collected, selection.dimension
    tools = (
        tool for tool, name in collected.rated if name == dimension and collected.tools[tool].gives_traces
    )
    ratings = next(filter(None, (collected.ratings(tool, dimension, clip) for tool in tools)), None)
    if ratings is None:
        return [None] * len(answers)
    totals, counts = np.nansum(ratings.values, axis=0), ratings.rated.sum(axis=0)

    def level(start_s: float, length_s: float) -> float:
        span = slice(int(start_s * ratings.rate_hz), math.ceil((start_s + length_s) * ratings.rate_hz))
        return totals[span].sum() / counts[span].sum() if counts[span].any() else math.nan

    def fits(answer: Answer) -> bool | None:
        starts = answer.reference_s, answer.nearer_s, answer.farther_s
        reference, nearer, farther = (level(start_s, answer.excerpt_s) for start_s in starts)
        lead = abs(farther - reference) - abs(nearer - reference)
        return bool(lead > 0) if abs(lead) > MARGIN else None

    return list(map(fits, answers))
