"""The settings of the LSTM and of its training. The defaults are the stress paper's."""

from dataclasses import dataclass
from typing import Literal

from raterfuse.errors import require
from raterfuse.settings import Settings

_LIMITS = {
    "hidden": 4096,
    "layers": 64,
    "batch_size": 65536,
    "max_epochs": 10**6,
    "patience": 10**6,
    "gpu_seeds": 32,
}


@dataclass(frozen=True, kw_only=True)
class Model(Settings):
    hidden: int = 64
    layers: int = 4
    learning_rate: float = 2e-4
    batch_size: int = 16  # whole clips
    max_epochs: int = 200
    patience: int = 15  # epochs without a better validation CCC
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"  # on a CPU; auto: bfloat16 if it has it
    gpu_seeds: int = 10  # seeds that share a GPU at a time; it changes no result

    def validate(self) -> None:
        for name, most in _LIMITS.items():
            value = getattr(self, name)
            require(1 <= value <= most, f"model.{name} is {value}; give 1 to {most}.")
        require(
            0 < self.learning_rate <= 1,
            f"model.learning_rate is {self.learning_rate:g}; give more than 0 and at most 1.",
        )
