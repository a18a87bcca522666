_target_: raterfuse.evaluation.splits.Auto
