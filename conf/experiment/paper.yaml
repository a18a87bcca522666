# @package _global_
# All of the stress paper. It needs a corpus: data.root=... for VerBIO, or data=verbio_simulated.
defaults:
  - override /data: verbio
  - override /evaluation: [lstm, association]

grids:
  - experiment=baselines,grid,controls,crowd
  # What depends on the ratings alone takes one cell. Its fusion is the one that Figure 6 adds to the grid.
  - evaluation=corpus baselines=[] fusion=em fusion.initialization=selective fusion.w_d=0 fusion.w_a=6

extras:
  green: data/green
