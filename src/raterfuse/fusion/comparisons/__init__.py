"""Answers to "which of two excerpts is nearer to a third?": which to ask, and what they say about levels."""
