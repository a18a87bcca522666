"""Speed, memory and accuracy measurements. `scripts/bench` runs them."""
