"""A study's SQLite file, and the way from its events to ratings."""
