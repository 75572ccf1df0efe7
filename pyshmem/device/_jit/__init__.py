"""How a Python function becomes a kernel, and how it is launched."""
