"""A LightningModule from its description, its weights as plain arrays, and its predictions."""

import inspect
from collections.abc import Callable, Iterable, Mapping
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


def build(model: Model | Blueprint, features: int, outputs: int, *, crowd: bool) -> LightningModule:
    """A new module, with weights drawn from torch's global generator."""
    if isinstance(model, Model):
        return Network(features, model.hidden, model.layers, outputs if crowd else None, model.learning_rate)
    settings = _settings_for(model.target("model"), model.node)
    sizes = _sizes_for(model.target("model"), model.node, features, outputs)
    module = replace(model, node=settings).build("model", **sizes)
    require(
        isinstance(module, LightningModule),
        f"model._target_ is {model.node['_target_']}, which is no pytorch_lightning.LightningModule. "
        "Subclass that, or raterfuse.prediction.lightning.Regressor.",
    )
    return module


def _settings_for(target: Callable[..., Any], node: Mapping[str, Any]) -> dict[str, Any]:
    """`node` without what the module does not ask for and need not have.

    That is the settings of training, and the LSTM's defaults, which ``model._target_=...`` leaves behind.
    """
    parameters, lstm = inspect.signature(target).parameters, asdict(Model())
    spare = {key for key in lstm if key in TRAINING_KEYS or node.get(key) == lstm[key]}
    settings = {key: value for key, value in node.items() if key in parameters or key not in spare}
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    if not takes_any and (stray := [key for key in settings if key not in parameters and key[0] != "_"]):
        known = [key for key in parameters if key not in ("features", "outputs")]
        raise unknown("setting", f"model.{stray[0]}", (f"model.{key}" for key in {*known, *TRAINING_KEYS}))
    return settings


def _sizes_for(
    target: Callable[..., Any], node: Mapping[str, Any], features: int, outputs: int
) -> dict[str, int]:
    """The sizes that follow from the data, for a module that asks for them."""
    parameters = inspect.signature(target).parameters
    sizes = {
        name: size for name, size in {"features": features, "outputs": outputs}.items() if name in parameters
    }
    for name, parameter in parameters.items():
        variadic = parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        require(
            variadic or parameter.default is not parameter.empty or name in node or name in sizes,
            f"{node['_target_']} needs the argument {name!r}. Set it with +model.{name}=...; "
            "the run itself supplies the arguments 'features' and 'outputs'.",
        )
        require(name not in sizes or name not in node, f"model.{name} follows from the data; remove it.")
    return sizes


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
