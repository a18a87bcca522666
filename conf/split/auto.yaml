# The split that came with the data. Otherwise a holdout if a model is trained, and none if not.
_target_: raterfuse.evaluation.splits.ListedOrHoldout
test_share: 0.25  # of the speakers, or of the clips if no speakers are known
validation_share: 0.2  # of the speakers who are not tested
seed: 0  # of who is drawn
