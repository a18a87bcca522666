# @package _global_
# All of the stress paper. It needs a corpus, such as data=verbio data.root=...
defaults:
  - override /data: verbio
  - override /evaluation: [lstm, association]

grids:
  - fusion=mean evaluation=corpus
  - experiment=baselines,grid,controls,crowd

extras:
  green: data/green
