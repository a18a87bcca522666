# The stress paper's rule: a speaker trains if two raters agree on more than half of their clips.
_target_: raterfuse.evaluation.splits.ByAgreement
threshold: 0.4  # the Spearman rho above which two raters agree
validation_share: 0.2  # of the speakers who are not tested
seed: 0  # of who is drawn
