"""A methods paragraph, written from the settings of one data set's runs."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from raterfuse.evaluation.referee import SHIFTS_S
from raterfuse.messages import plural
from raterfuse.report.comparing import quoted
from raterfuse.report.comparing.contests import unit_of
from raterfuse.report.comparing.groups import RunGroup, comparisons, spelt
from raterfuse.report.page.document import Block, Section
from raterfuse.report.runs import LoggedRun
from raterfuse.report.sections.fitted import SHIFT_SOURCES

_MOST_SHIFTS = 5  # the rest are in their own table
_AT_BEST_SHIFT = f"at the best shift of up to {SHIFTS_S[-1]:g} s"
_SPLITS = {
    "agreement": "A {unit} trained the models if two raters had a Spearman rho above {threshold:g}{mostly}; "
    "the others were tested.",
    "holdout": "A random {test_share:.0%} of the {unit}s were tested.",
    "kfold": "The {unit}s were divided into {folds} folds, and each was tested once.",
    "listed": "The {unit}s were split as the data list them.",
}


def blocks(runs: Sequence[LoggedRun]) -> list[Block]:
    sentences = [*_data(runs[-1]), *_fusion(runs), *_shifts(runs)]
    several = False
    for evaluation, describe in _DESCRIPTIONS.items():
        every = comparisons(runs, evaluation)
        found = [each for each in every if not each.is_control] or every
        sentences += describe(found[0]) if found else []
        several |= len(found) > 1 and evaluation != "corpus"
    if runs[-1].release:
        sentences.append(f"The analysis used raterfuse {runs[-1].release}.")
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
    if raters := run.facts.get("raters"):  # runs of format 1 did not record these
        clips, rate_hz, scale = (run.facts.get(name) for name in ("clips", "rate_hz", "scale"))
        what = f"the {run.facts['dimension']} of " if run.facts.get("dimension") else ""
        on_scale = f" on a scale from {scale[0]:g} to {scale[1]:g}" if scale else ""
        at_rate = f", and the ratings were analysed at {rate_hz:g} Hz" if rate_hz else ""
        rated = f"{plural(raters, 'rater')} rated {what}{plural(clips or 0, 'clip')}"
        yield f"In all, {rated}{on_scale}{at_rate}."


def _shifts(runs: Sequence[LoggedRun]) -> Iterator[str]:
    latest = {run.method: run.facts["shifts"][0] for run in runs if run.facts.get("shifts")}
    for method, shift in list(latest.items())[:_MOST_SHIFTS]:
        seconds, source = round(shift["seconds"], 2), SHIFT_SOURCES.get(shift["source"], shift["source"])
        moved = (
            f"moved {abs(seconds):g} s {'earlier' if seconds > 0 else 'later'}" if seconds else "not moved"
        )
        yield f"The gold standard of {method} was {moved} for the raters' reaction time ({source})."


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


def _corpus(comparison: RunGroup) -> Iterator[str]:
    threshold = comparison.conditions["corpus.threshold"]
    yield (
        "Agreement was Spearman's rho for each pair of raters, averaged within a clip through Fisher's z, "
        f"and a clip's agreement counted as high if some pair's rho exceeded {threshold:g}."
    )


def _inputs(comparison: RunGroup) -> Iterator[str]:
    run = comparison.first
    settings = run.settings("features")
    if run.choice("features") == "auto" and run.facts.get("own_features"):
        yield "The features were those that came with the data."
    elif run.features == "eGeMAPS":
        yield (
            f"The features were openSMILE's 88 eGeMAPS functionals of {settings['window_s']:g} s windows "
            f"every {settings['hop_s']:g} s, averaged onto the ratings' clock."
        )
    else:
        yield f"The features were {run.features}" + (f" ({spelt(settings)})." if settings else ".")
    split = run.choice("split")
    if split == "auto":
        split = "listed" if run.facts.get("listed_split") else "holdout"
    rows = run.need("fusion", "split")
    unit = unit_of(rows)
    mostly = " in more than half of their clips" if unit == "speaker" else ""
    yield _SPLITS.get(split, "The split was the user's own.").format(
        unit=unit, mostly=mostly, **run.settings("split")
    )
    sizes = []
    for part, own in rows[rows["fold"] == 0].groupby("part", sort=False):
        speakers = f" of {plural(own['participant'].nunique(), 'speaker')}" if unit == "speaker" else ""
        sizes.append(f"{plural(len(own), 'clip')}{speakers} ({part})")
    yield f"{'The first fold had' if split == 'kfold' else 'That gave'} {_listed(sizes)}."
    yield "The fusion behind a score was not fitted on its test clips."


def _stopping(comparison: RunGroup) -> str:
    return "the test clips, which is optimistic" if comparison.badges else "the validation clips"


def _lstm(comparison: RunGroup) -> Iterator[str]:
    yield from _inputs(comparison)
    own = comparison.first.settings("evaluation", "lstm")
    target = comparison.first.config["evaluation"]["lstm"]["model"].get("_target_", "raterfuse.")
    if target.startswith("raterfuse."):
        network = (
            f"An LSTM of {plural(own['model.layers'], 'layer')} of {own['model.hidden']} units learned each "
            f"gold standard under a CCC loss (Adam at {own['model.learning_rate']:g}, batches of "
            f"{own['model.batch_size']} clips)"
        )
    else:
        network = f"The network {target} learned each gold standard"
    # Runs of format 1 have no trainer and no callbacks.
    epochs = own.get("trainer.max_epochs", own.get("model.max_epochs"))
    patience = (
        own.get("callbacks.early_stopping.patience") if "trainer.max_epochs" in own else own["model.patience"]
    )
    stopping = f", stopping on {_stopping(comparison)} (patience {patience})" if patience is not None else ""
    limit = f" for at most {plural(epochs, 'epoch')}" if epochs else ""
    yield f"{network}{limit}{stopping}, from {plural(own['seeds'], 'seed')}."
    yield "The score is the CCC of the joined test clips."


def _ridge(comparison: RunGroup) -> Iterator[str]:
    yield from _inputs(comparison)
    yield f"A ridge model on past features learned each gold standard, tuned on {_stopping(comparison)}."


def _crowd(comparison: RunGroup) -> Iterator[str]:
    yield from _inputs(comparison)
    yield f"An LSTM with a crowd layer learned every rater's own trace, stopping on {_stopping(comparison)}."


def _association(comparison: RunGroup) -> Iterator[str]:
    if comparison.best("association/self_report_r"):
        yield "Each clip's mean gold standard was correlated with its self-report."
    if comparison.best("association/scl_r"):
        yield (
            "Skin conductance level, from NeuroKit2, was correlated with the gold standard within each "
            f"clip, over windows of {comparison.conditions['association.window_s']:g} s."
        )


def _truth(_: RunGroup) -> Iterator[str]:
    yield "Gold standards were scored against the known truth by mean squared error and Pearson's r."


def _held_out(comparison: RunGroup) -> Iterator[str]:
    yield (
        f"Raters were left out in turn, in at most {comparison.conditions['held_out.folds']} groups. Each "
        "method was fitted on the others, and scored by Pearson's r with a left-out rater's own trace, "
        f"{_AT_BEST_SHIFT}."
    )


def _split_half(comparison: RunGroup) -> Iterator[str]:
    ways = plural(comparison.conditions["split_half.splits"], "way")
    yield (
        f"The raters were halved at random, in at most {ways}. Each method fused one half, and was scored "
        f"by Pearson's r with the other's mean, {_AT_BEST_SHIFT}."
    )


def _affectrank(comparison: RunGroup) -> Iterator[str]:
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
