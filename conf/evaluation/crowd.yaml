crowd:
  _target_: raterfuse.prediction.lstm.Crowd
  model: ${model}
  protocol: ${protocol}
