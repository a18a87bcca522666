_target_: raterfuse.fusion.mean.Mean
