# No early stop and no checkpoint: every fit runs trainer.max_epochs, and keeps its last weights.
{}
