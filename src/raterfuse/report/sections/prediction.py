"""How well each gold standard can be predicted: the paper's Tables 5, 6 and 8, its tests, and controls."""

from collections.abc import Mapping, Sequence
from functools import partial
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from raterfuse.evaluation import significance
from raterfuse.report.comparing import contests, quoted
from raterfuse.report.comparing.groups import RunGroup, comparisons, sections, without
from raterfuse.report.page.document import Block, Notice, PageTable, Section, p_value, signed, spread
from raterfuse.report.runs import LoggedRun
from raterfuse.report.sections import features, gaps, grid

_FEW_TESTED = 10  # speakers or clips
_MOST_TUKEY = 10  # methods, and so 45 pairs
_OPTIMISTIC = (
    "These runs used protocol=paper: the model was chosen on the test clips, as in the authors' code. "
    "Their scores are too high, and are kept apart from those of honest runs."
)


def blocks(runs: Sequence[LoggedRun]) -> list[Block]:
    return [
        *_predicted(runs, "lstm", "Prediction by an LSTM"),
        *sections("The crowd layer", comparisons(runs, "crowd"), partial(_crowd, comparisons(runs, "lstm"))),
        *_predicted(runs, "ridge", "Prediction by ridge regression"),
    ]


def _predicted(runs: Sequence[LoggedRun], evaluation: str, title: str) -> list[Block]:
    found = comparisons(runs, evaluation)
    real = [comparison for comparison in found if not comparison.is_control]

    def controls_of(comparison: RunGroup) -> list[RunGroup]:
        rest = without(comparison.conditions, "features")
        return [c for c in found if c.is_control and without(c.conditions, "features") == rest]

    placed = [control for comparison in real for control in controls_of(comparison)]
    alone = [comparison for comparison in found if comparison not in real + placed]
    return [
        *features.blocks(f"{title}: the features", found, evaluation),
        *sections(title, real + alone, lambda c: _fill(c, [] if c in alone else controls_of(c), evaluation)),
    ]


def _fill(comparison: RunGroup, controls: Sequence[RunGroup], evaluation: str) -> list[Block]:
    first, paper = comparison.first, evaluation == "lstm"
    quoting = paper and quoted.on_verbio(first) and not comparison.is_control
    others = {label: r for label, r in comparison.runs.items() if not (r.ours("em") or r.is_smoothed_mean)}
    found: list[Block] = [Notice(_OPTIMISTIC)] if comparison.badges else []
    if comparison.is_control:
        found.append(
            Notice(f"features={first.choice('features')} is a control: the model hears nothing real.")
        )
    finding, intervals = _intervals(comparison, evaluation)
    found += finding
    if others:
        name, caption = ("table-5", "Table 5. ") if paper else ("ridge-methods", "")
        found.append(_scores(others, evaluation, name, f"{caption}CCC on the test clips", quoting))
    if paper:
        found += _anova(others, quoting)
    name, caption = ("table-6", "Table 6. ") if paper else ("ridge-grid", "")
    found += grid.table(comparison, evaluation, name, f"{caption}CCC on the test clips, for the EM", quoting)
    found += grid.heatmap(
        comparison, "heatmap" if paper else "ridge-heatmap", f"{evaluation}/ccc_mean", "CCC"
    )
    if paper:
        found += _best_against_baseline(comparison, quoting)
    found += intervals
    return found if comparison.is_control else found + _controls(comparison, controls, evaluation)


