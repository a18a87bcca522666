"""The commands: the only code that sees Hydra or MLflow."""
