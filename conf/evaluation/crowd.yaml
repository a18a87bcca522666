# One network that predicts each rater's own trace. No gold standard is involved.
crowd:
  _target_: raterfuse.prediction.lstm.Crowd
  seeds: 20  # repeats; the run keeps the model with the best validation CCC
  rate_hz: 1.0  # faster ratings and their features are averaged down to this rate
  model: ${model}
  trainer: ${trainer}
  callbacks: ${callbacks}
  protocol: ${protocol}
