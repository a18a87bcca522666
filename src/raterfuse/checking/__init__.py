"""Checks on the raters: a card for each, camps, the clips to rate again, and whom to ask next."""
