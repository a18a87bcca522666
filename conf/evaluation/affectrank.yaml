affectrank:
  _target_: raterfuse.evaluation.affectrank.AffectRank
