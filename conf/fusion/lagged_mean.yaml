_target_: raterfuse.fusion.lagged_mean.LaggedMean
