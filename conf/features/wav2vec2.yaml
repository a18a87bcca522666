# The states of wav2vec 2.0. Needs: pip install '.[encoders]'
_target_: raterfuse.acoustics.features.Wav2Vec2
name: facebook/wav2vec2-base-960h  # or a folder
layer: 6  # of 12; the last ones were tuned to spell words
hop_s: 0.5  # one row of features for each; they are then averaged onto the ratings' clock
