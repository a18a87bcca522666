# What Hydra's launchers are given: the number of a cell that is already composed and checked.
defaults:
  - launcher: serial
  - _self_

cell: ???

hydra:
  output_subdir: null
  sweep:
    subdir: .
  job:
    name: raterfuse
