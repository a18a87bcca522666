# @package _global_
# The stress paper's Table 9: every method against the known truth of the green tasks.
defaults:
  - override /data: green
  - override /evaluation: truth

grids:
  - data.task: A,B
    fusion: ewe,selective,dba,raaw,lagged_mean,feature_em,triplet,consensus
  - data.task: A,B
    fusion: consensus
    fusion.anchor: stimulus
  # The EM that the paper chooses on VerBIO, and those that it reports for task A and for task B.
  - data.task: A,B
    fusion: em
    fusion.initialization: selective
    fusion.w_d: 6
    fusion.w_a: 2
  - data.task: A,B
    fusion: em
    fusion.initialization: mean
    fusion.w_d: 0
    fusion.w_a: 2
  - data.task: A,B
    fusion: em
    fusion.initialization: selective
    fusion.w_d: 0
    fusion.w_a: 1
