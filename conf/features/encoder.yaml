# Any speech encoder that `transformers` loads. Needs: pip install '.[encoders]'
_target_: raterfuse.acoustics.features.Encoder
name: ???  # on the Hugging Face hub, or a folder
revision: main  # a commit's hash pins the weights
layer: -1  # the last
hop_s: 0.5  # one row of features for each; they are then averaged onto the ratings' clock
