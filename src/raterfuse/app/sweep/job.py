"""One cell's work: fuse, evaluate, and write its folder."""

import json
import math
import platform
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from raterfuse.app.config.instantiate import Parts, build, own_code
from raterfuse.app.notes import gold_notes
from raterfuse.app.sweep.cell import Cell, changed_settings
from raterfuse.dataset import Dataset
from raterfuse.errors import InputError
from raterfuse.evaluation.trial import Fold, Outcome, Split, Trial
from raterfuse.formats.writers import write_gold, write_table
from raterfuse.fusion.method import Method
from raterfuse.ratings import Array, Gold, with_stimulus
from raterfuse.report.plots.run import job_plots
from raterfuse.storage.cache import code_version, digest
from raterfuse.storage.fits import dump_fit
from raterfuse.storage.runs import FORMAT_VERSION
from raterfuse.storage.snapshot import snapshot

_PACKAGES = ("raterfuse", "numpy", "scipy", "pandas", "torch", "pytorch-lightning", "opensmile", "hydra-core")


@dataclass(frozen=True, kw_only=True)
class Fused:
    gold: Mapping[str, Gold]
    raters: str | None  # the fit, as JSON
    filters: Mapping[str, tuple[Array, Array]]
    curves: Mapping[str, tuple[float, ...]]
    notes: tuple[str, ...]


def execute(cell: Cell) -> None:
    dataset = cell.input.load()
    parts = Parts.of(cell.config, dataset.calibration)
    if parts.method.needs_stimulus:
        dataset = replace(dataset, corpus=with_stimulus(dataset.corpus, dataset.features))
    splits: tuple[Split, ...] = build("split", cell.config["split"]).split(dataset)
    by_fold = [_fuse(cell, parts.method, dataset, split.train + split.validation) for split in splits]
    # With several folds no one of them speaks for the corpus, so what is written is fitted on all of it.
    fused = by_fold[0] if len(splits) == 1 else _fuse(cell, parts.method, dataset, tuple(dataset.corpus))
    trial = Trial(
        dataset=dataset,
        method=parts.method,
        gold=fused.gold,
        folds=tuple(Fold(split=split, gold=fold.gold) for split, fold in zip(splits, by_fold, strict=True)),
        seed=cell.config["seed"],
        cache=cell.cache,
    )
    outcomes = {name: evaluation.evaluate(trial) for name, evaluation in parts.evaluations.items()}

    # The caller holds this cell's lock, so a draft that is here already is that of a killed job.
    draft = cell.folder.with_name(f".{cell.folder.name}.part")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    _write(draft, cell, trial, fused, outcomes)
    shutil.rmtree(cell.folder, ignore_errors=True)  # the rest of a folder that lost its metrics.json
    draft.rename(cell.folder)


def _fuse(cell: Cell, method: Method, dataset: Dataset, seen: tuple[str, ...]) -> Fused:
    def compute() -> dict[str, Any]:
        fit = method.fit({name: clip for name, clip in dataset.corpus.items() if name in chosen})
        gold = fit.fuse_all(dataset.corpus)
        notes = gold_notes(gold)
        try:
            raters = dump_fit(fit)
        except InputError as error:
            raters, notes = None, [*notes, f"The fitted raters are not saved. {error}"]
        return {
            "gold": gold,
            "raters": raters,
            "filters": fit.filters(),
            "curves": fit.curves(),
            "notes": notes,
        }

    chosen, settings = set(seen), cell.config["fusion"]
    data = cell.input.key if method.needs_stimulus else cell.input.ratings_hash
    code = code_version("agreement", "app", "formats", "fusion"), own_code(settings)
    return Fused(**snapshot(cell.cache / "fusion", digest(data, sorted(seen), settings, code), compute))


def _write(folder: Path, cell: Cell, trial: Trial, fused: Fused, outcomes: Mapping[str, Outcome]) -> None:
    metrics = {
        f"{name}/{key}": _json_number(value)
        for name, outcome in outcomes.items()
        for key, value in outcome.metrics.items()
    }
    sources = {"fusion": fused.curves} | {name: outcome.curves for name, outcome in outcomes.items()}
    curves = {
        f"{name}/{key}": [_json_number(value) for value in curve]
        for name, source in sources.items()
        for key, curve in source.items()
    }
    facts = {
        "format": FORMAT_VERSION,
        "name": cell.name,
        "method": cell.method,
        "changed": changed_settings(cell.config),
        "dataset": trial.dataset.name,
        "simulated": trial.dataset.simulated,
        "account": cell.input.account,
        "data_hash": cell.input.ratings_hash,
        "features_hash": cell.input.features_hash,
        "own_features": cell.input.own_features,
        "listed_split": bool(trial.dataset.split),
        "needs_stimulus": trial.method.needs_stimulus,
        "notes": [*fused.notes, *(note for outcome in outcomes.values() for note in outcome.notes)],
        "versions": _versions(),
    }
    texts = {
        "config.yaml": yaml.safe_dump(cell.config, sort_keys=False, allow_unicode=True),
        "metrics.json": json.dumps(metrics, indent=1),
        "curves.json": json.dumps(curves),
        "run.json": json.dumps(facts, indent=1),
        "raters.json": fused.raters,
    }
    for name, text in texts.items():
        if text is not None:
            (folder / name).write_text(text, encoding="utf-8")
    write_gold(fused.gold, folder / "gold")
    tables = {"fusion": _tables(trial, fused)} | {name: outcome.tables for name, outcome in outcomes.items()}
    for name, group in tables.items():
        for key, table in group.items():
            write_table(table, folder / "tables" / name / f"{key}.csv")
    (folder / "plots").mkdir()
    for name, image in job_plots(cell.name, trial.dataset, fused.gold, fused.filters).items():
        (folder / "plots" / name).write_bytes(image)


def _json_number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _tables(trial: Trial, fused: Fused) -> dict[str, pd.DataFrame]:
    filters = [
        {"rater": rater, "lag_s": lag, "weight": weight}
        for rater, (lags, weights) in fused.filters.items()
        for lag, weight in zip(lags, weights, strict=True)
    ]
    split = [
        {"fold": number, "clip": clip, "participant": trial.dataset.participant(clip), "part": part}
        for number, fold in enumerate(trial.folds)
        if fold.split.test
        for part in ("train", "validation", "test")
        for clip in getattr(fold.split, part)
    ]
    return {name: pd.DataFrame(rows) for name, rows in {"filters": filters, "split": split}.items() if rows}


@cache
def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found
