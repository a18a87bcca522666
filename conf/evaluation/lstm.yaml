lstm:
  _target_: raterfuse.prediction.lstm.LSTM
  model: ${model}
  protocol: ${protocol}
