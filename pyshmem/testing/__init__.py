"""Running code on real ranks from an ordinary process: the pytest plugin, and `pyshmem.launch`."""
