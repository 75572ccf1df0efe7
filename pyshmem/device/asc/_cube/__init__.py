"""The instructions of the cube core."""
