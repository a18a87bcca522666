# How well the gold standard predicts a rater who was left out of it. It needs ratings alone.
held_out:
  _target_: raterfuse.evaluation.referee.HeldOut
  folds: 10  # a larger panel is left out in this many groups
