"""One fold as a model sees it: features and targets on one clock, scaled by the training clips alone."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from raterfuse.errors import InputError, require
from raterfuse.evaluation.moments import sums_of
from raterfuse.evaluation.trial import Split
from raterfuse.messages import some
from raterfuse.ratings import Array, Sampled, Signal
from raterfuse.standardize import Scale, blocks
from raterfuse.timegrid import onto, resample

Protocol = Literal["honest", "paper"]

# In standard deviations. Some eGeMAPS values are divided by a mean near 0, and reach thousands.
_FARTHEST = 6.0


@dataclass(frozen=True)
class Scaling:
    """Between the data's units and the standard scores that a model works in."""

    channels: tuple[str, ...]  # the features, in the model's order
    features: Scale
    targets: Scale

    def inputs(self, rows: Array) -> NDArray[np.float32]:
        """Standard scores of (samples, channels), and 0 where a feature is missing."""
        scaled = np.empty(rows.shape, np.float32)
        for block in blocks(len(rows)):
            scores = self.features.apply(rows[block]).clip(-_FARTHEST, _FARTHEST)
            scaled[block] = np.where(np.isnan(scores), 0, scores)
        return scaled

    def ratings(self, predictions: Array) -> Array:
        return predictions * self.targets.sd + self.targets.mean


@dataclass(frozen=True)
class Part:
    """Clips laid end to end, with a row for each sample."""

    clips: tuple[str, ...]
    lengths: NDArray[np.intp]
    features: NDArray[np.float32]  # from `Scaling.inputs`
    targets: Array  # standard scores, a column for each output; NaN where there is nothing to learn or score
    measured: NDArray[np.bool_]  # whether a sample has any feature

    @property
    def starts(self) -> NDArray[np.intp]:
        return np.cumsum(self.lengths) - self.lengths

    def by_clip(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        return np.split(rows, self.starts[1:])

    def sums(self, predictions: Array) -> Array:
        """`moments.SUMS` of predictions that are shaped like `targets`, as (clips, outputs, sums)."""
        clips = zip(self.by_clip(predictions), self.by_clip(self.targets), strict=True)
        return np.array([[sums_of(*pair) for pair in zip(x.T, y.T, strict=True)] for x, y in clips])


@dataclass(frozen=True)
class Problem:
    train: Part
    stopping: Part  # chooses the epoch or the penalty
    test: Part
    outputs: tuple[str, ...]
    scaling: Scaling
    rate_hz: float
    notes: tuple[str, ...]


def pose(
    features: Mapping[str, Signal],
    targets: Mapping[str, Signal],
    split: Split,
    *,
    protocol: Protocol,
    rate_hz: float,
) -> Problem:
    """`targets` has a named channel for each output. A clip may lack some of them."""
    parts = {"training": split.train, "validation": split.validation, "test": split.test}
    if protocol == "paper":
        parts = {"training": split.train + split.validation, "test": split.test}
    trainable = [clip for clip in parts["training"] if clip in features]
    outputs = tuple(sorted({name for clip in trainable for name in targets[clip].names}))
    channels = features[trainable[0]].names if trainable else ()

    def align(clip: str) -> tuple[Array, Array]:
        target = targets[clip] if targets[clip].rate_hz <= rate_hz else resample(targets[clip], rate_hz)
        return feature_rows(clip, features[clip], channels, target), _columns(target, outputs)

    raw = {
        kind: _Raw.of(kind, [clip for clip in clips if clip in features], align)
        for kind, clips in parts.items()
    }
    training = raw["training"]
    scale, target_scale = Scale.of(training.features), Scale.of(training.targets)
    require(
        np.isfinite(scale.sd).any(), "No feature varies in the training clips, so nothing can be learned."
    )
    # A flat target keeps its units, so that the other parts' values are not scaled away.
    target_scale = replace(target_scale, sd=np.nan_to_num(target_scale.sd, posinf=1.0))
    scaling = Scaling(channels, scale, target_scale)
    scaled = {kind: part.scaled(scaling) for kind, part in raw.items()}

    notes = []
    used = {clip for part in raw.values() for clip in part.clips}
    if lost := [clip for clips in parts.values() for clip in clips if clip not in used]:
        notes.append(f"Left out of the prediction, for want of features or ratings: {some(lost)}.")
    if featureless := sum(part.featureless for part in raw.values()):
        notes.append(
            f"{featureless} rated samples have no features (silence, or no audio) and are not predicted."
        )
    if unseen := sorted({name for clip in used for name in targets[clip].names} - set(outputs)):
        notes.append(f"Not predicted, as they rated no training clip: {some(unseen)}.")
    if any(targets[clip].rate_hz > rate_hz for clip in used):
        notes.append(f"Ratings and features are averaged down to {rate_hz:g} Hz for the prediction.")
    test, rate_hz = scaled["test"], min(rate_hz, max(targets[clip].rate_hz for clip in training.clips))
    stopping = scaled.get("validation", test)
    return Problem(scaled["training"], stopping, test, outputs, scaling, rate_hz, tuple(notes))


@dataclass(frozen=True)
class _Raw:
    clips: tuple[str, ...]
    lengths: NDArray[np.intp]
    features: Array
    targets: Array
    featureless: int  # samples that are rated but have no feature

    @classmethod
    def of(cls, kind: str, clips: Sequence[str], align: Callable[[str], tuple[Array, Array]]) -> _Raw:
        kept, featureless = {}, 0
        for clip in clips:
            features, targets = align(clip)
            measured, rated = has_values(features), has_values(targets)
            if (usable := np.flatnonzero(measured & rated)).size > 1:
                end = usable[-1] + 1  # later samples are neither learned nor scored
                kept[clip] = features[:end], np.where(measured[:, None], targets, np.nan)[:end]
                featureless += int((rated & ~measured).sum())
        require(
            kept,
            f"No {kind} clip has features and ratings at the same times, for two samples or more. "
            "Check that the recordings or features are named like the clips, and start when the ratings do.",
        )
        features, targets = (np.concatenate(side) for side in zip(*kept.values(), strict=True))
        return cls(
            tuple(kept), np.array([len(rows) for rows, _ in kept.values()]), features, targets, featureless
        )

    def scaled(self, scaling: Scaling) -> Part:
        features, targets = scaling.inputs(self.features), scaling.targets.apply(self.targets)
        return Part(self.clips, self.lengths, features, targets, has_values(self.features))


def has_values(rows: Array) -> NDArray[np.bool_]:
    return np.asarray(~np.isnan(rows).all(axis=1))


def feature_rows(clip: str, signal: Signal, channels: tuple[str, ...], clock: Sampled) -> Array:
    """The features as (samples of `clock`, `channels`)."""
    if signal.names == channels:
        return onto(signal, clock).T
    if odd := sorted(set(signal.names) ^ set(channels)):
        raise InputError(
            f"The features of clip {clip!r} differ from the training clips' in {some(odd)}. "
            "Give every clip the same columns."
        )
    return onto(signal, clock)[[signal.names.index(name) for name in channels]].T


def _columns(target: Signal, outputs: tuple[str, ...]) -> Array:
    rows = dict(zip(target.names, target.values, strict=True))
    return np.column_stack([rows.get(name, np.full(target.samples, np.nan)) for name in outputs])
