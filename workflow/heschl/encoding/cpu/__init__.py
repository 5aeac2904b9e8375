"""Kernels in numba for the two things that XLA does slowly on a CPU: thin products and scans."""
