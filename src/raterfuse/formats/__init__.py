"""Users' files to ratings on one clock, the files that come with them, and the writers."""
