"""The files of annotation tools, one tool a module."""
