# What a study of `raterfuse annotate` has collected.
_target_: raterfuse.datasets.study.load
root: ???  # the study's YAML file, or its store
tool: null  # null is the first that gave traces
dimension: null  # null is the tool's first
rate_hz: null  # null is 1 for Likert, and 5 otherwise
