"""Gold standards cut into segments, and the segments clustered into classes."""
