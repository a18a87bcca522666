# @package _global_
# One job on each core of this machine.
defaults:
  - override /hydra/launcher: joblib

hydra:
  launcher:
    batch_size: 1
