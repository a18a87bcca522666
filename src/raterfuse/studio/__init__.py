"""The annotation studio: a study, its store, the server and its pages."""
