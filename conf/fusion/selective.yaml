_target_: raterfuse.fusion.selective.Selective
