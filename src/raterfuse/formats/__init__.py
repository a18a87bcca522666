"""One reader a file format, and the writers."""
