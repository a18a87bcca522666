_target_: raterfuse.fusion.raaw.RAAW
