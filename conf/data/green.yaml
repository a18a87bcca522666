# Real ratings of a changing green colour, whose truth is known. `raterfuse download` fetches them.
_target_: raterfuse.datasets.green.load
root: data/green  # where they were downloaded to
task: A  # or B
rate_hz: 1.0  # of the clock that ratings and truth are put on
