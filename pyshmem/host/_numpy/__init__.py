"""The NumPy API, which `pyshmem` itself offers."""
