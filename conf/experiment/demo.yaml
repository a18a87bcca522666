# @package _global_
# From generated speech and simulated raters to LSTM scores, with shuffled features as the control.
defaults:
  - override /evaluation: [lstm, truth]

evaluation:
  lstm:
    seeds: 3

grids:
  - fusion=consensus
  - fusion=em fusion.w_d=4,6
  - fusion=mean features=shuffled
