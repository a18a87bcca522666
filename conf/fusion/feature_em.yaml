# An EM in which the hidden trace follows the recording's features.
_target_: raterfuse.fusion.feature_em.FeatureEM
w_d: 6.0  # seconds by which a rater may trail the gold standard
max_iter: 50  # the most rounds
