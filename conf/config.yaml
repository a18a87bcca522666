# The settings of `raterfuse run`. A group's file names a `_target_` and shows the settings that people
# change. Every argument of that class or function is a setting too: `--cfg job` prints them all.
defaults:
  - _self_
  - launch
  - data: demo
  - fusion: em
  - features: auto
  - model: lstm
  - trainer: default
  - callbacks: default
  - split: auto
  - evaluation: truth
  - tracking: local
  - experiment: null
  - launcher: null

seed: 0
protocol: honest  # or paper, which stops the training on the test clips and is optimistic
output_dir: multirun
cache_dir: .raterfuse-cache

baselines: [mean]  # methods that every sweep runs beside its own
grids: []  # a preset's sweeps, each a mapping like hydra.sweeper.params; see experiment/grid.yaml
extras: {}  # further presets, each with the folder of its own data; left out if that is absent
finalists: null  # with a count, the runs race and only so many get every seed; see experiment/screen.yaml
