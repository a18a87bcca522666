# A control: elapsed time as the only feature.
_target_: raterfuse.acoustics.features.Time
