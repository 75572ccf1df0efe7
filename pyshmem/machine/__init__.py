"""One simulated NPU: cores, pipes, flags, local memories, the scheduler, launches and streams."""
