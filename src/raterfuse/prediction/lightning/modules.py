"""A LightningModule from its description, its weights as plain arrays, and its predictions."""

import inspect
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pytorch_lightning import LightningModule

from raterfuse.errors import InputError, require, unknown
from raterfuse.prediction.blueprint import Blueprint
from raterfuse.prediction.lightning.datamodule import TARGET_SD
from raterfuse.prediction.lightning.network import Network, shaped
from raterfuse.prediction.model import TRAINING_KEYS, Model
from raterfuse.ratings import Array
from raterfuse.storage.cache import Arrays

_SIZES = ("features", "outputs")  # arguments that follow from the data
_NO_MODULE = (
    "model._target_ is {}, which is no pytorch_lightning.LightningModule. "
    "Subclass that, or raterfuse.prediction.lightning.Regressor."
)


def build(model: Model | Blueprint, features: int, outputs: int, *, crowd: bool) -> LightningModule:
    """A new module, with weights drawn from torch's global generator."""
    if isinstance(model, Model):
        return Network(features, model.hidden, model.layers, outputs if crowd else None, model.learning_rate)
    settings, asked = own_arguments(model)
    sizes = {name: size for name, size in zip(_SIZES, (features, outputs), strict=True) if name in asked}
    module = replace(model, node=settings).build("model", **sizes)
    require(isinstance(module, LightningModule), _NO_MODULE.format(model.node["_target_"]))
    return module


def own_arguments(model: Blueprint) -> tuple[dict[str, Any], set[str]]:
    """Check a user's node against its target. Returns what to pass on, and which sizes the target asks for.

    The settings of training, and the LSTM's defaults that ``model._target_=...`` leaves behind, are passed
    only to a target that names them.
    """
    target, node, lstm = model.target("model"), model.node, asdict(Model())
    is_other_class = inspect.isclass(target) and not issubclass(target, LightningModule)
    require(callable(target) and not is_other_class, _NO_MODULE.format(node["_target_"]))
    signature = inspect.signature(target).parameters.values()
    named = {p.name: p.default for p in signature if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)}
    takes_any = any(p.kind is p.VAR_KEYWORD for p in signature)
    spare = {key for key in lstm if key in TRAINING_KEYS or node.get(key) == lstm[key]}
    settings = {key: value for key, value in node.items() if key in named or key not in spare}
    for key in settings:
        require(key not in _SIZES or key not in named, f"model.{key} follows from the data; remove it.")
        if not (key in named or takes_any or key.startswith("_")):
            known = {*named, *TRAINING_KEYS} - {*_SIZES}
            raise unknown("setting", f"model.{key}", (f"model.{name}" for name in known))
    for name, default in named.items():
        require(
            default is not inspect.Parameter.empty or name in settings or name in _SIZES,
            f"{node['_target_']} needs the argument {name!r}. Set it with model.{name}=...; "
            "the run itself supplies the arguments 'features' and 'outputs'.",
        )
    return settings, named.keys() & _SIZES


@torch.no_grad()
def require_clips_apart(module: LightningModule, features: int, outputs: int) -> None:
    """Refuse a module that reads a batch as (samples, clips), which would train without any error."""
    batch = torch.randn(3, 128, features)
    other = torch.cat([torch.randn(1, 128, features), batch[1:]])
    results = []
    for inputs in (batch, other):
        torch.manual_seed(0)  # a module may draw noise even when it is evaluated
        results.append(shaped(module.eval()(inputs), (3, 128, outputs))[1:])
    require(
        torch.allclose(results[0], results[1], atol=1e-5, equal_nan=True),
        "The model's output for one clip depends on the other clips of its batch. "
        "Batches are (clips, samples, features): give its recurrent or attention layers batch_first=True.",
    )


def weights_of(module: LightningModule) -> Arrays:
    return {name: tensor.numpy() for name, tensor in module.float().cpu().state_dict().items()}


def load_weights(module: LightningModule, weights: Arrays) -> None:
    try:
        module.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    except RuntimeError as error:
        reason = " ".join(str(error).split())
        raise InputError(f"The stored weights do not fit the model; has its code changed? {reason}") from None


@torch.no_grad()
def predict(module: LightningModule, clips: Iterable[NDArray[np.float32]], outputs: int) -> Array:
    """Standard scores as (samples of all clips, outputs).

    Each clip is predicted alone, in float32 on the CPU. A run's test scores and `raterfuse predict` then
    give the same values, whatever trained the module and however padding would affect it.
    """
    module = module.float().cpu().eval()
    rows = [shaped(module(torch.tensor(clip)[None]), (1, len(clip), outputs))[0] for clip in clips]
    return torch.cat(rows).double().numpy() / TARGET_SD
