# How well ridge regression learns the gold standard from each feature's means over stretches of the past.
ridge:
  _target_: raterfuse.prediction.ridge.Ridge
  lags_s: [0, 1, 2, 4, 8, 16, 32]  # the edges of the stretches
  penalties: [0.001, 0.01, 0.1, 1.0, 10.0, 100.0]  # the validation clips choose one
  rate_hz: 1.0  # faster ratings and their features are averaged down to this rate
  protocol: ${protocol}
