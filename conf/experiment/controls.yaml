# @package _global_
# Each method is scored on its own labels, so an easy target can win without being true. These show how
# much of a score comes from smoothness, from elapsed time, and from nothing at all.
defaults:
  - override /evaluation: lstm

grids:
  - fusion: mean
    fusion.smooth_after_s: 10
  - fusion: mean
    features: time,shuffled
