_target_: raterfuse.evaluation.splits.Listed
