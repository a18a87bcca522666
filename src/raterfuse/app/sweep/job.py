"""One cell's work: fuse, evaluate, and write its folder."""

import json
import math
import shutil
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from raterfuse.app.config.instantiate import Parts, build
from raterfuse.app.config.own_code import own_code
from raterfuse.app.sweep.cell import Cell, changed_settings
from raterfuse.dataset import Dataset
from raterfuse.errors import InputError
from raterfuse.evaluation.fitting import fit_without
from raterfuse.evaluation.trial import Fold, Outcome, Split, Trial
from raterfuse.formats.writers import write_gold, write_table
from raterfuse.fusion.method import Method
from raterfuse.prediction.storing import write_trained
from raterfuse.ratings import Array, Gold, Golds, panel, with_stimulus
from raterfuse.report.plots.run import write_run_plots
from raterfuse.storage.cache import digest, library_versions, software_version, source_version
from raterfuse.storage.fits import dump_fit
from raterfuse.storage.runs import FORMAT_VERSION, list_files
from raterfuse.storage.snapshot import snapshot


@dataclass(frozen=True, kw_only=True)
class Fused:
    gold: Mapping[str, Gold]
    raters: str | None  # the fit, as JSON
    filters: Mapping[str, tuple[Array, Array]]
    curves: Mapping[str, tuple[float, ...]]
    notes: tuple[str, ...]


def execute(cell: Cell) -> None:
    """Do the cell's work. Its folder appears whole or not at all. The caller holds the cell's lock."""
    started = time.time()
    dataset = cell.input.load()
    parts = Parts.of(cell.config, dataset.calibration)
    if parts.method.needs_stimulus:
        dataset = replace(dataset, corpus=with_stimulus(dataset.corpus, dataset.features))
    splits: tuple[Split, ...] = build("split", cell.config["split"]).split(dataset)
    by_fold = [_fuse(cell, parts.method, dataset, split.test) for split in splits]
    # With several folds no one of them speaks for the corpus, so what is written is fitted on all of it.
    fused = by_fold[0] if len(splits) == 1 else _fuse(cell, parts.method, dataset, ())
    trial = Trial(
        dataset=dataset,
        method=parts.method,
        gold=fused.gold,
        folds=tuple(Fold(split=split, gold=fold.gold) for split, fold in zip(splits, by_fold, strict=True)),
        seed=cell.config["seed"],
        cache=cell.root.cache_dir,
        feature_recipe=cell.input.feature_recipe,
    )
    outcomes = {name: evaluation.evaluate(trial) for name, evaluation in parts.evaluations.items()}

    draft = cell.folder.with_name(f".{cell.folder.name}.part")
    shutil.rmtree(draft, ignore_errors=True)  # that of a killed job
    draft.mkdir()
    _write_results(draft, cell, trial, fused, outcomes)
    facts = _facts(cell, trial, fused, outcomes)
    facts |= {"started": started, "seconds": time.time() - started, "files": list_files(draft)}
    (draft / "run.json").write_text(json.dumps(facts, indent=1), encoding="utf-8")
    shutil.rmtree(cell.folder, ignore_errors=True)  # the rest of a folder that lost a file
    draft.rename(cell.folder)


def _fuse(cell: Cell, method: Method, dataset: Dataset, test: tuple[str, ...]) -> Fused:
    def compute() -> dict[str, Any]:
        fit = fit_without(method, dataset.corpus, test)
        gold = Golds(fit.fuse_all(dataset.corpus))
        try:
            raters, notes = dump_fit(fit, dataset.dimension), gold.notes
        except InputError as error:
            raters, notes = None, [*gold.notes, f"The fitted raters are not saved. {error}"]
        return {
            "gold": gold,
            "raters": raters,
            "filters": fit.filters(),
            "curves": fit.curves(),
            "notes": notes,
        }

    settings = cell.config["fusion"]
    data = cell.input.key if method.needs_stimulus else cell.input.ratings_hash
    key = digest(data, sorted(test), settings, software_version(), own_code(settings))
    return Fused(**snapshot(cell.root.cache_dir / "fusion", key, compute))


def _write_results(
    folder: Path, cell: Cell, trial: Trial, fused: Fused, outcomes: dict[str, Outcome]
) -> None:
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
    texts = {
        "config.yaml": yaml.safe_dump(cell.config, sort_keys=False, allow_unicode=True),
        "metrics.json": json.dumps(metrics, indent=1),
        "curves.json": json.dumps(curves),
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
    write_trained(outcomes, folder)
    predictions = {f"{name} prediction": o.predictions for name, o in outcomes.items() if o.predictions}
    write_run_plots(
        folder, cell.name, trial.dataset, fused.gold, fused.filters, predictions=predictions, home=cell.folder
    )


def _facts(cell: Cell, trial: Trial, fused: Fused, outcomes: dict[str, Outcome]) -> dict[str, Any]:
    dataset = trial.dataset
    rates, scales = ({getattr(clip, key) for clip in dataset.corpus.values()} for key in ("rate_hz", "scale"))
    notes = [*fused.notes, *(note for outcome in outcomes.values() for note in outcome.notes)]
    return {
        "format": FORMAT_VERSION,
        "name": cell.name,
        "method": cell.method,
        "changed": changed_settings(cell.config),
        "dataset": dataset.name,
        "dimension": dataset.dimension,
        "simulated": dataset.simulated,
        "clips": len(dataset.corpus),
        "raters": len(panel(dataset.corpus)),
        "rate_hz": rates.pop() if len(rates) == 1 else None,
        "scale": scales.pop() if len(scales) == 1 else None,
        "grouped": bool(dataset.participants),
        "account": cell.input.account,
        "data_hash": cell.input.ratings_hash,
        "features_hash": cell.input.features_hash,
        "features_name": cell.input.feature_recipe.get("name"),
        "own_features": cell.input.own_features,
        "listed_split": bool(dataset.split),
        "needs_stimulus": trial.method.needs_stimulus,
        "shifts": Golds(fused.gold).shifts,
        "notes": list(dict.fromkeys(notes)),
        "origin": cell.origin.as_record(),
        "source_hash": source_version(),
        "own_code_hashes": own_code(cell.config),
        "versions": library_versions(),
    }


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
