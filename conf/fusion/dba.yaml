# Barycentre averaging: the mean of the traces after dynamic time warping.
_target_: raterfuse.fusion.dba.DBA
window_s: null  # how far apart two matched moments may be; null is as far as memory allows
max_iter: 10  # the most rounds
