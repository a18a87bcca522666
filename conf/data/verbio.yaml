_target_: raterfuse.datasets.verbio.load
