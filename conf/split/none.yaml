# Nothing is held out.
_target_: raterfuse.evaluation.splits.Whole
