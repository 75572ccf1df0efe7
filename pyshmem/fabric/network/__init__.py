"""What only a world on several hosts needs. Everything here travels over MPI."""
