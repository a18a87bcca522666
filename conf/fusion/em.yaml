# The stress paper's method: each rater is a filter on the hidden trace, plus a bias and noise.
# Like every method, it also takes smooth_before_s, standardize, correct_levels and smooth_after_s.
_target_: raterfuse.fusion.em.EM
distribution: gaussian  # of the noise; or skew_normal
initialization: mean  # the trace that the first round starts from; or selective, the raters who agree
w_d: 6.0  # seconds by which a rater may trail the gold standard
w_a: 2.0  # seconds by which a rater may run ahead of it
max_iter: 50  # the most rounds
