# The default of `fuse`: it learns each rater's lag, gain and noise over all clips.
_target_: raterfuse.fusion.consensus.Consensus
anchor: auto  # the lag that all raters share: seconds, or auto, panel, calibration, stimulus
correct_levels: true  # use the comparisons of the clips that have them
