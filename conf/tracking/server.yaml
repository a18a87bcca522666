# A shared MLflow server.
defaults:
  - local

uri: ${oc.env:MLFLOW_TRACKING_URI}
