"""What a layout is, and the steps from a table and its layout to ratings on one clock.

Nothing here guesses who rated what.
"""
