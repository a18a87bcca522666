# The mean after each rater is moved by the lag that best fits the stimulus.
_target_: raterfuse.fusion.lagged_mean.LaggedMean
max_lag_s: 10.0  # the longest lag that is tried
