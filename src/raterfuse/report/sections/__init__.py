"""The sections of `raterfuse report`, one subject a module."""
