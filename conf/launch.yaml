# Hydra's own settings. They are apart from config.yaml so that a preset can override them.
defaults:
  - override /hydra/sweeper: planned
  - override /hydra/launcher: joblib  # a small sweep stays in one process, unless a launcher is named
  - override /hydra/help: raterfuse

hydra:
  mode: ${raterfuse.mode:}  # a preset with grids needs no -m
  job:
    name: raterfuse
  # For Hydra's logs. The results go to <output_dir>/<experiment>/<run>/, where a later sweep finds them.
  run:
    dir: ${output_dir}/hydra/${now:%Y-%m-%d_%H-%M-%S}
  sweep:
    dir: ${output_dir}/hydra/${now:%Y-%m-%d_%H-%M-%S}
