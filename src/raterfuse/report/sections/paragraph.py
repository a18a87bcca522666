"""A methods paragraph, written from the settings of one data set's runs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from raterfuse.evaluation.referee import SHIFTS_S
from raterfuse.messages import plural
from raterfuse.report.page.document import Block, Section
from raterfuse.report.runs import LoggedRun
from raterfuse.report.sections import quoted
from raterfuse.report.sections.compare import Comparison, comparisons, spelt

_AT_BEST_SHIFT = f"at the best shift of up to {SHIFTS_S[-1]:g} s"
_SPLITS = {
    "agreement": "Participants trained the models if, in more than half of their clips, two raters had a "
    "Spearman rho above {threshold:g}; the others were tested.",
    "holdout": "A random {test_share:.0%} of the participants were tested.",
    "kfold": "Participants were divided into {folds} folds, and each was tested once.",
    "listed": "Participants were split as the data list them.",
}


def blocks(runs: Sequence[LoggedRun]) -> list[Block]:
    sentences = [*_data(runs[-1]), *_fusion(runs)]
    several = False
    for evaluation, describe in _DESCRIPTIONS.items():
        every = comparisons(runs, evaluation)
        found = [each for each in every if not each.is_control] or every
        sentences += describe(found[0]) if found else []
        several |= len(found) > 1 and evaluation != "corpus"
    versions = runs[-1].facts.get("versions", {})
    sentences += [f"The analysis used raterfuse {versions['raterfuse']}."] if "raterfuse" in versions else []
    scope = (
        ["Where an evaluation ran under several conditions, this describes its first section."]
        if several
        else []
    )
    return [Section("Methods", [" ".join(dict.fromkeys(sentences)), *scope])]


def _listed(items: Iterable[Any], last: str = "and") -> str:
    """
    >>> _listed([4.0, 5, 6], "or"), _listed("a")
    ('4, 5 or 6', 'a')
    """
    texts = [f"{item:g}" if isinstance(item, float) else str(item) for item in items]
    return f" {last} ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))


def _data(run: LoggedRun) -> Iterator[str]:
    simulated = ", whose raters are simulated" if run.facts.get("simulated") else ""
    yield f"The data set was {run.dataset}{simulated}."


def _fusion(runs: Sequence[LoggedRun]) -> Iterator[str]:
    em_runs = [run for run in runs if run.ours("em")]
    if others := sorted({run.method for run in runs if not run.ours("em")}):
        yield f"Gold standards were made by {_listed(others)}."
    if em_runs:
        noise, start, w_d, w_a, rounds = (
            _listed(sorted({run.config["fusion"][name] for run in em_runs}), "or")
            for name in (*quoted.GRID, "max_iter")
        )
        noise = noise.replace("gaussian", "Gaussian").replace("_", "-")
        yield (
            f"The EM of Nirjhar and Chaspari ran with {noise} noise, a {start} start, a "
            f"delay window of {w_d} s and an adjustment window of {w_a} s, for at most {rounds} rounds."
        )
        if further := {spelt(run.changed(*quoted.GRID, "max_iter")) for run in em_runs} - {""}:
            yield f"Further settings of it were {_listed(sorted(further))}."


def _corpus(comparison: Comparison) -> Iterator[str]:
    threshold = comparison.conditions["corpus.threshold"]
    yield (
        "Agreement was Spearman's rho for each pair of raters, averaged within a clip through Fisher's z, "
        f"and a clip's agreement counted as high if some pair's rho exceeded {threshold:g}."
    )


def _inputs(comparison: Comparison) -> Iterator[str]:
    run = comparison.first
    settings, choice = run.settings("features"), run.choice("features")
    if choice == "auto" and run.facts.get("own_features"):
        yield "The features were those that came with the data."
    elif choice in ("auto", "egemaps"):
        yield (
            f"The features were openSMILE's 88 eGeMAPS functionals of {settings['window_s']:g} s windows "
            f"every {settings['hop_s']:g} s, averaged onto the ratings' clock."
        )
    else:
        yield f"The features were {spelt(run.group('features'))}."
    split = run.choice("split")
    if split == "auto":
        split = "listed" if run.facts.get("listed_split") else "holdout"
    yield _SPLITS.get(split, "The split was the user's own.").format(**run.settings("split"))
    parts = run.need("fusion", "split").query("fold == 0").groupby("part", sort=False)
    sizes = [
        f"{plural(len(rows), 'clip')} of {plural(rows['participant'].nunique(), 'participant')} ({part})"
        for part, rows in parts
    ]
    yield f"{'The first fold had' if split == 'kfold' else 'That gave'} {_listed(sizes)}."
    yield "The fusion behind a score was not fitted on its test clips."


def _stopping(comparison: Comparison) -> str:
    return "the test clips, which is optimistic" if comparison.badges else "the validation clips"


def _lstm(comparison: Comparison) -> Iterator[str]:
    yield from _inputs(comparison)
    own = comparison.first.settings("evaluation", "lstm")
    yield (
        f"An LSTM of {plural(own['model.layers'], 'layer')} of {own['model.hidden']} units learned each "
        f"gold standard under a CCC loss (Adam at {own['model.learning_rate']:g}, batches of "
        f"{own['model.batch_size']} clips, at most {plural(own['model.max_epochs'], 'epoch')}, patience "
        f"{own['model.patience']}), stopping on {_stopping(comparison)}, from "
        f"{plural(own['seeds'], 'seed')}. The score is the CCC of the joined test clips."
    )


def _ridge(comparison: Comparison) -> Iterator[str]:
    yield from _inputs(comparison)
    yield f"Ridge regression on past features learned each gold standard, tuned on {_stopping(comparison)}."


def _crowd(comparison: Comparison) -> Iterator[str]:
    yield from _inputs(comparison)
    yield f"An LSTM with a crowd layer learned every rater's own trace, stopping on {_stopping(comparison)}."


def _association(comparison: Comparison) -> Iterator[str]:
    if comparison.best("association/self_report_r"):
        yield "Each clip's mean gold standard was correlated with its self-report."
    if comparison.best("association/scl_r"):
        yield (
            "Skin conductance level, from NeuroKit2, was correlated with the gold standard within each "
            f"clip, over windows of {comparison.conditions['association.window_s']:g} s."
        )


def _truth(_: Comparison) -> Iterator[str]:
    yield "Gold standards were scored against the known truth by mean squared error and Pearson's r."


def _held_out(comparison: Comparison) -> Iterator[str]:
    yield (
        f"Raters were left out in turn, in at most {comparison.conditions['held_out.folds']} groups. Each "
        "method was fitted on the others, and scored by Pearson's r with a left-out rater's own trace, "
        f"{_AT_BEST_SHIFT}."
    )


def _split_half(comparison: Comparison) -> Iterator[str]:
    ways = plural(comparison.conditions["split_half.splits"], "way")
    yield (
        f"The raters were halved at random, in at most {ways}. Each method fused one half, and was scored "
        f"by Pearson's r with the other's mean, {_AT_BEST_SHIFT}."
    )


def _affectrank(comparison: Comparison) -> Iterator[str]:
    own = comparison.first.settings("evaluation", "affectrank")
    yield (
        "Following Yannakakis and Martínez, Krippendorff's alpha was computed on the mean ratings of windows "
        f"of {_listed(np.atleast_1d(own['window_s']).tolist())} s, and on whether these rose or fell by more "
        f"than {own['margin']:g}."
    )


_DESCRIPTIONS = {
    "corpus": _corpus,
    "affectrank": _affectrank,
    "lstm": _lstm,
    "crowd": _crowd,
    "ridge": _ridge,
    "association": _association,
    "truth": _truth,
    "held_out": _held_out,
    "split_half": _split_half,
}
