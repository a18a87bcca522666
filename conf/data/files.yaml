# Your own ratings, with the audio, features or truth beside them. docs/files.md has every setting.
_target_: raterfuse.datasets.files.load
root: ???  # a file or folder
dimension: null  # such as valence, where the files hold several
rate_hz: null  # of the clock that all clips are put on; null is the files' own
scale: null  # [lowest,highest]; values outside it are set aside
raters: []  # keep only these
ignore: []  # columns, raters, clips or files to leave out
audio: null  # a folder of recordings; null looks beside the ratings
features: null  # a folder of your own feature tables, likewise
participant_column: null  # the column that says who is in each clip, or none
