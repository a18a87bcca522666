_target_: raterfuse.datasets.green.load
