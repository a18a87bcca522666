held_out:
  _target_: raterfuse.evaluation.referee.HeldOut
