ridge:
  _target_: raterfuse.prediction.ridge.Ridge
  protocol: ${protocol}
