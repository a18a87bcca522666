# Generated speech, rated by simulated raters. The truth is known.
_target_: raterfuse.datasets.demo.load
participants: 12  # speakers
clips_each: 2  # clips of each speaker
duration_s: 45.0  # of a clip, give or take a quarter
seed: 0  # another seed gives another corpus
