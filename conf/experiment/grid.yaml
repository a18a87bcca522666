# @package _global_
# The stress paper's Table 6: 60 settings of its EM, beside its five baselines.
defaults:
  - override /evaluation: lstm

baselines: [mean, ewe, dba, raaw, selective]
grids:  # commas sweep, as in hydra.sweeper.params
  - fusion: em
    fusion.distribution: gaussian,skew_normal
    fusion.initialization: mean,selective
    fusion.w_d: 4,5,6
    fusion.w_a: 0,1,2,3
  - fusion: em
    fusion.distribution: gaussian,skew_normal
    fusion.initialization: mean,selective
    fusion.w_d: 0
    fusion.w_a: 1,2,3
