# A trace from the raters' votes on which of two moments is nearer to a third.
_target_: raterfuse.fusion.triplet.Triplet
triplets: 100  # drawn for each distinct moment
seed: 0  # of that draw
