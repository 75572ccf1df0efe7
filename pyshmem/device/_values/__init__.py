"""What kernels of every front end compute with: scalars, tensors and structs."""
