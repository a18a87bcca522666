_target_: raterfuse.acoustics.features.EGeMAPS
