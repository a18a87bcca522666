# How well the gold standard of half the raters predicts the mean of the other half.
split_half:
  _target_: raterfuse.evaluation.referee.SplitHalf
  splits: 5  # random halvings of the panel
