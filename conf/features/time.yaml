_target_: raterfuse.acoustics.features.Time
