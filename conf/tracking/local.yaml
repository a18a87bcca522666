_target_: raterfuse.app.tracking.store.Tracking
