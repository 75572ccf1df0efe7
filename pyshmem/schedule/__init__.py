"""The hostile schedule that a seed turns on: who goes next, and when each transfer lands."""
