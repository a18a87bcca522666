# What the ratings alone show. It does not look at the gold standard.
corpus:
  _target_: raterfuse.evaluation.corpus.Profile
  threshold: 0.4  # a clip's agreement is high if some pair's rho exceeds this
  shifts: 10  # random shifts of each clip's traces, for the chance level
