# @package _global_
# The stress paper's Tables 2 and 4 and Figures 1 and 3 to 5, which depend on the ratings alone and so take
# one run. Its fusion is the one that Figure 6 needs beyond the grid.
baselines: []
grids:
  - evaluation: corpus
    fusion: em
    fusion.initialization: selective
    fusion.w_d: 0
    fusion.w_a: 6
