"""numba kernels: arrays in, arrays out. Importing any module here loads numba."""