def _intervals(comparison: RunGroup, evaluation: str) -> tuple[list[Block], list[Block]]:
    """The finding, and the figure and table behind it. Their evidence is the test speakers, not the seeds."""
    if len(comparison.runs) < 2:
        return [], []
    contest = contests.of_predictions(comparison.runs, evaluation)
    if not contest.over:
        return [], [Notice(f"Intervals over {contest.unit}s need two or more of them.", "missing")]
    text = gaps.finding(contest, comparison.runs, "test CCC")
    honest = comparison.best(f"{evaluation}/validation_ccc")
    if honest and not comparison.badges and honest != contest.scores.index[0]:
        text += f" The validation clips would have chosen {gaps.spoken(honest)}."
    if len(contest.sums) < _FEW_TESTED:
        remedy = "" if comparison.first.choice("split") == "kfold" else "; split=kfold tests them all"
        text += f" With so few the intervals are rough{remedy}."
    return [Notice(text, "finding")], gaps.blocks(contest, f"{evaluation}-intervals", "CCC")


def _scores(
    runs: Mapping[str, LoggedRun], evaluation: str, name: str, caption: str, quoting: bool
) -> PageTable:
    metrics = ("ccc_mean", "ccc_sd", "clip_ccc_mean", "validation_ccc")
    rows: list[list[Any]] = [
        [label, *(run.score(f"{evaluation}/{metric}") for metric in metrics)] for label, run in runs.items()
    ]
    table = pd.DataFrame(rows, columns=["method", *metrics])
    shown = pd.DataFrame(
        [[label, spread(mean, sd, 4), *rest] for label, mean, sd, *rest in rows],
        columns=["Target", "CCC, clips joined", "CCC, mean of clips", "CCC, validation"],
    )
    if quoting:
        theirs = [quoted.CCC.get(quoted.key(run), (nan, nan)) for run in runs.values()]
        shown[quoted.HEAD] = quoted.add_ccc(table, theirs)
    seeds = next(iter(runs.values())).settings("evaluation", evaluation).get("seeds", 1)
    note = f"Mean and standard deviation over {seeds} seeds. " if seeds > 1 else ""
    note += quoted.with_caveat("Each method is scored against its own gold standard.", quoting)
    return PageTable(name, caption, table, shown=shown, digits=4, note=note)


def _seeds(run: LoggedRun) -> np.ndarray:
    return run.need("lstm", "seeds")["ccc"].to_numpy()


def _anova(runs: Mapping[str, LoggedRun], quoting: bool) -> list[Block]:
    baselines = {label: run for label, run in runs.items() if quoted.key(run) in quoted.BASELINES}
    tested = baselines if len(baselines) == len(quoted.BASELINES) else runs
    if len(tested) < 2:
        return []
    names, groups = list(tested), [_seeds(run) for run in tested.values()]
    test = significance.anova(groups)
    if np.isnan(test.p):
        return [Notice("The ANOVA and the t-tests need two seeds or more, with scores that vary.", "missing")]
    which = "the paper's five baselines" if tested is baselines else f"these {len(tested)} methods"
    text = f"One-way ANOVA over the seeds of {which}: F{test.df} = {test.statistic:.3f}, {_p(test.p)}."
    text += f" {quoted.HEAD}: {quoted.ANOVA}." if quoting and tested is baselines else ""
    if len(tested) > _MOST_TUKEY:
        return [text, Notice(f"Tukey's test is left out for more than {_MOST_TUKEY} methods.", "missing")]
    table = pd.DataFrame(
        [
            (names[i], names[j], gap, gap - m, gap + m, p)
            for (i, j), (gap, m, p) in significance.tukey(groups).items()
        ],
        columns=["First", "Second", "Difference", "Lower", "Upper", "p"],
    )
    caption = "Tukey's HSD over seeds, with 95% intervals"
    shown = table.assign(**table[["Difference", "Lower", "Upper"]].map(signed), p=table["p"].map(p_value))
    pairs = PageTable("tukey", caption, table, shown=shown)
    return [text, Section("Each pair of them", [pairs], folded=True)]


