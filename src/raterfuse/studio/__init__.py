"""The annotation server and its static pages."""
