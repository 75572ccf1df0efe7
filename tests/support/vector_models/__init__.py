"""Element-by-element models of the vector instructions. They share no code with the instructions."""
