"""Everything that pyshmem changes in the user's process. Each module gives its reason, and each patch its undo.

A program of pyshmem's own, such as a command or a rank that it starts, sets up its arguments and streams itself.
"""
