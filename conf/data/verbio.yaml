# The stress paper's corpus of public speaking, which you must obtain yourself.
_target_: raterfuse.datasets.verbio.load
root: ???  # the folder that holds PRE and POST
raters: [R1, R2, R4, R5]  # those of the paper
