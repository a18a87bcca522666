"""One module a command, and the reading and writing that `fuse` and `check` share."""
