"""The page of `raterfuse check`."""
