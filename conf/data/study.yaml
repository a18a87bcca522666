_target_: raterfuse.datasets.study.load
