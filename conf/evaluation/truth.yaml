# How near the gold standard is to a known truth.
truth:
  _target_: raterfuse.evaluation.truth.Truth
