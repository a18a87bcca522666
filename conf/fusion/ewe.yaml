# The evaluator weighted estimator: a mean weighted by how well each rater agrees with the others.
_target_: raterfuse.fusion.ewe.EWE
definition: paper  # the stress paper's weights; or muse, those of the MuSe toolbox
