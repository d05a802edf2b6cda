"""SF-LSVI and the experiments that run it."""
