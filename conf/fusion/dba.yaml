_target_: raterfuse.fusion.dba.DBA
