# A shared MLflow server.
_target_: raterfuse.app.tracking.Tracking
uri: ${oc.env:MLFLOW_TRACKING_URI}
