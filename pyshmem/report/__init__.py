"""The errors and warnings of a run as a SARIF file, for CI."""
