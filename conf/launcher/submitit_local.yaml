# @package _global_
# Submitit without a cluster, to rehearse launcher=slurm. It starts every job at once.
defaults:
  - override /hydra/launcher: submitit_local
