"""Everything that pyshmem changes in the whole process. Each module gives its reason, and how it is undone."""
