_target_: raterfuse.evaluation.splits.Holdout
