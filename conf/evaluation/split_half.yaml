split_half:
  _target_: raterfuse.evaluation.referee.SplitHalf
