"""Starting ranks from an ordinary process, for `pyshmem run`, `pyshmem.launch` and the pytest plugin."""
