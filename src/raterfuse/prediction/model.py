"""The settings of a network and of its training. The defaults are the stress paper's."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from importlib.util import find_spec
from typing import Any, Literal

from raterfuse.errors import require
from raterfuse.prediction.blueprint import Blueprint
from raterfuse.settings import Settings, configure

MONITORED = "validation_ccc"  # logged after each validation, whatever the network


def require_lightning() -> None:
    require(
        find_spec("torch") and find_spec("pytorch_lightning"),
        "Neural networks need torch and pytorch-lightning, which are not installed (Intel Macs have no "
        "current torch). evaluation=ridge works without them.",
    )


@dataclass(frozen=True, kw_only=True)
class Training(Settings):
    """What the group ``model`` says about training. `trainer` and `callbacks` start from these values."""

    batch_size: int = 16  # whole clips
    max_epochs: int = 200
    patience: int = 15  # epochs without a better validation CCC
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"

    def validate(self) -> None:
        self._require_counts(batch_size=65536, max_epochs=10**6, patience=10**6)

    def trainer(self) -> Blueprint:
        """As ``conf/trainer/default.yaml``."""
        settings = {"max_epochs": self.max_epochs, "accelerator": self.device, "precision": self.precision}
        return Blueprint({"_target_": "pytorch_lightning.Trainer", "devices": 1, **settings})

    def callbacks(self) -> dict[str, Blueprint]:
        """As ``conf/callbacks/default.yaml``."""

        def watching(kind: str, **settings: Any) -> Blueprint:
            target = f"pytorch_lightning.callbacks.{kind}"
            return Blueprint({"_target_": target, "monitor": MONITORED, "mode": "max", **settings})

        return {
            "early_stopping": watching("EarlyStopping", patience=self.patience),
            "checkpoint": watching("ModelCheckpoint", save_weights_only=True),
        }

    def _require_counts(self, **limits: int) -> None:
        for name, most in limits.items():
            value = getattr(self, name)
            require(1 <= value <= most, f"model.{name} is {value}; give 1 to {most}.")


@dataclass(frozen=True, kw_only=True)
class Model(Training):
    """The stress paper's LSTM: the settings of `raterfuse.prediction.lightning.network.Network`."""

    hidden: int = 64
    layers: int = 4
    learning_rate: float = 2e-4

    def validate(self) -> None:
        super().validate()
        self._require_counts(hidden=4096, layers=64)
        require(
            0 < self.learning_rate <= 1,
            f"model.learning_rate is {self.learning_rate:g}; give more than 0 and at most 1.",
        )


TRAINING_KEYS = tuple(field.name for field in fields(Training))


@dataclass(frozen=True)
class Setup:
    """All that decides a fit, apart from the data and the seed."""

    model: Model | Blueprint  # the latter names a user's LightningModule
    training: Training
    trainer: Blueprint
    callbacks: Mapping[str, Blueprint]

    @classmethod
    def of(
        cls, model: Model | Blueprint, trainer: Blueprint | None, callbacks: Mapping[str, Blueprint] | None
    ) -> "Setup":
        """None stands for what the model's own settings of training give."""
        if isinstance(model, Model):
            training: Training = model
        else:
            given = {key: model.node[key] for key in TRAINING_KEYS if key in model.node}
            training = configure(Training, given, "model.")
        trainer = trainer or training.trainer()
        # A null leaves an argument to Lightning.
        trainer = replace(trainer, node={key: v for key, v in trainer.node.items() if v is not None})
        return cls(model, training, trainer, training.callbacks() if callbacks is None else callbacks)

    @property
    def identity(self) -> tuple[object, ...]:
        """Plain values that are equal where two setups train alike."""
        named = [self.trainer, *self.callbacks.values()]
        model = self.model if isinstance(self.model, Model) else (dict(self.model.node), self.model.code)
        return model, [(dict(blueprint.node), blueprint.code) for blueprint in named]

    @property
    def is_standard(self) -> bool:
        """Whether `Model` has checked every setting, so that Lightning need not be loaded to do so."""
        usual = Setup.of(self.model, None, None)
        ours, theirs = ([b.node for b in (s.trainer, *s.callbacks.values())] for s in (self, usual))
        return isinstance(self.model, Model) and ours == theirs
