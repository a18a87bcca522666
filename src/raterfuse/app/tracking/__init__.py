"""The MLflow store, and the runs that are logged in it."""
