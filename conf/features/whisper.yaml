# The states of Whisper's encoder. Needs: pip install '.[encoders]'
_target_: raterfuse.acoustics.features.Whisper
name: openai/whisper-base  # or another size, such as openai/whisper-tiny, or a folder
layer: -1  # the last
hop_s: 0.5  # one row of features for each; they are then averaged onto the ratings' clock
