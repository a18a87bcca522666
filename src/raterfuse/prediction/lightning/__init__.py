"""All that needs torch and Lightning: the networks, the DataModule, and a fit by a ``Trainer``."""

from raterfuse.prediction.lightning.network import Regressor, ccc_loss

__all__ = ["Regressor", "ccc_loss"]
