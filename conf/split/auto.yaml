_target_: raterfuse.evaluation.splits.ListedOrHoldout
