# Lightning's Trainer, built anew for each seed. Add any other argument with +, as in +trainer.profiler=simple.
_target_: pytorch_lightning.Trainer
max_epochs: ${oc.select:model.max_epochs,200}
accelerator: ${oc.select:model.device,auto}
devices: 1  # or [N] to pick a GPU; a seed trains on one device
precision: ${oc.select:model.precision,auto}  # also Lightning's names, such as bf16-mixed
# Null leaves an argument at its default.
min_epochs: null
gradient_clip_val: null
accumulate_grad_batches: null
check_val_every_n_epoch: null
deterministic: null
fast_dev_run: null
enable_progress_bar: null  # off, as a run shows one bar over its seeds
