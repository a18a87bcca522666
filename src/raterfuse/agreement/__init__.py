"""Many raters to one number, with intervals and chance levels."""
