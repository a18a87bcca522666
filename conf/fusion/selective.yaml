# The mean of the raters who agree with at least one other.
_target_: raterfuse.fusion.selective.Selective
threshold: 0.4  # the Spearman rho above which two raters agree
