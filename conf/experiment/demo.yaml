# @package _global_
# From generated speech and simulated raters to LSTM scores, with shuffled features as the control.
defaults:
  - override /evaluation: [lstm, truth]

evaluation:
  lstm:
    seeds: 10

grids:
  - fusion: consensus
  - fusion: em
    fusion.w_d: 6
    fusion.w_a: 0,1,2
  - fusion: mean
    features: shuffled
