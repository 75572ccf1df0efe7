"""Allocations, and the pointers, regions, element types and atomics that reach them."""
