corpus:
  _target_: raterfuse.evaluation.corpus.Profile
