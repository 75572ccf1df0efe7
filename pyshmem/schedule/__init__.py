"""The hostile schedule that a seed turns on: shuffled cores, late transfers and slow PEs."""
