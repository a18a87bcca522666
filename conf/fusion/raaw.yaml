# Rater aligned annotation weighting: time warping, then a weighted mean.
_target_: raterfuse.fusion.raaw.RAAW
max_iter: 10  # the most rounds of warping
