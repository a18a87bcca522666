# Generated files in VerBIO's layout, with simulated raters and a known truth.
_target_: raterfuse.datasets.verbio_simulated.load
participants: 15  # speakers
sessions: 3  # clips of each speaker
duration_s: 60.0  # of a clip
seed: 0  # another seed gives another corpus
