_target_: raterfuse.datasets.demo.load
