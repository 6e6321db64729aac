"""Online decisions, one at a time, with the same references and kernels as a simulation."""
