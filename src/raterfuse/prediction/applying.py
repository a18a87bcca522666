"""A run's trained model on new recordings."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from raterfuse.acoustics.features import EGeMAPS, Encoder, FromAudio
from raterfuse.errors import InputError, require
from raterfuse.formats import audio
from raterfuse.formats.containers import files as table_files
from raterfuse.formats.signals import read_feature_file
from raterfuse.fusion.progress import counted
from raterfuse.prediction.blueprint import Blueprint
from raterfuse.prediction.lagged import Lagged
from raterfuse.prediction.model import Model, require_lightning
from raterfuse.prediction.problem import feature_rows, has_values
from raterfuse.prediction.storing import StoredFold, StoredModel, read_model
from raterfuse.ratings import Array, Signal
from raterfuse.settings import configure
from raterfuse.threads import one_thread
from raterfuse.timegrid import resample

if TYPE_CHECKING:
    import pandas as pd

Location = str | os.PathLike[str]

_FROM_AUDIO: dict[str, type[FromAudio]] = {"egemaps": EGeMAPS, "encoder": Encoder}
_TABLES = (*table_files.SUFFIXES, ".npy")


def predict(
    run: Location, media: Location | Iterable[Location], *, network: Callable[..., Any] | None = None
) -> "pd.DataFrame":
    """Apply the model that a run kept to new recordings.

    Args:
        run: The run's folder, or its ``model`` folder.
        media: Audio or video files, or folders of them. A model that was trained on your own tables of
            features takes such tables.
        network: The class of your own LightningModule, if the run trained one. A stored model never
            imports code by itself.

    Returns:
        The columns ``clip``, ``time`` and ``prediction``, on the rating scale, with NaN in digital silence.
        A model of ``evaluation=crowd`` adds a column for each rater.

    Example:
        >>> predict("multirun/talks/mean-3f2a", "new/talk.wav").head(2)  # doctest: +SKIP
           clip  time  prediction
        0  talk   0.0        2.41
        1  talk   1.0        2.58
    """
    import pandas as pd

    model = read_model(Path(run).expanduser())
    own = Blueprint({**model.own_config, "_target_": network}) if network else None
    paths = [media] if isinstance(media, str | os.PathLike) else media
    frames = [
        pd.DataFrame({"clip": clip, "time": trace.times, **dict(zip(trace.names, trace.values, strict=True))})
        for clip, trace in apply_model(model, [Path(path).expanduser() for path in paths], own).items()
    ]
    return pd.concat(frames, ignore_index=True)


def apply_model(model: StoredModel, media: list[Path], own: Blueprint | None = None) -> dict[str, Signal]:
    """Each clip's prediction, averaged over the folds. `own` builds a user's LightningModule."""
    if model.own_config and own is None:
        raise InputError(
            f"This model needs your own class {model.own_config.get('_target_')}, and opening a model "
            "runs no code. If you trust the run, name the folder of that code with --config-dir; "
            "in Python, pass the class as network=."
        )
    require(model.own_config or own is None, "This model is built in; leave out network=.")
    features = _features(model.features, media)
    folds = [(fold, _function_of(fold, model.per_rater, own)) for fold in model.folds]
    outputs = tuple(sorted({name for fold in model.folds for name in fold.outputs}))
    rate_hz = min(fold.rate_hz for fold in model.folds)

    predictions = {}
    for clip, signal in features:
        clock = resample(signal, rate_hz)
        by_output: dict[str, list[Array]] = {name: [] for name in outputs}
        for fold, function in folds:
            rows = feature_rows(clip, clock, fold.scaling.channels, clock)
            with one_thread():
                ratings = fold.scaling.ratings(function(fold.scaling.inputs(rows)))
            for name, column in zip(fold.outputs, ratings.T, strict=True):
                by_output[name].append(np.where(has_values(rows), column, np.nan))
        means = np.column_stack([np.mean(columns, axis=0) for columns in by_output.values()])
        predictions[clip] = model.trace(means, outputs, rate_hz, clock.start_s)
    return dict(sorted(predictions.items()))


def _function_of(fold: StoredFold, per_rater: bool, own: Blueprint | None) -> Callable[[Any], Array]:
    """From one clip's scaled features to standard scores."""
    settings = dict(fold.architecture)
    kind = settings.pop("kind", None)
    require(kind in ("ridge", "lstm", "own"), f"A model of the kind {kind!r} is unknown. Upgrade raterfuse.")
    if kind == "ridge":
        spans, weights, offset = tuple(settings["spans"]), fold.weights["weights"], fold.weights["offset"]
        return lambda rows: Lagged(rows, np.array([len(rows)]), spans).times(weights) + offset
    require_lightning()
    from raterfuse.prediction.lightning import modules

    network = own or configure(Model, settings, "model.")
    module = modules.build(network, len(fold.scaling.channels), len(fold.outputs), crowd=per_rater)
    modules.load_weights(module, fold.weights)
    return lambda rows: modules.predict(module, [rows], len(fold.outputs))


def _features(recipe: Mapping[str, Any], media: list[Path]) -> Iterator[tuple[str, Signal]]:
    """The files are checked at once, and read one at a time."""
    kind, name, settings = recipe.get("kind"), recipe.get("name", "features"), recipe.get("settings", {})
    require(kind != "control", f"This run is a control, trained on {name}. It predicts nothing from sound.")
    if kind in _FROM_AUDIO:
        files = _files(media, audio.SUFFIXES, "recording")
        return configure(_FROM_AUDIO[kind], settings, "features.").of_files(files, None)
    for path in media:
        require(
            path.suffix.lower() not in audio.SUFFIXES,
            f"{path} is a recording, but the model was trained on tables of features. "
            "Give a table with the same columns.",
        )
    return _read_tables(_files(media, _TABLES, "table"), settings)


def _read_tables(files: Mapping[str, Path], settings: Mapping[str, Any]) -> Iterator[tuple[str, Signal]]:
    seen = set()
    for path in counted(files.values(), "Predicting", "file"):
        for clip, signal in read_feature_file(path, settings).items():
            require(clip not in seen, f"{path}: another table holds the clip {clip!r} too. Leave one out.")
            seen.add(clip)
            yield clip, signal


def _files(media: list[Path], suffixes: tuple[str, ...], noun: str) -> dict[str, Path]:
    """By the name of their clip. A folder stands for its files with these suffixes."""
    require(media, f"Give at least one {noun}.")
    files: dict[str, Path] = {}
    for path in media:
        require(path.exists(), f"{path} does not exist; check its name.")
        inside = (file for file in sorted(path.glob("[!.]*")) if file.suffix.lower() in suffixes)
        found = list(inside) if path.is_dir() else [path]
        require(found, f"{path} holds no {noun}.")
        for file in found:
            first = files.setdefault(file.stem, file)
            require(first.samefile(file), f"{first} and {file} would both be {file.stem!r}. Rename one.")
    return files
