# @package _global_
# One Slurm array task for each job.
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  launcher:
    timeout_min: 720
    cpus_per_task: 1
