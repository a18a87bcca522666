# A control: the features of `auto`, in random order within each clip.
_target_: raterfuse.acoustics.features.Shuffled
seed: 0  # of the order
