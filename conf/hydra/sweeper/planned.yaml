# The default sweeper: Hydra's basic one with early checks, baselines, presets' grids and resuming.
_target_: hydra_plugins.raterfuse_sweeper.PlannedSweeper
params: null  # such as {fusion.w_d: "4,5,6"}; the command line wins over them
max_batch_size: null  # the most jobs that are handed to the launcher at a time
