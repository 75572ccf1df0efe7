"""PEs and their heaps: start-up, allocation, teams, transfers, waits and liveness."""
