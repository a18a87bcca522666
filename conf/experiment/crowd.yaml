# @package _global_
# The stress paper's Table 8: one network that predicts each rater, with no fusion.
grids:
  - fusion: mean
    evaluation: crowd
