# @package _global_
# The AffectRank paper's Tables I and II and Figures 4 to 6. They use no gold standard, so one run is enough.
defaults:
  - override /fusion: mean
  - override /evaluation: affectrank

baselines: []
