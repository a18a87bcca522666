_target_: raterfuse.evaluation.splits.ByAgreement
