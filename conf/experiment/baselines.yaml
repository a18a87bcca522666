# @package _global_
# The five baselines of the stress paper, and consensus.
defaults:
  - override /evaluation: lstm

baselines: [mean, ewe, dba, raaw, selective]
grids:
  - fusion: consensus
