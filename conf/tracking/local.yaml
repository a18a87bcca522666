# An MLflow store in this folder, for `raterfuse ui`.
_target_: raterfuse.app.tracking.store.Tracking
uri: mlflow.db  # a file, or any tracking URI
experiment: null  # null names it after the preset and the data
run_name: null  # in a sweep, it goes before each run's own name
tags: {}  # as in +tracking.tags.lab=north
