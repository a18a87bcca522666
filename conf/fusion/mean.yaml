# The plain mean, which every sweep runs as its baseline.
_target_: raterfuse.fusion.mean.Mean
