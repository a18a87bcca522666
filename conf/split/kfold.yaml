# Every speaker is tested once.
_target_: raterfuse.evaluation.splits.KFold
folds: 5  # each trains models of its own
validation_share: 0.2  # of the speakers who are not tested
seed: 0  # of who is drawn
