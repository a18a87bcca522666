# @package _global_
# One job on each core of this machine. hydra.launcher.n_jobs=4 takes fewer.
defaults:
  - override /hydra/launcher: joblib
