# @package _global_
# All of the stress paper. It needs a corpus: data.root=... for VerBIO, or data=verbio_simulated.
defaults:
  - override /data: verbio
  - override /evaluation: [lstm, association]

grids:
  - experiment: corpus,baselines,grid,controls,crowd

extras:
  green: data/green
