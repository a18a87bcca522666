# The settings of `raterfuse run`. A group's file names a `_target_`, and every argument of that
# class or function is a setting, with the default that it has in Python. `--cfg job` prints them all.
defaults:
  - _self_
  - data: demo
  - fusion: em
  - features: auto
  - model: lstm
  - split: auto
  - evaluation: truth
  - tracking: local
  - experiment: null

seed: 0
protocol: honest  # or paper, which stops the training on the test clips and is optimistic
output_dir: multirun
cache_dir: ${raterfuse.cache:}

baselines: [mean]  # methods that every sweep runs beside its own cells
grids: []  # a preset's cells: each entry is a sweep, spelt as on the command line
extras: {}  # further presets, each with the folder of its own data; left out if that is absent
finalists: null  # a second round for the best cells; see experiment/screen.yaml
