# The AffectRank paper's agreement of ratings, of ranks and of marked changes.
affectrank:
  _target_: raterfuse.evaluation.affectrank.AffectRank
  window_s: [3.0, 5.0]  # the lengths of the windows that are compared
  margin: 0.005  # in the ratings' units: a smaller change between two windows is none
