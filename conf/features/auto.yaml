_target_: raterfuse.acoustics.features.Auto
