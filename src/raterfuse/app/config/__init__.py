"""Overrides and config files to checked settings and objects."""
