_target_: raterfuse.app.tracking.Tracking
