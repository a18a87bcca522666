_target_: raterfuse.datasets.files.load
