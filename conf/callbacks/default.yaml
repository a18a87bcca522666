# Add your own as +callbacks.NAME._target_=MODULE.CLASS, and remove one with '~callbacks.NAME'.
early_stopping:
  _target_: pytorch_lightning.callbacks.EarlyStopping
  monitor: validation_ccc  # or anything that your module logs
  mode: max
  patience: ${oc.select:model.patience,15}
checkpoint:  # the fit returns to its best epoch; +callbacks.checkpoint.dirpath=DIR keeps the .ckpt files
  _target_: pytorch_lightning.callbacks.ModelCheckpoint
  monitor: validation_ccc
  mode: max
  save_weights_only: true
