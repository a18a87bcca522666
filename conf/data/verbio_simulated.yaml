_target_: raterfuse.datasets.verbio_simulated.load
