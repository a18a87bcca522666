"""How good a gold standard is."""
