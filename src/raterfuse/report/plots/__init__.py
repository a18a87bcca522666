"""Figures that the commands and the sections draw."""
