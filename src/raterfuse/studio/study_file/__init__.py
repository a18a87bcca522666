"""The study's YAML file: its settings, how it is read, and a demo to start from."""
