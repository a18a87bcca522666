# What Hydra's launchers are given: the number of a cell that is already composed and checked.
defaults:
  - launcher: serial
  - _self_
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

cell: null

hydra:
  output_subdir: null
  sweep:
    subdir: .
  job:
    name: raterfuse
    chdir: false
