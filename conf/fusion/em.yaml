_target_: raterfuse.fusion.em.EM