def _best_against_baseline(comparison: RunGroup, quoting: bool) -> list[Block]:
    best = comparison.best("lstm/ccc_mean", lambda run: run.ours("em"))
    baseline = comparison.best("lstm/ccc_mean", lambda run: quoted.key(run) in quoted.BASELINES)
    if not (best and baseline):
        return []
    subject = f"The highest of the paper's own baselines ({baseline}) against the highest EM ({best})"
    theirs = quoted.T_TEST if quoting else ""
    found = _t_test(subject, _seeds(comparison.runs[baseline]), comparison.runs[best], theirs)
    other = comparison.best("lstm/ccc_mean", lambda run: not (run.ours("em") or run.is_smoothed_mean))
    if found and other != baseline:
        return [f"{found[0]} {other} scores higher than {baseline}, but the paper does not have it."]
    return found


def _t_test(subject: str, scores: np.ndarray, other: LoggedRun, theirs: str) -> list[Block]:
    test = significance.t_test(scores, _seeds(other))
    text = f"{subject}, by a t-test over seeds: t({test.df[0]}) = {test.statistic:z.2f}, {_p(test.p)}."
    text += f" {quoted.HEAD}: {theirs}." if theirs else ""
    return [] if np.isnan(test.p) else [f"{text} Seeds repeat the training, not the choice of test clips."]


def _p(p: float) -> str:
    return f"p = {p_value(p)}".replace("= <", "<")


def _controls(comparison: RunGroup, controls: Sequence[RunGroup], evaluation: str) -> list[Block]:
    smoothed = {label: run for label, run in comparison.runs.items() if run.is_smoothed_mean}
    rows = {
        f"{label}, features={c.first.choice('features')}": r for c in controls for label, r in c.runs.items()
    }
    if not (smoothed or rows):
        return [
            Notice("No control was run. experiment=controls shows what these scores are worth.", "missing")
        ]
    wanted = {label for control in controls for label in control.runs}
    plain = {label: r for label, r in comparison.runs.items() if label in wanted or quoted.key(r) == "mean"}
    caption = "Controls: what a smoother target, elapsed time or shuffled features score"
    return [_scores(plain | smoothed | rows, evaluation, f"{evaluation}-controls", caption, quoting=False)]


def _crowd(fused: Sequence[RunGroup], comparison: RunGroup) -> list[Block]:
    run = comparison.first  # any will do, as the crowd layer uses no gold standard
    scores, quoting = run.need("crowd", "raters"), quoted.on_verbio(run) and not run.is_control
    table = scores.groupby("rater", as_index=False).agg(
        ccc_mean=("ccc", "mean"), ccc_sd=("ccc", "std"), clip_ccc_mean=("clip_ccc", "mean")
    )
    shown = pd.DataFrame(
        [(row.rater, spread(row.ccc_mean, row.ccc_sd, 4), row.clip_ccc_mean) for row in table.itertuples()],
        columns=["Rater", "CCC, clips joined", "CCC, mean of clips"],
    )
    if quoting:
        theirs = [quoted.CROWD.get(rater, (nan, nan)) for rater in table["rater"]]
        shown[quoted.HEAD] = quoted.add_ccc(table, theirs)
    note = f"One network predicts every rater's own trace. Seeds: {scores['seed'].nunique()}."
    note = quoted.with_caveat(note, quoting)
    found: list[Block] = [Notice(_OPTIMISTIC)] if comparison.badges else []
    found.append(PageTable("table-8", "Table 8. CCC for each rater", table, shown=shown, digits=4, note=note))

    same = {key.replace("crowd.", "lstm.", 1): value for key, value in comparison.conditions.items()}
    for other in (other for other in fused if other.conditions == same):
        if best := other.best("lstm/ccc_mean", lambda run: run.ours("em")):
            rater = table["rater"][table["ccc_mean"].idxmax()]
            own = scores["ccc"][scores["rater"] == rater].to_numpy()
            subject = f"The highest rater ({rater}) against the highest EM ({best})"
            found += _t_test(subject, own, other.runs[best], quoted.CROWD_T_TEST if quoting else "")
    return found
