_target_: raterfuse.evaluation.splits.Whole
