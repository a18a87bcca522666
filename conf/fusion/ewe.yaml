_target_: raterfuse.fusion.ewe.EWE
