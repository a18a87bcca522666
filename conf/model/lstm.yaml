# The stress paper's network. For your own, name a LightningModule as `_target_`; see docs/prediction.md.
_target_: raterfuse.prediction.model.Model
hidden: 64  # units in each layer
layers: 4  # one-way LSTM layers
learning_rate: 0.0002  # Adam's
batch_size: 16  # whole clips
# The groups `trainer` and `callbacks` take these four unless you set them there.
max_epochs: 200
patience: 15  # epochs without a better validation CCC
device: auto  # or cpu, cuda
precision: auto  # or float32, bfloat16; auto is bfloat16 on a CPU that has it
