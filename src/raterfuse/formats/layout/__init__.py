"""Who rated what and when, in a plain table. This is the only package that infers."""
