# A shared MLflow server.
_target_: raterfuse.app.tracking.store.Tracking
uri: ${oc.env:MLFLOW_TRACKING_URI}
