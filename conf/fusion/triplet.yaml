_target_: raterfuse.fusion.triplet.Triplet
