"""Models that predict a gold standard from features."""
