# @package _global_
# The grid and the baselines, in a race: all train a few seeds, and the best on validation train more.
defaults:
  - override /evaluation: lstm

grids:
  - experiment: baselines,grid

finalists:
  count: 4  # runs that get every seed; the mean joins them
