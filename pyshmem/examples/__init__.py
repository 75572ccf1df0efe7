"""Programs to run and to read: `mpirun -n 8 python -m pyshmem.examples.allgather`."""
