_target_: raterfuse.fusion.ordinal.Ordinal
