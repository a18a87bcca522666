# How well a network learns the gold standard from the features.
lstm:
  _target_: raterfuse.prediction.lstm.LSTM
  seeds: 20  # repeats; the run keeps the model with the best validation CCC
  rate_hz: 1.0  # faster ratings and their features are averaged down to this rate
  model: ${model}
  trainer: ${trainer}
  callbacks: ${callbacks}
  protocol: ${protocol}
