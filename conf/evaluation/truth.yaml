truth:
  _target_: raterfuse.evaluation.truth.Truth
