# The split that came with the data.
_target_: raterfuse.evaluation.splits.Listed
validation_share: 0.2  # of the training speakers, if none is listed for validation
seed: 0  # of who is drawn
