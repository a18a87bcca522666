_target_: raterfuse.prediction.model.Model
