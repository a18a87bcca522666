# @package _global_
# An Optuna search over the EM's two windows. It needs `pip install '.[search]'`.
# The objective is the score on held-out raters, or with evaluation=ridge or lstm that on validation clips.
defaults:
  - override /evaluation: held_out
  - override /hydra/sweeper: optuna

hydra:
  mode: MULTIRUN
  sweeper:
    direction: maximize
    n_trials: 20
    sampler:
      seed: 0  # so that the same command again finds its trials done
    params:
      fusion.w_d: range(0, 10)
      fusion.w_a: range(0, 4)
