"""Telling runs apart by name: their settings as a user types them."""

import re
from collections.abc import Mapping
from typing import Any

from raterfuse.app.config.axes import leaves

# Settings that an evaluation only copies from the top of the config, and classes, which the choices name.
_REPEATS = re.compile(r"evaluation\.\w+\.(model|trainer|callbacks|protocol)\b|.*_target_$")


def typed_settings(config: Mapping[str, Any]) -> dict[str, str]:
    """Each choice and setting but those of the fusion and the protocol, which a run's name holds anyway."""
    rest = {key: value for key, value in config.items() if key not in ("choices", "fusion", "protocol")}
    values = {key: as_text(value) for key, value in leaves(rest) if not _REPEATS.match(key)}
    groups = {group: name for group, name in config["choices"].items() if name and group in rest}
    if groups.get("split") == "none":  # which follows from the evaluation
        del groups["split"]
    return groups | values


def params_of(config: Mapping[str, Any]) -> dict[str, str]:
    """A run's params in MLflow."""
    return {
        key.removeprefix("choices."): str(value)
        for key, value in leaves(config)
        if not _REPEATS.match(key) and value != {}
    }


def differences(own: Mapping[str, str], other: Mapping[str, str]) -> list[str]:
    """The ``key=value`` of `own` where `other` has another value. A choice stands for its group's settings.

    >>> differences({"seed": "1", "split": "kfold", "split.seed": "3"}, {"seed": "0", "split.seed": "0"})
    ['seed=1', 'split=kfold']
    """
    changed = [key for key in own if own[key] != other.get(key)]
    return [f"{key}={own[key]}" for key in changed if "." not in key or key.partition(".")[0] not in changed]


def as_text(value: Any) -> str:
    """A setting's value, short."""
    if isinstance(value, list):
        return f"[{','.join(map(as_text, value))}]"
    return f"{value:g}" if isinstance(value, float) else str(value)
