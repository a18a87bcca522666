# openSMILE's 88 eGeMAPS functionals. Its licence allows no commercial use.
_target_: raterfuse.acoustics.features.EGeMAPS
window_s: 0.6  # of sound around each hop
hop_s: 0.5  # one row of features for each; they are then averaged onto the ratings' clock
