"""What a layout is, and the plain functions that apply one. Nothing here guesses who rated what."""
