_target_: raterfuse.acoustics.features.Shuffled
