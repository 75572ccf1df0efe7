"""The observers of values: the trap, unwritten data, and the history."""
