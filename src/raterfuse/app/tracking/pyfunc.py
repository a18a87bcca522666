"""A run's model for ``mlflow.pyfunc.load_model("runs:/ID/model")``."""

import platform
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml


def model_file(run_id: str, place: str) -> str:
    """The MLmodel file that makes the folder `place` of a run's artifacts a model for MLflow."""
    flavor = {"loader_module": __name__, "python_version": platform.python_version()}
    return yaml.safe_dump({"artifact_path": place, "run_id": run_id, "flavors": {"python_function": flavor}})


@dataclass(frozen=True)
class StoredPredictor:
    folder: Path

    def predict(self, model_input: Any) -> Any:
        """`raterfuse.predict` on a path, or on a list or column of paths."""
        from raterfuse.prediction.applying import predict

        return predict(self.folder, [str(path) for path in np.ravel(model_input)])


def _load_pyfunc(folder: str) -> StoredPredictor:
    """MLflow calls this by name."""
    return StoredPredictor(Path(folder))
