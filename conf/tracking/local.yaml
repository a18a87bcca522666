_target_: raterfuse.app.store.Tracking
