"""The Julia backend, which calls compiled kernels through C function pointers."""
