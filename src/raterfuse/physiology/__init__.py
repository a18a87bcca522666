"""Signs of stress that do not come from the raters: skin conductance and self-reports."""
