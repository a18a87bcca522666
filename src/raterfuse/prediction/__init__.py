"""Models that predict a gold standard from features: how they are scored, stored and applied.

Only the subpackage `lightning` imports torch and Lightning, which take seconds to load.
"""
