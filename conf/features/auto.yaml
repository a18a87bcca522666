# The data's own tables of features if there are any, otherwise eGeMAPS.
_target_: raterfuse.acoustics.features.Auto
window_s: 0.6  # of sound around each hop
hop_s: 0.5  # one row of features for each; they are then averaged onto the ratings' clock
