"""Who rates what next: designs, adaptive assignment, a crowd's places, and the questions of comparisons."""
