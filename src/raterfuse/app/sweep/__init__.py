"""Planning a sweep, running its cells, and summing it up."""
