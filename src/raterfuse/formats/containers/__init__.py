"""Bytes to tables, one kind of file a module. Nothing here knows what a rating is."""
