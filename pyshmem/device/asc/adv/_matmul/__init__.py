"""The high-level Matmul: C = A x B + bias, for one core's part of the matrices."""
