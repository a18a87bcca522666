_target_: raterfuse.evaluation.splits.KFold
